#include "meaning/content/membership.hpp"

#include <algorithm>

#include "meaning/infer/vocabulary.hpp"

namespace dsverify::content {

using namespace model;

namespace {

// `split` is that of the references which state none of their own, or with `overrules` that of all.
void for_each_row(const infer::Document& list, Bytes split, bool overrules,
                  const std::function<void(const Membership::Entry&)>& visit) {
  if (!list.leads_anywhere() || list.annotations.sets[0].may_be_absent) return;
  const std::vector<Item*>& targets = list.resolutions[0].targets;
  for (size_t i = 0; i < targets.size(); ++i) {
    const Reference& reference = list.annotations.sets[0].references[i];
    const Bytes its_split = overrules || reference.split.empty() ? split : reference.split;
    if (targets[i] != nullptr && !its_split.empty()) visit({*targets[i], its_split, &list, reference.row});
  }
}

}  // namespace

Membership::Membership(Structure& structure) : structure_(structure) {
  for_each_entry([&](Bytes division, const Entry& entry) {
    listed_.resize(structure.tree.items.all().size());
    Listed& listed = listed_[structure.tree.items.place_of(entry.sample)];
    if (listed.splits.none() || division < listed.division) listed = {division};
    const auto name = static_cast<size_t>(std::ranges::find(names_, entry.split) - names_.begin());
    if (name == names_.size()) names_.push_back(entry.split);
    // Any splits past the limit count as one.
    if (listed.division == division) listed.splits.set(std::min(name, listed.splits.size() - 1));
  });
}

void Membership::for_each_entry(const std::function<void(Bytes division, const Entry&)>& visit) const {
  const Relations& relations = structure_.relations();
  for (const Citation& citation : relations.citations) {
    if (citation.document == nullptr) continue;
    const infer::Document& document = *citation.document;
    const bool is_declared = !structure_.description.guessed && !citation.split->purpose().empty();
    for_each_row(document,
                 is_declared ? citation.split->purpose() : infer::split_of(io::name_of(document.path)), false,
                 std::bind_front(visit, Bytes(document.division)));
    for (const Selection& selection : document.annotations.selections) {
      if (const infer::Document* list = selection.place ? relations.document_at(*selection.place) : nullptr) {
        for_each_row(*list, selection.split, true, std::bind_front(visit, Bytes(document.path)));
      } else {
        for (const Item* image : relations.images_of(selection))
          visit(document.path, {*image, selection.split});
      }
    }
  }
}

void Membership::for_each_entry_that_counts(const std::function<void(const Entry&)>& visit) const {
  for_each_entry([&](Bytes division, const Entry& entry) {
    if (listed_[structure_.tree.items.place_of(entry.sample)].division == division) visit(entry);
  });
}

std::vector<Bytes> Membership::splits_of(const Item& item) const {
  std::vector<Bytes> splits;
  const Listed listed = listed_.empty() ? Listed() : listed_[structure_.tree.items.place_of(item)];
  for (size_t name = 0; name < std::min(names_.size(), listed.splits.size()); ++name) {
    if (listed.splits[name]) splits.push_back(names_[name]);
  }
  std::ranges::sort(splits);
  const Split* split = structure_.relations().claim_on(item).split;
  if (splits.empty() && split != nullptr && !split->purpose().empty()) splits.push_back(split->purpose());
  return splits;
}

std::vector<Bytes> Membership::splits_of(const Location& location) const {
  const Item* item = structure_.tree.find(location);
  std::vector<Bytes> splits = item != nullptr ? splits_of(*item) : std::vector<Bytes>();
  if (!splits.empty() || !location.key) return splits;
  // The splits of a closed container may be its trees, or folders in it.
  const Bytes inner = infer::split_of(io::join(location.database, io::folder_of(*location.key)));
  return inner.empty() ? splits : std::vector{inner};
}

}  // namespace dsverify::content
