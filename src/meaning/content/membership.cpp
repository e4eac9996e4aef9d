#include "meaning/content/membership.hpp"

#include <algorithm>

#include "meaning/infer/vocabulary.hpp"

namespace dsverify::content {

using namespace model;
using copies::kTraining;
using copies::kTrainval;
using copies::Standing;
using copies::Standings;

namespace {

// `split` is that of the references which state none of their own, or with `overrules` that of all.
void for_each_row(const infer::Document& list, Bytes division, Bytes split, bool overrules,
                  const std::function<void(const Membership::Entry&)>& visit) {
  if (!list.leads_anywhere()) return;
  const std::vector<Item*>& targets = list.resolutions[0].targets;
  for (size_t i = 0; i < targets.size(); ++i) {
    const Reference& reference = list.annotations.sets[0].references[i];
    const Bytes its_split = overrules || reference.split.empty() ? split : reference.split;
    if (targets[i] != nullptr) visit({*targets[i], division, its_split, &list, reference.row});
  }
}

// Other splits keep the names that their author gave them.
Bytes declared_split(const Split& split) {
  const Bytes known = infer::purpose_of(split.purpose());
  return known == kTraining || known == kTrainval ? known : split.purpose();
}

// The first division that has a sample also stands for those that lack it.
Standings with_first_for_the_rest(const Standings& listed) {
  Standings standings;
  const auto first =
      std::ranges::find_if(listed, [](const Standing& each) { return each.split != kTrainval; });
  for (const Standing& each : listed) {
    if (each.split == kTrainval) {
      standings.insert({std::string(kTrainval), std::string(kTraining)});
    } else {
      standings.insert({each.division == first->division ? "" : each.division, each.split});
    }
  }
  return standings;
}

// A folder such as fold2 that has splits in it has its own copy of every sample.
Bytes fold_above(Bytes path) {
  bool has_split = false;
  for (path = io::folder_of(path); !path.empty(); path = io::folder_of(path)) {
    if (has_split && infer::names_a_fold(io::name_of(path))) return path;
    has_split = has_split || !infer::purpose_of(io::name_of(path)).empty();
  }
  return {};
}

}  // namespace

Membership::Membership(Structure& structure) : structure_(structure) {
  take_lists();
  if (structure.description.guessed) find_lists_of_unknown_splits();
}

void Membership::take_lists() {
  std::map<std::tuple<uint32_t, Bytes, Bytes>, uint32_t> successors;
  for_each_entry([&](const Entry& entry) {
    if (entry.split.empty() || !entry.is_binding()) return;
    listing_of_item_.resize(structure_.tree.items.all().size());
    uint32_t& listing = listing_of_item_[structure_.tree.items.place_of(entry.sample)];
    const auto [next, is_new] =
        successors.try_emplace({listing, entry.division, entry.split}, listings_.size());
    if (is_new) {
      listings_.push_back(listings_[listing]);
      listings_.back().insert({std::string(entry.division), std::string(entry.split)});
    }
    listing = next->second;
  });
  for (Standings& each : listings_) each = with_first_for_the_rest(each);
}

// A list beside the training list that shares no sample with it may be a split that was carved out of the
// training folder.
void Membership::find_lists_of_unknown_splits() {
  std::set<Bytes> with_training_list;
  std::set<const infer::Document*> with_training_samples;
  for_each_entry([&](const Entry& entry) {
    if (entry.split == kTraining && entry.list != nullptr) with_training_list.insert(entry.division);
    if (copies::splits_in("", listed_as(entry.sample)).contains(kTraining))
      with_training_samples.insert(entry.list);
  });
  for_each_entry([&](const Entry& entry) {
    if (entry.split.empty() && entry.is_binding() && with_training_list.contains(entry.division) &&
        !with_training_samples.contains(entry.list))
      in_unknown_split_.insert(&entry.sample);
  });
}

void Membership::for_each_entry(const std::function<void(const Entry&)>& visit) const {
  const Relations& relations = structure_.relations();
  for (const Citation& citation : relations.citations) {
    if (citation.document == nullptr) continue;
    const infer::Document& document = *citation.document;
    const bool is_declared = !structure_.description.guessed && !citation.split->purpose().empty();
    for_each_row(
        document, document.division,
        is_declared ? declared_split(*citation.split) : infer::purpose_of(io::name_of(document.path)), false,
        visit);
    for (const Selection& selection : document.annotations.selections) {
      if (const infer::Document* list = selection.place ? relations.document_at(*selection.place) : nullptr) {
        for_each_row(*list, document.path, selection.split, true, visit);
      } else {
        for (const Item* image : relations.images_of(selection))
          visit({*image, document.path, selection.split});
      }
    }
  }
}

const Standings& Membership::listed_as(const Item& item) const {
  return listings_[listing_of_item_.empty() ? 0 : listing_of_item_[structure_.tree.items.place_of(item)]];
}

Standings Membership::standings_of(const Item& item) const {
  if (!listed_as(item).empty()) return listed_as(item);
  const Split* described = structure_.relations().claim_on(item).split;
  const Bytes split = described != nullptr ? declared_split(*described) : "";
  if (split.empty() || (split == kTraining && in_unknown_split_.contains(&item))) return {};
  if (split == kTrainval) return {{std::string(kTrainval), std::string(kTraining)}};
  return {{std::string(fold_above(structure_.tree.items.path_of(item))), std::string(split)}};
}

Standings Membership::standings_of(const Location& location) const {
  const Item* item = structure_.tree.find(location);
  Standings standings = item != nullptr ? standings_of(*item) : Standings();
  if (!standings.empty() || !location.key || in_unknown_split_.contains(item)) return standings;
  // The splits of a closed container may be its trees, or folders in it.
  // A member of an archive within an archive is no item, and has only its path to go by.
  const Bytes inner =
      infer::split_of(item != nullptr ? io::join(location.database, io::folder_of(*location.key))
                                      : io::join(location.path, io::folder_of(*location.key)));
  return inner.empty() ? standings : Standings{{"", std::string(inner)}};
}

std::string name_of_first_split(const Standings& standings) {
  return standings.empty() ? "" : names_of_splits(standings)[0];
}

std::vector<std::string> names_of_splits(const Standings& standings) {
  std::vector<std::string> names;
  for (const Standing& each : standings) {
    if (each.division == standings.begin()->division)
      names.push_back(each.division == kTrainval ? each.division : each.split);
  }
  return names;
}

}  // namespace dsverify::content
