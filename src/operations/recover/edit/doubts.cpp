#include "operations/recover/edit/doubts.hpp"

#include <algorithm>

#include "formats/container/formats.hpp"
#include "meaning/infer/classes.hpp"
#include "meaning/infer/vocabulary.hpp"
#include "operations/recover/edit/outside_index.hpp"
#include "operations/recover/edit/unexplained_items.hpp"

namespace dsverify::recover {
namespace {

using model::Item;

// In a small dataset, half of the samples can really be bad, so the guard starts at 50.
constexpr uint64_t kFewestToDoubt = 50;
// Fewer samples than this are too often equal in number by chance.
constexpr uint64_t kFewestInStep = 3;

class Review {
 public:
  Review(const Dataset& dataset, const PlanUnderReview& plan)
      : plan_(plan),
        tree_(plan.structure.tree),
        items_(tree_.items),
        relations_(plan.structure.relations()),
        surroundings_{
            .dataset = dataset, .description = plan.structure.description, .own_files = plan.own_files} {
    for (const PlannedStep& planned : plan.steps) {
      if (planned.write) rewritten_.insert(planned.step.path);
      if (!planned.write && container::is_named_as_sample(planned.step.path))
        surroundings_.changed_sample = planned.step.path;
    }
    add_folders();
    for (const content::Citation& each : relations_.citations) {
      if (each.document != nullptr && each.document->leads_anywhere())
        add({each.document->path, each.document->resolutions[0].targets.size(),
             rewritten_.contains(each.document->path)});
    }
    add_containers();
  }

  std::vector<std::optional<Finding>> doubts() const {
    std::vector doubts = {find_unexplained_items(plan_, surroundings_, rewritten_), unexplained_beside()};
    std::vector<infer::Sequences::Sample> images;
    images.reserve(items_.all().size());
    for (const Item& item : items_.all()) {
      if (item.is_image() && tree_.is_like_a_file(item))
        images.push_back({.folder = items_.folder_of(item).path,
                          .name = item.name,
                          .goes = plan_.removal.takes(item),
                          .is_named = item.is_record || plan_.removal.is_named(item)});
    }
    const infer::Sequences sequences(std::move(images));
    doubts.push_back(sequences.folder_emptied());
    if (!plan_.structure.description.guessed) return doubts;
    const std::map<Bytes, uint64_t> classes =
        infer::class_folders(items_, [](const model::Folder&) { return true; });
    doubts.insert(doubts.end(),
                  {sequences.pairs_split(), containers_in_step(), lists_in_step(),
                   sequences.gap_left(classes), mask_going_alone(), split_that_may_be_class(classes)});
    return doubts;
  }

 private:
  // Samples that a loader may go through in order.
  struct Stretch {
    std::string path;
    uint64_t samples = 0;
    bool changes = false;
    bool is_container = false;
    bool is_export = false;  // its folders are stretches too
  };

  void add(Stretch stretch) {
    if (stretch.changes) surroundings_.sizes.insert(stretch.samples);
    if (stretch.samples != 0) stretches_.push_back(std::move(stretch));
  }

  // Each on its own, and with those below it.
  void add_folders() {
    const auto add_images = [&](const model::Folder& folder, std::span<const Item> items) {
      Stretch stretch{std::string(folder.path)};
      for (const Item& item : items) {
        if (!item.is_image() || !tree_.is_like_a_file(item)) continue;
        ++stretch.samples;
        stretch.changes = stretch.changes || plan_.removal.takes(item);
      }
      add(std::move(stretch));
    };
    for (const model::Folder& folder : items_.folders()) {
      add_images(folder, items_.in(folder));
      if (items_.subtree(folder).size() > 1) add_images(folder, items_.below(folder));
    }
  }

  void add_containers() {
    std::map<std::string, uint64_t> samples_by_family;
    for (const Account& account : plan_.covered.accounts)
      samples_by_family[family_of_container(account.path)] += account.samples_met();
    for (const Account& account : plan_.covered.accounts) {
      Stretch stretch{.path = account.path,
                      .samples = account.samples_met(),
                      .changes = rewritten_.contains(account.path),
                      .is_container = true};
      if (stretch.changes) {
        surroundings_.changed_container = account.path;
        surroundings_.sizes.insert({stretch.samples, samples_by_family[family_of_container(account.path)]});
      }
      const Item* container = tree_.find(account.path, "", std::nullopt);
      stretch.is_export = container != nullptr && tree_.is_export(*container);
      if (!has_own_labels(account)) stretches_.push_back(stretch);
    }
  }

  std::optional<Finding> unexplained_beside() const {
    Finding finding{Cause::kCleanOfPart};
    if (const std::optional<std::string> path = surroundings_.first_unexplained_beside())
      add_unexplained(finding, *path, /*may_be_rows=*/false);
    return finding.count ? std::optional(finding) : std::nullopt;
  }

  // A container's samples are not compared by name, so any that has about as many as another may run beside
  // it.
  std::optional<Finding> containers_in_step() const {
    std::map<std::string, const Stretch*> families;
    for (const Stretch& stretch : stretches_) {
      if (!stretch.is_container) continue;
      const Stretch*& example = families[family_of_container(stretch.path)];
      if (example == nullptr || (stretch.changes && !example->changes)) example = &stretch;
    }
    for (const auto& [family, one] : families) {
      for (const Stretch& other : stretches_) {
        if ((!one->changes && !other.changes) || one->samples < kFewestInStep ||
            !infer::are_nearly_equal(one->samples, other.samples))
          continue;
        if (infer::are_of_two_splits(one->path, other.path) || plan_.related.contains(one->path) ||
            (other.is_container ? family_of_container(other.path) == family : one->is_export))
          continue;
        return one->changes
                   ? Finding{Cause::kLabelsMayShift, one->path, other.path.empty() ? "." : other.path}
                   : Finding{Cause::kLabelsMayShift, other.path, one->path};
      }
    }
    return std::nullopt;
  }

  // An image may have a mask for each of its objects, under any names, and would then lose an object.
  std::optional<Finding> mask_going_alone() const {
    for (const model::Folder& folder : items_.folders()) {
      const auto goes_alone = [&](const Item& item) {
        return item.is_image() && plan_.removal.takes(item) && !plan_.removal.is_named(item);
      };
      if (std::ranges::none_of(items_.in(folder), goes_alone) ||
          !infer::says_only(io::name_of(folder.path), infer::sense::kMasks))
        continue;
      for (const model::Folder* sibling : items_.children(*items_.folder_at(io::folder_of(folder.path)))) {
        if (infer::says_only(io::name_of(sibling->path), infer::sense::kImages))
          return Finding{Cause::kUnsureGuess, std::string(sibling->path), std::string(folder.path)};
      }
    }
    return std::nullopt;
  }

  // A picture that two classes share is no leak, and nothing says which of them is right.
  std::optional<Finding> split_that_may_be_class(const std::map<Bytes, uint64_t>& classes) const {
    const auto is_leak_by_place_alone = [&](const Item& item) {
      return plan_.removal.leaks.contains(&item) && !plan_.removal.is_named(item);
    };
    for (const model::Folder& parent : items_.folders()) {
      if (plan_.removal.leaks.empty() || !infer::split_of(parent.path).empty()) continue;
      for (const model::Folder* folder : infer::splits_that_may_be_classes(items_.children(parent))) {
        if (!classes.contains(folder->path) &&
            std::ranges::any_of(items_.in(*folder), is_leak_by_place_alone))
          return Finding{Cause::kSplitMayBeClass, std::string(folder->path)};
      }
    }
    return std::nullopt;
  }

  // Two lists of one length may be read line by line, one for each side of a pair.
  std::optional<Finding> lists_in_step() const {
    const auto rows_cut_from = [&](const infer::Document* document) {
      const auto cut = plan_.removal.cuts.find(document);
      return cut != plan_.removal.cuts.end() ? cut->second : model::Rows();
    };
    std::map<std::tuple<Bytes, std::string, uint64_t>, std::map<Bytes, const infer::Document*>>
        first_by_split;
    for (const content::Citation& citation : relations_.citations) {
      const infer::Document* list = citation.document;
      if (list == nullptr || !list->leads_anywhere() || list->annotations.labels_objects) continue;
      const size_t rows = list->resolutions[0].targets.size();
      auto& alike = first_by_split[{io::folder_of(list->path), io::extension_of(list->path), rows}];
      for (const auto& [split, other] : alike) {
        if (rows >= kFewestInStep && !infer::are_of_two_splits(list->path, other->path) &&
            rows_cut_from(list) != rows_cut_from(other))
          return Finding{Cause::kLabelsMayShift, other->path, list->path};
      }
      alike.emplace(infer::split_of(list->path), list);
    }
    return std::nullopt;
  }

  const PlanUnderReview& plan_;
  content::Tree& tree_;
  model::Items& items_;
  const content::Relations& relations_;
  Surroundings surroundings_;
  infer::Paths rewritten_;
  std::vector<Stretch> stretches_;
};

std::optional<Finding> too_much_in(const Dataset& dataset, const verify::Covered& covered,
                                   const std::vector<PlannedStep>& plan) {
  uint64_t going = 0;
  uint64_t images_going = 0;
  for (const PlannedStep& planned : plan) {
    going += planned.step.rewritten ? planned.step.entries : 1;
    images_going += !planned.step.rewritten && container::is_named_as_sample(planned.step.path) ? 1U : 0U;
  }
  const std::vector<File>& files = dataset.listing.files;
  const auto images = static_cast<uint64_t>(std::count_if(files.begin(), files.end(), [](const File& file) {
    return container::is_named_as_sample(file.path.name());
  }));
  const uint64_t total = std::max(files.size() + covered.records, going);
  const bool takes_all = images_going != 0 && images_going >= images && covered.records == 0;
  if (!takes_all && (going < kFewestToDoubt || 2 * going <= total)) return std::nullopt;
  return Finding{.cause = Cause::kTooMuchToClean, .count = going, .total = total};
}

}  // namespace

bool has_own_labels(const Account& container) {
  const uint64_t images = container.samples_met();
  return images != 0 && 2 * container.records >= 3 * images;
}

// Two cameras may be cam0 and cam1, so only a name that is all digits, or has three in a row, is a shard's.
std::string family_of_container(Bytes path) {
  const Bytes own = content::folder_for_container(path);
  const Bytes name = io::name_of(own);
  std::string family(own.substr(0, own.size() - name.size()));
  for (size_t at = 0; at < name.size();) {
    const size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    const bool is_number_of_shard = digits >= 3 || digits == name.size();
    family += is_number_of_shard ? "#" : name.substr(at, std::max<size_t>(digits, 1));
    at += std::max<size_t>(digits, 1);
  }
  return family;
}

bool report_doubts(Run& run, const PlanUnderReview& plan, std::vector<Finding> doubts) {
  if (plan.steps.empty()) return false;
  for (std::optional<Finding>& doubt : Review(run.dataset, plan).doubts()) {
    if (doubt) doubts.push_back(std::move(*doubt));
  }
  if (const std::optional<OutsideIndex> outside = find_outside_index(run.dataset, plan.steps))
    doubts.push_back({Cause::kCleanOfPart, outside->shard, outside->index});
  if (const std::optional<Finding> too_much = too_much_in(run.dataset, plan.covered, plan.steps))
    doubts.push_back(*too_much);
  for (const Finding& doubt : doubts) run.findings.add_for_files(doubt, {});
  return !doubts.empty() && run.findings.severity(Cause::kLabelsMayShift) == Severity::kError;
}

}  // namespace dsverify::recover
