#include "operations/recover/edit/removal.hpp"

#include <algorithm>

#include "meaning/content/membership.hpp"
#include "meaning/copies/leaks.hpp"
#include "meaning/infer/vocabulary.hpp"
#include "operations/recover/edit/row_doubts.hpp"

namespace dsverify::recover {

using content::Citation;
using content::Pairing;
using model::Item;

namespace {

// A pattern such as {id}.txt also matches files that have nothing to do with the samples.
bool has_lone_parts(const Pairing& pairing) {
  return std::ranges::any_of(pairing.lone_parts, [](const Item* item) {
    return !infer::is_label_free(item->name) && !infer::is_named_as_class_table(item->name);
  });
}

}  // namespace

Removal::Removal(content::Structure& structure, const BadItems& bad)
    : tree_(structure.tree),
      items_(tree_.items),
      relations_(structure.relations()),
      going_(items_.all().size()),
      named_(items_.all().size()) {
  for (const Citation& citation : relations_.citations) citations_.emplace(citation.item, &citation);
  std::set<const Item*> listed_twice;
  for (const auto& [location, cause] : bad) {
    if (cause == Cause::kListedTwice) {
      listed_twice.insert(tree_.find(location));
    } else {
      if (cause == Cause::kSplitOverlap) leaks.insert(tree_.find(location));
      take_bad_item(location);
    }
  }
  doubt_if_a_class_would_go(bad);
  take_parts();
  for (const Pairing& pairing : relations_.pairings) doubt_unless_all_fit(pairing, bad);
  if (!listed_twice.empty()) cut_training_rows(structure, listed_twice);
  for (const Citation& citation : relations_.citations) {
    if (citation.document != nullptr && !citation.document->annotations.sets.empty())
      cut_named_rows(citation);
  }
  for (const Citation& citation : relations_.citations) {
    if (citation.document != nullptr && citation.document->annotations.sets.empty())
      cut_rows_by_position(citation);
  }
  std::ranges::move(doubts_about_rows(structure, *this), std::back_inserter(doubts));
}

bool Removal::follows(const Pairing& pairing) {
  if (!pairing.part->is_unread) return true;
  const bool are_beside =
      !pairing.pairs.empty() && pairing.pairs[0].sample->folder == pairing.pairs[0].part->folder;
  return !has_lone_parts(pairing) && (are_beside || pairing.lone_samples.empty());
}

void Removal::take(const Item& item) {
  if (takes(item)) return;
  going_[items_.place_of(item)] = true;
  locations.insert(tree_.location_of(item));
}

void Removal::take_bad_item(const Location& location) {
  const Item* item = tree_.find(location);
  if (location.key) with_bad_records_.insert(location.path);
  if (item == nullptr) absent_.insert(tree_.path_of(location));
  if (item == nullptr || (item->kind == Item::Kind::kContainer && location.key)) {
    locations.insert(location);
  } else if (const auto cited = citations_.find(item); cited != citations_.end()) {
    take_samples_of_bad_rows(*cited->second);
  } else if (item->kind != Item::Kind::kContainer) {
    take(*item);
  }
}

void Removal::take_samples_of_bad_rows(const Citation& citation) {
  if (citation.document == nullptr) return;
  const infer::Document& document = *citation.document;
  std::vector<Item*> samples;
  if (!document.resolutions.empty()) {
    samples = document.resolutions[0].targets;
  } else if (document.annotations.has_positions_for(relations_.samples_of(*citation.split).size())) {
    samples = relations_.samples_in_order(citation).value_or(samples);
  }
  for (const size_t place : document.annotations.flaws.unusable_images()) {
    if (place < samples.size() && samples[place] != nullptr) take(*samples[place]);
  }
}

// A few labels outside the dataset's own list of classes are slips. With more, the list is likelier to be
// old.
void Removal::doubt_if_a_class_would_go(const BadItems& bad) {
  constexpr uint64_t kFewestInAClass = 5;
  uint64_t unlisted = 0;
  for (const auto& [location, cause] : bad) {
    const auto cited = citations_.find(tree_.find(location));
    if (cited == citations_.end()) {
      unlisted += cause == Cause::kUndeclaredLabel ? 1 : 0;
    } else if (const infer::Document* document = cited->second->document) {
      unlisted += document->annotations.flaws.unlisted_classes();
    }
  }
  if (unlisted >= kFewestInAClass) doubts.push_back({.cause = Cause::kClassWouldGo, .count = unlisted});
}

// A bad part costs its samples. A part may serve many samples, and stays as long as any of them does.
void Removal::take_parts() {
  const std::vector<std::string> absent(absent_.begin(), absent_.end());
  std::vector<const Pairing*> followed;
  for (const Pairing& pairing : relations_.pairings) {
    if (!follows(pairing)) continue;
    followed.push_back(&pairing);
    for (const Item* part : relations_.parts_of_absent(pairing, absent)) take(*part);
  }
  const auto for_each_pair = [&](const auto& visit) {
    for (const Pairing* pairing : followed) {
      for (const infer::Pair& pair : pairing->pairs) visit(*pair.sample, *pair.part);
    }
  };
  for_each_pair([&](const Item& sample, const Item& part) {
    if (takes(part)) take(sample);
  });
  std::vector<const Item*> needed_by(going_.size());
  for_each_pair([&](const Item& sample, const Item& part) {
    if (!takes(sample)) needed_by[items_.place_of(part)] = &sample;
  });
  for_each_pair([&](const Item& sample, const Item& part) {
    named_[items_.place_of(sample)] = named_[items_.place_of(part)] = true;
    // Of 7.jpg and 7.png, it may be the part of only the one that goes.
    const Item* other = needed_by[items_.place_of(part)];
    if (takes(sample) && other != nullptr && other->folder == sample.folder &&
        model::image_stem(other->name) == model::image_stem(sample.name))
      doubts.push_back({Cause::kUnsureGuess, items_.path_of(*other), items_.path_of(part)});
    // A split of its own may have it as a sample.
    if (other == nullptr && relations_.claim_on(part).role == content::Claim::Role::kPart) take(part);
  });
}

// Pairs that were found by their names may be two classes whose images are numbered alike.
void Removal::doubt_unless_all_fit(const Pairing& pairing, const BadItems& bad) {
  const model::Part& part = *pairing.part;
  if (part.basis != model::Basis::kGuessed || part.is_unread || (part.optional && !part.is_picture())) return;
  const auto goes = [&](const Item* item) { return takes(*item); };
  bool is_followed =
      std::ranges::any_of(pairing.lone_samples, goes) || std::ranges::any_of(pairing.lone_parts, goes);
  bool all_fit = (part.optional || pairing.lone_samples.empty()) && !has_lone_parts(pairing);
  for (const auto& [sample, partner] : pairing.pairs) {
    is_followed = is_followed || takes(*sample);
    const auto fault = takes(*partner) ? bad.find(tree_.location_of(*partner)) : bad.end();
    const bool is_unscaled = part.is == model::Part::Is::kImage && sample->has_size() &&
                             sample->slices == 0 && sample->size == partner->size;
    if (is_unscaled || (fault != bad.end() && fault->second == Cause::kPartnerSize)) all_fit = false;
  }
  if (!is_followed || all_fit) return;
  const auto shown = [](const model::Pattern& pattern) {
    const Bytes folder = io::folder_of(pattern.start());
    return folder.empty() ? pattern.text() : std::string(folder);
  };
  doubts.push_back({Cause::kUnsureGuess, shown(pairing.split->samples[0]), shown(part.path)});
}

void Removal::refuse(const Citation& citation, Reason why) {
  refused.emplace(tree_.file_of(*citation.item).path.text(), why);
}

void Removal::cut_training_rows(content::Structure& structure, const std::set<const Item*>& samples) {
  // Rows that go by position may follow the list, and no sample goes to say which of them to cut.
  const bool has_positions = std::ranges::any_of(relations_.citations, [](const Citation& each) {
    return each.document != nullptr && each.document->annotations.positions;
  });
  const content::Membership membership(structure);
  const auto trains = [&](const content::Membership::Entry& entry) {
    if (entry.split != copies::kTrainval) return entry.split == copies::kTraining;
    return !copies::splits_in("", membership.standings_of(entry.sample)).contains(copies::kValidation);
  };
  membership.for_each_entry([&](const content::Membership::Entry& entry) {
    if (!samples.contains(&entry.sample) || !trains(entry)) return;
    const Item* list = entry.list != nullptr ? items_.find(entry.list->path) : nullptr;
    if (list == nullptr || list->is_record || !entry.list->annotations.without || has_positions)
      return void(refused.emplace(tree_.file_of(entry.sample).path.text(), Reason::kNoRowOfItsOwn));
    cuts[entry.list].insert(entry.row);
  });
}

void Removal::cut_named_rows(const Citation& citation) {
  const infer::Document& document = *citation.document;
  const std::vector<model::ReferenceSet>& sets = document.annotations.sets;
  model::Rows rows;
  for (size_t set = 0; set < sets.size() && document.leads_anywhere(); ++set) {
    const auto cut = [&](size_t place) {
      rows.insert(sets[0].references[set == 0 ? place : sets[set].references[place].partner_of].row);
    };
    const infer::Resolution& resolution = document.resolutions[set];
    for (size_t place = 0; place < resolution.targets.size(); ++place) {
      const Item* target = resolution.targets[place];
      if (target != nullptr) named_[items_.place_of(*target)] = true;
      if (target != nullptr && takes(*target)) cut(place);
    }
    for (const infer::Resolution::Group& group : resolution.groups) {
      for (const infer::Resolution::Unmet& unmet : group.unmet) {
        if (absent_.contains(unmet.path)) cut(unmet.reference);
      }
    }
  }
  if (rows.empty()) return;
  if (citation.item->is_record || !document.annotations.without)
    return refuse(citation, document.annotations.why_not_editable);
  cuts[&document].merge(rows);
  with_cut_lists_.insert(citation.split);
}

void Removal::cut_rows_by_position(const Citation& citation) {
  const model::Annotations& annotations = citation.document->annotations;
  if (citation.part->basis != model::Basis::kDeclared || !annotations.selections.empty()) return;
  const std::vector<Item*>& samples = relations_.samples_of(*citation.split);
  const auto may_move = [&](const Item* sample) {
    const bool is_in_container = sample->is_record || sample->kind == Item::Kind::kContainer;
    return takes(*sample) ||
           (is_in_container && with_bad_records_.contains(tree_.file_of(*sample).path.text()));
  };
  if (std::ranges::none_of(samples, may_move) && !with_cut_lists_.contains(citation.split)) return;
  if (citation.item->is_record || !annotations.without) return refuse(citation, Reason::kNotEditable);
  const std::optional<std::vector<Item*>> in_order = relations_.samples_in_order(citation);
  if (!in_order || !annotations.has_positions_for(samples.size()) || samples.empty() ||
      samples[0]->kind == Item::Kind::kContainer)
    return refuse(citation, Reason::kRowsOutOfStep);
  // They may as well follow a list of the same samples, or the patterns in turn, unless the description gives
  // their order.
  const auto lists_them_otherwise = [&](const Citation& other) {
    return other.document != nullptr && other.document->leads_anywhere() && other.split == citation.split &&
           other.document->resolutions[0].targets.size() == samples.size() &&
           other.document->resolutions[0].targets != *in_order;
  };
  if (!citation.part->order && (std::ranges::any_of(relations_.citations, lists_them_otherwise) ||
                                !std::ranges::is_sorted(citation.split->samples, {}, &model::Pattern::start)))
    return refuse(citation, Reason::kRowsOutOfStep);
  model::Rows rows;
  for (uint32_t row = 0; row < in_order->size(); ++row) {
    if (takes(*(*in_order)[row])) rows.insert(row);
  }
  // Two splits may share it, and would each have to lose the same rows.
  if (citations_.count(citation.item) > 1) return refuse(citation, Reason::kRowsOutOfStep);
  if (!rows.empty()) cuts[citation.document] = std::move(rows);
}

}  // namespace dsverify::recover
