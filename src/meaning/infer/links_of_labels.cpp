// The methods of LinkFinder that find the files of labels which are named after images.
#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "meaning/infer/links.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

using namespace model;

namespace {

// It has more letters than digits, as no file of boxes has.
bool is_prose(Bytes text) {
  const auto digits = std::ranges::count_if(text, is_digit);
  const auto letters =
      std::ranges::count_if(text, [](char c) { return static_cast<unsigned char>(c) >= 'A'; });
  return letters >= digits && text.find('\0') == Bytes::npos;
}

}  // namespace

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

// As Create ML's are, which name their images themselves. One damaged file does not decide it.
bool LinkFinder::are_documents(const std::vector<Pair>& pairs) {
  const std::vector<Pair> voters = spread_of(pairs, 3);
  const auto is_document = [&](const Pair& pair) { return documents_.read(*pair.part) != nullptr; };
  return covers_half(static_cast<size_t>(std::ranges::count_if(voters, is_document)), voters.size());
}

// Files in a known convention are believed on one match. Others have to be there for half of the images.
bool LinkFinder::link_series(const std::vector<Pair>& pairs, Link link, size_t group_size, size_t voters) {
  const size_t images = items_.folder_of(*pairs[0].sample).images;
  const bool is_usual =
      covers_half(pairs.size(), images) && (pairs.size() > 1 || images == 1 || group_size == 1);
  if ((!is_usual && !link.of_parts.empty() && !covers_half(pairs.size(), group_size)) || are_documents(pairs))
    return false;
  link.votes = poll(pairs, voters);
  const bool is_known =
      link.votes.winner(documents_.conventions()) != nullptr || 2 * link.votes.captions > link.votes.texts;
  if (is_known || is_usual) add(std::move(link), pairs);
  return is_known || is_usual;
}

void LinkFinder::link_labels(const std::vector<Item*>& all, size_t voters) {
  std::vector<Item*> group = all;
  const Folder& own = items_.folder_of(*group[0]);
  bool has_home = false;
  for (const Folder* home : series_.homes_for(own)) {
    if (group.empty()) break;
    const bool has_its_own = home != &own && items_.find(*home, group[0]->name) != nullptr;
    if (has_its_own || says(differing_names(home->path, own.path).first, sense::kMasks)) continue;
    const Matches matches = series_.match(group, *home);
    if (has_home && !is_second_home(*home, all, group, matches)) continue;
    bool is_linked = false;
    for (const auto& [affix, pairs] : matches.series)
      is_linked =
          link_series(pairs, {.of_samples = matches.of_samples, .of_parts = affix}, group.size(), voters) ||
          is_linked;
    if (is_linked) drop_matched(group, matches);
    has_home = has_home || is_linked;
  }
}

// Labels that have all lost their images are still labels, if a folder of images lies where theirs would.
void LinkFinder::link_orphans(const std::vector<Item*>& group, size_t voters) {
  const Folder& own = items_.folder_of(*group[0]);
  for (Bytes above = own.path; !above.empty(); above = io::folder_of(above)) {
    if (part_roots_.contains(above)) return;
  }
  if (!says(own.path, sense::kLabels) ||
      std::ranges::any_of(group, [&](const Item* item) { return is_taken(*item); }))
    return;
  for (const Folder* home : series_.homes_for(own)) {
    if (home == &own || !says(io::name_of(home->path), sense::kImages)) continue;
    // Only the folder of a pair's sample counts from here on.
    std::vector<Pair> pairs;
    pairs.reserve(group.size());
    for (Item* item : group) pairs.push_back({items_.in(*home).data(), item});
    Link link{.votes = poll(pairs, voters)};
    link.votes.are_where_labels_lie = false;
    if (link.votes.winner(documents_.conventions()) != nullptr) add(std::move(link), pairs);
    return;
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
  for (const std::vector<Item*>& group : groups) link_labels(group, voters);
  for (const std::vector<Item*>& group : groups) link_orphans(group, voters);
}

}  // namespace dsverify::infer
