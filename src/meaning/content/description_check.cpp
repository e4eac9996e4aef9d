#include "meaning/content/description_check.hpp"

#include <algorithm>

#include "meaning/infer/vocabulary.hpp"

namespace dsverify::content {

using namespace model;

DescriptionCheck::DescriptionCheck(Run& run, Decoding& decoding, const verify::Inventory& inventory,
                                   const Scope& scope, const std::optional<model::Description>& declared)
    : structure(run, inventory, declared, decoding.classes),
      run_(run),
      reporter_(run, inventory, structure.tree),
      checking_{structure.tree, structure.description, structure.relations(), decoding, scope, reporter_} {
  for (const Citation& each : checking_.relations.citations) reporter_.mark(*each.item, mark::kShared);
  if (decoding.originals != nullptr || decoding.profiler != nullptr) membership_.emplace(structure);
  if (scope.earlier != nullptr) read_again_what_changes_affect(*scope.earlier);
}

// In an update, a part is judged again if its sample has changed, and so is a sample that lacks one.
void DescriptionCheck::read_again_what_changes_affect(verify::Earlier& earlier) {
  const auto has_changed = [&](const Item* item) {
    return earlier.entry_of(structure.tree.file_of(*item)) == nullptr;
  };
  const auto read_again = [&](const Item* item) { earlier.read_again(structure.tree.file_of(*item)); };
  const std::span<const Item> items = structure.tree.items.all();
  if (std::ranges::any_of(
          items, [&](const Item& item) { return item.name == kDescriptionName && has_changed(&item); })) {
    for (const Item& item : items) read_again(&item);
  }
  // Documents say which labels are allowed, and which files of labels are needed.
  const bool rules_changed = std::ranges::any_of(checking_.relations.citations, [&](const Citation& each) {
    return has_changed(each.item) && each.document != nullptr &&
           (each.document->annotations.chooses_samples || !each.document->annotations.selections.empty());
  });
  for (const Citation& each : checking_.relations.citations) {
    if (has_changed(each.item) && each.part->basis == Basis::kDeclared && !each.part->optional)
      std::ranges::for_each(checking_.relations.samples_of(*each.split), read_again);
  }
  for (const Pairing& pairing : checking_.relations.pairings) {
    for (const auto& [sample, part] : pairing.pairs) {
      if (has_changed(sample) || (rules_changed && pairing.part->convention != nullptr)) read_again(part);
    }
    if (!pairing.part->optional && !pairing.part->is_unread)
      std::ranges::for_each(pairing.lone_samples, read_again);
    if (pairing.part->convention != nullptr) std::ranges::for_each(pairing.lone_parts, read_again);
  }
}

// A sample's file may have no extension that says so.
bool DescriptionCheck::is_picture(const Item& item) const {
  const Claim& claim = checking_.relations.claim_on(item);
  if (claim.pairing != nullptr) return claim.pairing->part->is_picture();
  return claim.role == Claim::Role::kSample && structure.tree.is_like_a_file(item) &&
         item.name.find('.') == Bytes::npos;
}

bool DescriptionCheck::wants(const File& file) {
  const Item* item = structure.tree.items.find(file.path.text());
  if (item == nullptr) return false;
  const Claim& claim = checking_.relations.claim_on(*item);
  return labels_.wants(*item) || (claim.role == Claim::Role::kSample && claim.split->raw) ||
         is_picture(*item);
}

Treatment DescriptionCheck::take(Bytes path, Bytes tree, std::optional<Bytes> key,
                                 std::optional<Bytes> content) {
  Item* item = structure.tree.find(path, tree, key);
  if (item == nullptr) return {.is_skipped = structure.description.is_other(path)};
  const Claim& claim = checking_.relations.claim_on(*item);
  if (item->kind != Item::Kind::kContainer) {
    // An archive may have two members of one name.
    const std::lock_guard lock(mutex_);
    item->is_seen = true;
  }
  if (content && labels_.wants(*item)) labels_.judge(*item, *content);
  return {.is_skipped = labels_.wants(*item) || (item->is_other && claim.role == Claim::Role::kNone),
          .is_image = is_picture(*item),
          .raw = claim.role == Claim::Role::kSample && claim.split->raw ? &*claim.split->raw : nullptr,
          .is_data = item->kind == Item::Kind::kData && claim.role == Claim::Role::kNone};
}

bool DescriptionCheck::note(const Location& location, const sample::Tensor& tensor) {
  Item* item = structure.tree.find(location);
  if (item == nullptr || item->kind == Item::Kind::kContainer) return false;
  const Claim& claim = checking_.relations.claim_on(*item);
  const std::lock_guard lock(mutex_);
  take_size(*item, tensor);
  item->is_loaded = true;
  if (claim.owner != nullptr && claim.pairing->part->is == Part::Is::kMask && claim.pairing->part->indices) {
    item->values_read = tensor.traits.values.any();
    values_in_masks_ |= tensor.traits.values;
    for (uint8_t value = 0; item->values_read && value < UINT8_MAX; ++value)
      item->highest_value = tensor.traits.values[value] ? value : item->highest_value;
    item->highest_value = std::max(item->highest_value, tensor.traits.highest_value);
  }
  return claim.role == Claim::Role::kPart || claim.role == Claim::Role::kDocument;
}

void DescriptionCheck::note_shape(const Location& location, Bytes column, const Shape& shape) {
  const Item* item = structure.tree.find(location);
  // A member's column is the end of its name, and JPEGs and PNGs are loaded alike.
  odd_samples_.add(
      {item != nullptr ? checking_.relations.claim_on(*item).split : nullptr,
       std::string(io::without_extension(column)), location.key && column.empty() ? location.path : ""},
      location, shape);
}

// Under --only, what a pattern means may be there unseen.
void DescriptionCheck::report_unmatched() {
  for (const auto& [split, pattern] : checking_.relations.unmatched) {
    const bool is_declared =
        std::ranges::all_of(split->parts, [](const Part& part) { return part.basis == Basis::kDeclared; });
    const bool is_of_samples =
        std::ranges::any_of(split->samples, [own = pattern](const Pattern& each) { return &each == own; });
    if (is_declared && checking_.scope.selects(pattern->text()) && !(split->partial && is_of_samples))
      reporter_.add({Cause::kPatternUnmatched, pattern->text(), split->name});
  }
}

// One finding for each kind of file.
void DescriptionCheck::report_unread() {
  std::map<std::string, Finding> by_extension;
  for (const Item* item : structure.unread()) {
    if (reporter_.is_damaged(*item)) continue;
    const std::string path = checking_.path_of(*item);
    add_example(by_extension
                    .try_emplace(io::extension_of(path),
                                 Finding{Cause::kNotUnderstood, std::string(io::folder_of(path))})
                    .first->second,
                path);
  }
  for (auto& [extension, finding] : by_extension) {
    if (finding.count == 1U) finding.path = finding.examples[0].name;
    reporter_.add(std::move(finding));
  }
}

verify::Covered DescriptionCheck::conclude() {
  report_unread();
  report_unmatched();
  const bool has_class_folders = check_class_folders(checking_);
  check_documents(checking_, has_class_folders);
  check_selections(checking_);
  check_label_caches(checking_);
  labels_.conclude(has_class_folders);
  check_networks(checking_, labels_.numbered_classes());
  odd_samples_.report(checking_);
  report_shared_stems(checking_);
  check_pairings(checking_, values_in_masks_);
  std::vector<Leak> leaks;
  if (checking_.decoding.originals != nullptr) leaks = check_copies(run_, checking_, leaked);
  return {.annotations = reporter_.finish(), .leaks = std::move(leaks)};
}

}  // namespace dsverify::content
