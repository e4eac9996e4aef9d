#include "meaning/content/label_files.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "meaning/content/checks.hpp"
#include "meaning/profile/profiler.hpp"

namespace dsverify::content {

using namespace model;

namespace {

// A file that no loader opens stops none.
Flaws as_spare(const Flaws& flaws) {
  Flaws spare;
  spare.add(flaws, [](Flaw& flaw) {
    if (flaw.cause == Cause::kBadAnnotation) flaw.cause = Cause::kBadSpareAnnotation;
  });
  return spare;
}

}  // namespace

LabelFiles::LabelFiles(const Checking& checking) : checking_(checking) {
  for (const Citation& each : checking.relations.citations) {
    if (each.document != nullptr && each.document->annotations.chooses_samples)
      with_chosen_samples_.insert(each.split);
  }
}

bool LabelFiles::wants(const Item& item) const {
  const Pairing* pairing = checking_.relations.claim_on(item).pairing;
  return pairing != nullptr && pairing->part->convention != nullptr &&
         (item.is_record || checking_.tree.file_of(item).stamp.size <= kLargestLabels);
}

void LabelFiles::judge(Item& item, Bytes content) {
  const Claim& claim = checking_.relations.claim_on(item);
  const Convention& convention = *claim.pairing->part->convention;
  Bounds bounds = claim.pairing->source != nullptr ? claim.pairing->source->annotations.bounds : Bounds();
  bounds.classes = checking_.decoding.classes;
  Labels labels = convention.read_labels(content, bounds);
  // A pattern such as {id}.txt also matches files that have nothing to do with the samples.
  if (claim.owner == nullptr && labels.fit == Labels::Fit::kForeign) return;
  const bool is_spare =
      with_chosen_samples_.contains(claim.split) && !claim.is_listed && claim.pairing->source == nullptr;

  const std::lock_guard lock(mutex_);
  item.is_loaded = true;
  checking_.reporter.mark(item, mark::kUnderstood);
  if (claim.owner == nullptr) {
    // The document that lists it has missed its image.
    if (!claim.is_listed && !labels.holds_image)
      orphans_.push_back({&item, is_spare || claim.split->partial ? "" : labels.image});
    return;
  }
  if (labels.opens_image && labels.image != claim.owner->name)
    labels.flaws.add({Cause::kOddAnnotation,
                      Remark::of(Reason::kOtherImageNamed, {labels.image, std::string(claim.owner->name)})});
  checking_.reporter.add_flaws(
      item, is_spare ? as_spare(labels.flaws) : labels.flaws, bounds.classes,
      [&](const Flaw& flaw) { return flaw.box || flaw.subject.empty() ? claim.owner : nullptr; });
  if (labels.stated || labels.reach != Size{}) sizes_.push_back({&item, labels.stated, labels.reach});
  if (!labels.form.empty() && labels.flaws.by_cause().empty()) by_form_[labels.form].push_back(&item);
  std::map<std::string, uint64_t>& counts = classes_[&convention];
  for (const std::string& name : labels.classes) ++counts[name];
}

void LabelFiles::report_orphans() {
  std::ranges::sort(orphans_, {}, &Orphan::item);
  std::map<std::string, Finding> by_place;
  for (const Orphan& orphan : orphans_) {
    const std::span<Item* const> alike = checking_.tree.items.like(orphan.image);
    // Its image may be there under a stem of its own.
    const bool is_named_otherwise = image_stem(orphan.image) != io::without_extension(orphan.item->name) &&
                                    std::ranges::count(alike, orphan.image, &Item::name) != 0;
    if (!orphan.image.empty() && !is_named_otherwise) {
      checking_.reporter.add_at(checking_.tree.location_of(*orphan.item),
                                {Cause::kOwnImageMissing, "", orphan.image});
      continue;
    }
    const std::string place = checking_.relations.claim_on(*orphan.item).pairing->place();
    add_example(
        by_place.try_emplace(place, finding_with(Cause::kOddLayout, place, {Reason::kPartnersWithoutImage}))
            .first->second,
        checking_.path_of(*orphan.item));
  }
  for (auto& [place, finding] : by_place) checking_.reporter.add(std::move(finding));
}

// Ultralytics then stops if it is to segment, and otherwise drops every polygon for its box.
void LabelFiles::report_rare_forms() {
  if (by_form_.size() < 2) return;
  const auto [rare, usual] =
      std::ranges::minmax_element(by_form_, {}, [](const auto& each) { return each.second.size(); });
  Finding finding =
      finding_with(Cause::kOddLayout, "",
                   Remark::of(Reason::kRareForm, {std::string(rare->first), std::string(usual->first)}));
  std::ranges::sort(rare->second);
  for (const Item* item : rare->second) add_example(finding, checking_.path_of(*item));
  checking_.reporter.add(std::move(finding));
}

void LabelFiles::count_classes(const Convention& convention, const std::map<std::string, uint64_t>& counts,
                               bool has_class_folders) const {
  const std::optional<uint64_t> classes = checking_.decoding.classes;
  if (!counts.empty()) checking_.decoding.note_labels();
  if (!convention.numbers_classes) check_class_names(checking_, "", counts);
  if (!convention.numbers_classes && classes && counts.size() > *classes) {
    // The rarest are the likeliest to be misspelt.
    std::multimap<uint64_t, std::string> by_count;
    for (const auto& [label, count] : counts) by_count.emplace(count, label);
    Finding finding{.cause = Cause::kTooManyNames, .expected = classes};
    for (const auto& [count, label] : by_count) add_example(finding, label);
    checking_.reporter.add(std::move(finding));
  }
  profile::Profiler* profiler = checking_.decoding.profiler;
  if (profiler == nullptr) return;
  profiler->add_layout(convention.layout);
  for (const auto& [label, count] : counts) {
    if (!has_class_folders) profiler->add_label(label, count);
  }
}

void LabelFiles::conclude(bool has_class_folders) {
  for (const Pairing& pairing : checking_.relations.pairings) {
    if (pairing.part->convention != nullptr && !pairing.pairs.empty())
      checking_.reporter.credit(pairing.part->convention->title);
  }
  report_orphans();
  report_rare_forms();
  std::vector<Item*> images;
  for (const Sizes& each : sizes_) images.push_back(checking_.relations.claim_on(*each.item).owner);
  if (!checking_.scope.is_whole()) checking_.tree.learn_sizes(images);
  for (size_t i = 0; i < images.size(); ++i)
    checking_.compare_size(*images[i], sizes_[i].stated, sizes_[i].reach, checking_.path_of(*sizes_[i].item));
  for (const auto& [convention, counts] : classes_) count_classes(*convention, counts, has_class_folders);
}

uint64_t LabelFiles::numbered_classes() const {
  uint64_t classes = 0;
  for (const auto& [convention, counts] : classes_) {
    for (const auto& [name, count] : counts) {
      if (convention->numbers_classes)
        classes = std::max(classes, parse_number<uint64_t>(name).value_or(0) + 1);
    }
  }
  return classes;
}

}  // namespace dsverify::content
