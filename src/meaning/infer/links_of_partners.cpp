// The methods of LinkFinder that find masks, and pictures at another resolution.
#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "meaning/infer/links.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

using namespace model;

namespace {

// With more endings than this in one folder, they are parts of the ids.
constexpr size_t kFewSeries = 16;

bool names_samples(Bytes name) {
  return !says(name, sense::kMasks | sense::kLow) &&
         (says(name, sense::kImages) || says_only(name, sense::kSplit));
}

// As masks is, and labelsTr beside imagesTr. A class such as gas_mask is not.
bool is_named_only_as_a_part(Bytes own, Bytes home) {
  return says_only(own, sense::kOtherSide | sense::kNoIndices) ||
         (says(own, sense::kMasks) && without_role(own) == without_role(home));
}

size_t count_with(const Affix& affix, const std::vector<Item*>& group) {
  return static_cast<size_t>(std::ranges::count_if(group, [&](const Item* item) {
    return item->name.starts_with(affix.before) &&
           (affix.after.empty() || stem_of(*item).ends_with(affix.after));
  }));
}

}  // namespace

// What the names of two folders say that the images of the second are to those of the first.
struct LinkFinder::Naming {
  static Naming of(Bytes home, Bytes own) {
    const auto [theirs, ours] = differing_names(home, own);
    if (says(ours, sense::kLow) && says(theirs, sense::kHigh))
      return {.kind = Link::Kind::kScaled, .is_on_both_sides = true};
    if (says(theirs, sense::kMasks | sense::kLow) || !says(ours, sense::kMasks)) return {};
    // Below a folder of images, label_0 and label_1 are classes.
    return {Link::Kind::kMasks, theirs.empty() ? !says(ours, sense::kNumber) : names_samples(theirs),
            names_indices(ours)};
  }

  Link::Kind kind = Link::Kind::kUnknown;
  bool is_on_both_sides = false;
  bool indices = true;
};

// `group` are the images that may be partners, and `matches` those of them that are named after the home's.
void LinkFinder::propose_series(const std::vector<Item*>& group, const Folder& home, const Matches& matches,
                                const Naming& naming) {
  const size_t images = home.images - (&home == &items_.folder_of(*group[0]) ? group.size() : 0);
  for (const auto& [affix, pairs] : matches.series) {
    // Those that have lost their images count too.
    const size_t alike =
        matches.series.size() <= kFewSeries && !affix.empty() ? count_with(affix, group) : pairs.size();
    const std::string words = affix.before + affix.after;
    // A case may have any number of scans for its one mask.
    const bool is_usual = covers_half(alike, images) || (is_volume(*group[0]) && says(words, sense::kMasks));
    const bool is_telling =
        !says(words, sense::kUnknown) || (says(words, sense::kMasks) && matches.series.size() <= kFewSeries);
    if (!is_usual && !is_telling && !covers_half(alike, group.size())) continue;
    // Beside its first mask, a sample may have any number such as 7_mask_2.png.
    const bool is_numbered = naming.kind == Link::Kind::kMasks &&
                             (matches.series.size() > 1 || !says(words, sense::kMasks)) && !words.empty() &&
                             is_digit(words.back());
    candidates_.push_back(
        {.link = {.kind = naming.kind,
                  .of_samples = matches.of_samples,
                  .of_parts = affix,
                  .is_optional = is_numbered,
                  .indices = naming.indices && names_indices(words)},
         .pairs = pairs,
         .is_doubtful = !naming.is_on_both_sides && !(is_usual && says(words, sense::kMasks))});
  }
}

void LinkFinder::propose_partners(const std::vector<Item*>& all, const std::vector<const Folder*>& homes) {
  std::vector<Item*> group = all;
  const Folder& own = items_.folder_of(*group[0]);
  bool has_home = false;
  const Folder* last_resort = nullptr;
  const Folder* named_home = nullptr;
  for (const Folder* home : homes) {
    const Naming naming = home == &own ? Naming{Link::Kind::kMasks} : Naming::of(home->path, own.path);
    if (group.empty() || naming.kind == Link::Kind::kUnknown) continue;
    const Matches matches = series_.match(group, *home);
    // Masks that match no image are no samples either.
    if (naming.is_on_both_sides && naming.kind == Link::Kind::kMasks && !ending_of(*group[0]).empty() &&
        is_named_only_as_a_part(io::name_of(own.path), io::name_of(home->path))) {
      for (const Item* item : group) take(*item);
      if (named_home == nullptr) named_home = home;
    }
    if (matches.count == 0) continue;
    if (has_home ? is_second_home(*home, all, group, matches)
                 : home == &own || naming.is_on_both_sides ||
                       is_worth_a_guess(matches.count, group.size(), home->images)) {
      propose_series(group, *home, matches, naming);
      drop_matched(group, matches);
      has_home = true;
    } else if (last_resort == nullptr) {
      last_resort = home;
    }
  }
  if (has_home) return;
  if (last_resort != nullptr) {
    // Both sides may have lost files, and then only the look of those that match can bear the guess out.
    propose_series(group, *last_resort, series_.match(group, *last_resort),
                   Naming::of(last_resort->path, own.path));
  } else if (named_home != nullptr) {
    // As a part that nothing reads, they are named to the user.
    add({}, {{items_.in(*named_home).data(), group[0]}});
  }
}

bool LinkFinder::is_borne_out(Candidate& candidate, const std::vector<Pair>& voters) {
  Link& link = candidate.link;
  const Item& part = *candidate.pairs[0].part;
  const bool are_pictures =
      std::ranges::any_of(voters, [](const Pair& pair) { return pair.part->has_size(); });
  // Arrays, and the values of a database, may be labels of any kind.
  if (is_numbered_array(part.name) || (part.is_record && ending_of(part).empty() && !are_pictures)) {
    link.kind = Link::Kind::kFiles;
    return !candidate.is_doubtful;
  }
  if (link.kind == Link::Kind::kScaled) return usual_ratio(voters, /*are_masks=*/false).value_or(0) != 0;
  const auto looks_like_a_mask = [](const Pair& pair) {
    return pair.part->has_indices && !pair.sample->has_indices;
  };
  return !candidate.is_doubtful ||
         (covers_half(static_cast<size_t>(std::ranges::count_if(voters, looks_like_a_mask)), voters.size()) &&
          usual_ratio(voters, /*are_masks=*/true).value_or(0) != 0);
}

void LinkFinder::propose_partners_in(const Folder& folder) {
  std::vector<Item*> images;
  for (Item& item : items_.in(folder)) {
    if (item.is_image()) images.push_back(&item);
  }
  if (images.empty() || std::ranges::any_of(images, [&](const Item* item) { return is_taken(*item); }))
    return;
  std::vector<Item*> masks;
  std::ranges::copy_if(images, std::back_inserter(masks),
                       [](const Item* item) { return says(stem_of(*item), sense::kMasks); });
  const size_t known = candidates_.size();
  if (!masks.empty() && masks.size() != images.size()) propose_partners(masks, {&folder});
  if (candidates_.size() != known || !says(folder.path, sense::kMasks | sense::kLow)) return;
  std::vector<const Folder*> homes = series_.homes_for(folder);
  std::erase(homes, &folder);
  propose_partners(images, homes);
}

// In change detection, a mask is of two images, as LEVIR-CD's are of those in A/ and in B/.
void LinkFinder::link_other_dates() {
  std::set<Bytes> with_masks;
  for (const auto& [key, link] : links_) {
    if (link.kind == Link::Kind::kMasks) with_masks.insert(link.homes.begin(), link.homes.end());
  }
  for (const Bytes path : with_masks) {
    const Folder& home = *items_.folder_at(path);
    for (const Folder* other : series_.homes_for(home)) {
      const auto [theirs, ours] = differing_names(path, other->path);
      if (!are_two_dates(io::name_of(theirs), io::name_of(ours)) || with_masks.contains(other->path))
        continue;
      std::vector<Item*> images;
      for (Item& item : items_.in(*other)) {
        if (item.is_image()) images.push_back(&item);
      }
      const Matches matches = series_.match(images, home);
      if (!is_worth_a_guess(matches.count, images.size(), home.images)) continue;
      for (const auto& [affix, pairs] : matches.series)
        add({.kind = Link::Kind::kOtherTake, .of_samples = matches.of_samples, .of_parts = affix}, pairs);
    }
  }
}

void LinkFinder::link_other_modalities() {
  for (const Link& link : links()) {
    for (const Bytes path :
         link.kind == Link::Kind::kMasks && link.is_of_volumes && !link.of_samples.after.empty()
             ? link.homes
             : std::set<Bytes>()) {
      const Folder& home = *items_.folder_at(path);
      std::map<std::string, std::vector<Pair>> by_modality;
      for (Item& item : items_.in(home)) {
        const Bytes stem = stem_of(item);
        const Bytes modality = last_word_of(stem);
        if (!is_volume(item) || is_taken(item) || modality == link.of_samples.after) continue;
        if (Item* first = items_.find_named(
                home, std::string(stem.substr(0, stem.size() - modality.size())) + link.of_samples.after))
          by_modality[std::string(modality)].push_back({first, &item});
      }
      for (const auto& [modality, pairs] : by_modality)
        add({.kind = Link::Kind::kOtherTake,
             .of_samples = link.of_samples,
             .of_parts = {link.of_samples.before, modality}},
            pairs);
    }
  }
}

void LinkFinder::find_partners() {
  const auto has_originals = [](const Folder& folder) {
    return folder.images != 0 && !says(folder.path, sense::kCopies);
  };
  const bool are_all_copies = std::ranges::none_of(items_.folders(), has_originals);
  for (const Folder& folder : items_.folders()) {
    if (are_all_copies || has_originals(folder)) propose_partners_in(folder);
  }
  const size_t voters = candidates_.size() > kManyFolders ? 3 : kVotingPairs;
  std::vector<Item*> wanted;
  for (const Candidate& each : candidates_) {
    if (!each.is_doubtful && each.link.kind == Link::Kind::kMasks && !ending_of(*each.pairs[0].part).empty())
      continue;
    for (const auto& [sample, part] : spread_of(each.pairs, voters))
      wanted.insert(wanted.end(), {sample, part});
  }
  reader_.learn_sizes(std::move(wanted));
  for (Candidate& each : std::exchange(candidates_, {})) {
    if (is_borne_out(each, spread_of(each.pairs, voters))) add(std::move(each.link), each.pairs);
  }
  link_other_dates();
  link_other_modalities();
}

std::vector<Item*> containers_named_as_partners(Items& items) {
  std::map<Bytes, std::array<std::vector<Item*>, 2>> sides_by_parent;
  for (const Folder& folder : items.folders()) {
    Item* container = items.container_at(folder);
    const Bytes name = io::name_of(folder.path);
    if (container == nullptr) continue;
    if (names_samples(name) || says(name, sense::kHigh))
      sides_by_parent[io::folder_of(folder.path)][0].push_back(container);
    if (says(name, sense::kMasks | sense::kLow))
      sides_by_parent[io::folder_of(folder.path)][1].push_back(container);
  }
  std::vector<Item*> containers;
  for (const auto& [parent, sides] : sides_by_parent) {
    if (sides[0].empty() || sides[1].empty()) continue;
    for (const std::vector<Item*>& side : sides)
      containers.insert(containers.end(), side.begin(), side.end());
  }
  return containers;
}

}  // namespace dsverify::infer
