#include "meaning/infer/links.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

using namespace model;

namespace {

// With more folders than this, fewer files of each are read.
constexpr size_t kManyFolders = 256;
// With more endings than this in one folder, they are parts of the ids.
constexpr size_t kFewSeries = 16;

// The two folders without the names that they end in alike.
std::pair<Bytes, Bytes> without_common_tail(Bytes one, Bytes other) {
  while (!one.empty() && !other.empty() && one != other && io::name_of(one) == io::name_of(other)) {
    one = io::folder_of(one);
    other = io::folder_of(other);
  }
  return {one, other};
}

// The names in which they differ.
std::pair<Bytes, Bytes> differing_names(Bytes home, Bytes own) {
  const auto [one, other] = without_common_tail(home, own);
  const size_t common = common_folder(one, other).size();
  return {one.substr(common), other.substr(common)};
}

bool names_samples(Bytes name) {
  return !says(name, sense::kMasks | sense::kLow) &&
         (says(name, sense::kImages) || says_only(name, sense::kSplit));
}

bool covers_half(size_t matched, size_t all) { return 2 * matched >= all; }

// It has more letters than digits, as no file of boxes has.
bool is_prose(Bytes text) {
  const auto digits = std::ranges::count_if(text, is_digit);
  const auto letters =
      std::ranges::count_if(text, [](char c) { return static_cast<unsigned char>(c) >= 'A'; });
  return letters >= digits && text.find('\0') == Bytes::npos;
}

void drop_matched(std::vector<Item*>& group, const Matches& matches) {
  std::vector<const Item*> matched;
  for (const auto& [affix, pairs] : matches.series) {
    if (pairs.size() == group.size()) return group.clear();
    for (const Pair& pair : pairs) matched.push_back(pair.part);
  }
  std::ranges::sort(matched);
  std::erase_if(group, [&](const Item* item) { return std::ranges::binary_search(matched, item); });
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
    if (says(ours, sense::kLow) && says(theirs, sense::kHigh)) return {Link::Kind::kScaled, true};
    if (says(theirs, sense::kMasks | sense::kLow) || !says(ours, sense::kMasks)) return {};
    // Below a folder of images, label_0 and label_1 are classes.
    return {Link::Kind::kMasks, theirs.empty() ? !says(ours, sense::kNumber) : names_samples(theirs),
            names_indices(ours)};
  }

  Link::Kind kind = Link::Kind::kUnknown;
  bool is_on_both_sides = false;
  bool indices = true;
};

Bytes common_folder(Bytes one, Bytes other) {
  while (!one.empty() && one != other && !io::relative_to(one, other)) one = io::folder_of(one);
  return one;
}

void Votes::add(const Votes& more) {
  fits.resize(std::max(fits.size(), more.fits.size()));
  for (size_t i = 0; i < more.fits.size(); ++i)
    std::ranges::transform(fits[i], more.fits[i], fits[i].begin(), std::plus());
  texts += more.texts;
  captions += more.captions;
  are_where_labels_lie = are_where_labels_lie || more.are_where_labels_lie;
}

const Convention* Votes::winner(Conventions conventions) const {
  for (size_t i = 0; i < fits.size(); ++i) {
    const auto [foreign, blank, shaped, sound] = fits[i];
    // One caption in many may be five numbers, and a failed copy may have left little of most labels.
    const bool some_are_sound = sound != 0 && 10 * (sound + shaped) > foreign;
    if (some_are_sound || (are_where_labels_lie && (shaped > foreign || (blank != 0 && foreign == 0))))
      return conventions[i];
  }
  return nullptr;
}

void LinkFinder::add(Link link, const std::vector<Pair>& pairs) {
  const Bytes home = items_.folder_of(*pairs[0].sample).path;
  link.sample_root = home;
  link.part_root = items_.folder_of(*pairs[0].part).path;
  // An id spans folders only where nothing comes before it in a name.
  if (link.of_samples.before.empty() && link.of_parts.before.empty()) {
    std::tie(link.sample_root, link.part_root) = without_common_tail(home, link.part_root);
    link.spans = link.sample_root != home ||
                 (home != link.part_root && says(io::name_of(home), sense::kImages | sense::kHigh));
  }
  const Bytes own_ending = link.kind == Link::Kind::kUnknown ? ending_of(*pairs[0].part) : "";
  const auto [known, is_new] =
      links_.try_emplace({link.sample_root, link.part_root, link.of_parts, own_ending}, link);
  Link& merged = known->second;
  if (!is_new) merged.votes.add(link.votes);
  merged.spans = merged.spans || link.spans;
  merged.homes.insert(home);
  for (const Pair& pair : pairs) {
    take(*pair.part);
    merged.endings.insert(ending_of(*pair.part));
  }
}

std::vector<Link> LinkFinder::links() const {
  std::vector<Link> all;
  all.reserve(links_.size());
  for (const auto& [key, link] : links_) all.push_back(link);
  return all;
}

Votes LinkFinder::poll(const std::vector<Pair>& pairs, size_t voters) {
  const Conventions conventions = documents_.conventions();
  const std::string extension = io::extension_of(pairs[0].part->name);
  const auto takes_it = [&](const Convention* each) {
    return each->read_labels != nullptr && each->labels_extension == extension;
  };
  const bool is_beside = pairs[0].sample->folder == pairs[0].part->folder;
  const bool may_be_captions = is_beside && is_form_of_captions(pairs[0].part->name);
  const auto [theirs, ours] =
      differing_names(items_.folder_of(*pairs[0].sample).path, items_.folder_of(*pairs[0].part).path);
  Votes votes{
      .fits = std::vector<std::array<size_t, 4>>(conventions.size()),
      .are_where_labels_lie = is_beside ? !may_be_captions : says_only(ours, sense::kLabels | sense::kMasks)};
  if (!may_be_captions && std::ranges::none_of(conventions, takes_it)) return votes;
  for (const Pair& pair : spread_of(pairs, voters)) {
    const std::string content = reader_.start_of(*pair.part, kLargestLabels);
    ++votes.texts;
    votes.captions += may_be_captions && is_prose(content) ? 1U : 0U;
    for (size_t i = 0; i < conventions.size(); ++i) {
      if (takes_it(conventions[i]))
        ++votes.fits[i].at(static_cast<size_t>(conventions[i]->read_labels(content, {}).fit));
    }
  }
  return votes;
}

// Files in a known convention are believed on one match. Others have to be there for half of the images.
bool LinkFinder::link_series(const std::vector<Pair>& pairs, Link link, size_t group_size, size_t voters) {
  const size_t images = items_.folder_of(*pairs[0].sample).images;
  const bool is_usual =
      covers_half(pairs.size(), images) && (pairs.size() > 1 || images == 1 || group_size == 1);
  if ((!is_usual && !link.of_parts.empty() && !covers_half(pairs.size(), group_size)) ||
      documents_.read(*pairs[0].part) != nullptr)
    return false;
  link.votes = poll(pairs, voters);
  const bool is_known =
      link.votes.winner(documents_.conventions()) != nullptr || 2 * link.votes.captions > link.votes.texts;
  if (is_known || is_usual) add(std::move(link), pairs);
  return is_known || is_usual;
}

void LinkFinder::link_labels(std::vector<Item*> group, size_t voters) {
  const Folder& own = items_.folder_of(*group[0]);
  bool has_home = false;
  for (const Folder* home : series_.homes_for(own)) {
    if (group.empty()) break;
    const bool has_its_own = home != &own && items_.find(*home, group[0]->name) != nullptr;
    if (has_its_own || says(differing_names(home->path, own.path).first, sense::kMasks)) continue;
    const Matches matches = series_.match(group, *home);
    if (has_home && !is_worth_a_guess(matches.count, group.size(), home->images)) continue;
    bool is_linked = false;
    for (const auto& [affix, pairs] : matches.series)
      is_linked =
          link_series(pairs, {.of_samples = matches.of_samples, .of_parts = affix}, group.size(), voters) ||
          is_linked;
    if (is_linked) drop_matched(group, matches);
    has_home = has_home || is_linked;
  }
}

void LinkFinder::find_labels() {
  std::vector<std::vector<Item*>> groups;
  for (const Folder& folder : items_.folders()) {
    std::map<Bytes, std::vector<Item*>> by_ending;
    for (Item& item : items_.in(folder)) {
      if (item.kind == Item::Kind::kData && !item.is_other) by_ending[ending_of(item)].push_back(&item);
    }
    for (auto& [ending, group] : by_ending) groups.push_back(std::move(group));
  }
  const size_t voters = groups.size() > kManyFolders ? 3 : 16;
  for (std::vector<Item*>& group : groups) link_labels(std::move(group), voters);
}

// `group` are the images that may be partners, and `matches` those of them that are named after the home's.
void LinkFinder::propose_series(const std::vector<Item*>& group, const Folder& home, const Matches& matches,
                                const Naming& naming) {
  const size_t images = home.images - (&home == &items_.folder_of(*group[0]) ? group.size() : 0);
  for (const auto& [affix, pairs] : matches.series) {
    // Those that have lost their images count too.
    const size_t alike =
        matches.series.size() <= kFewSeries && !affix.empty() ? count_with(affix, group) : pairs.size();
    const std::string words = affix.before + affix.after;
    const bool is_usual = covers_half(alike, images);
    if (!is_usual && says(words, sense::kUnknown) && !covers_half(alike, group.size())) continue;
    // A sample may have any number of masks such as 7_mask_2.png.
    const bool is_numbered = naming.kind == Link::Kind::kMasks && !words.empty() && is_digit(words.back());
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

void LinkFinder::propose_partners(std::vector<Item*> group, const std::vector<const Folder*>& homes) {
  const Folder& own = items_.folder_of(*group[0]);
  bool has_home = false;
  const Folder* last_resort = nullptr;
  for (const Folder* home : homes) {
    const Naming naming = home == &own ? Naming{Link::Kind::kMasks} : Naming::of(home->path, own.path);
    if (group.empty() || naming.kind == Link::Kind::kUnknown) continue;
    const Matches matches = series_.match(group, *home);
    // Masks that match no image are no samples either.
    if (naming.is_on_both_sides && naming.kind == Link::Kind::kMasks && !ending_of(*group[0]).empty() &&
        says_only(io::name_of(own.path), sense::kOtherSide | sense::kNoIndices)) {
      for (const Item* item : group) take(*item);
    }
    if (matches.count == 0) continue;
    if (home == &own || (naming.is_on_both_sides && !has_home) ||
        is_worth_a_guess(matches.count, group.size(), home->images)) {
      propose_series(group, *home, matches, naming);
      drop_matched(group, matches);
      has_home = true;
    } else if (last_resort == nullptr) {
      last_resort = home;
    }
  }
  // Both sides may have lost files, and then only the look of those that match can bear the guess out.
  if (!has_home && last_resort != nullptr)
    propose_series(group, *last_resort, series_.match(group, *last_resort),
                   Naming::of(last_resort->path, own.path));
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

void LinkFinder::find_partners() {
  for (const Folder& folder : items_.folders()) {
    std::vector<Item*> images;
    for (Item& item : items_.in(folder)) {
      if (item.is_image()) images.push_back(&item);
    }
    if (images.empty() || std::ranges::any_of(images, [&](const Item* item) { return is_taken(*item); }))
      continue;
    std::vector<Item*> masks;
    std::ranges::copy_if(images, std::back_inserter(masks),
                         [](const Item* item) { return says(stem_of(*item), sense::kMasks); });
    const size_t known = candidates_.size();
    if (!masks.empty() && masks.size() != images.size()) propose_partners(masks, {&folder});
    if (candidates_.size() != known || !says(folder.path, sense::kMasks | sense::kLow)) continue;
    std::vector<const Folder*> homes = series_.homes_for(folder);
    std::erase(homes, &folder);
    propose_partners(images, homes);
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
