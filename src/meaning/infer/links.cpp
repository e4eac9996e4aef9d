#include "meaning/infer/links.hpp"

#include <algorithm>

#include "core/io/path.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

using namespace model;

namespace {

// The two folders without the names that they end in alike.
std::pair<Bytes, Bytes> without_common_tail(Bytes one, Bytes other) {
  while (!one.empty() && !other.empty() && one != other && io::name_of(one) == io::name_of(other)) {
    one = io::folder_of(one);
    other = io::folder_of(other);
  }
  return {one, other};
}

}  // namespace

Bytes common_folder(Bytes one, Bytes other) {
  while (!one.empty() && one != other && !io::relative_to(one, other)) one = io::folder_of(one);
  return one;
}

std::pair<Bytes, Bytes> differing_names(Bytes home, Bytes own) {
  const auto [one, other] = without_common_tail(home, own);
  const size_t common = common_folder(one, other).size();
  return {one.substr(common), other.substr(common)};
}

void LinkFinder::drop_matched(std::vector<Item*>& group, const Matches& matches) {
  std::vector<const Item*> matched;
  for (const auto& [affix, pairs] : matches.series) {
    if (pairs.size() == group.size()) return group.clear();
    for (const Pair& pair : pairs) matched.push_back(pair.part);
  }
  std::ranges::sort(matched);
  std::erase_if(group, [&](const Item* item) { return std::ranges::binary_search(matched, item); });
}

// One folder of parts may serve several folders of images. But a twin of the first home, which has the names
// that were matched there too, would only hide that home's losses.
bool LinkFinder::is_second_home(const Folder& home, const std::vector<Item*>& all,
                                const std::vector<Item*>& rest, const Matches& of_rest) {
  return is_worth_a_guess(of_rest.count, rest.size(), home.images) &&
         !covers_half(series_.match(all, home).count - of_rest.count, all.size() - rest.size());
}

void LinkFinder::add(Link link, const std::vector<Pair>& pairs) {
  const Bytes home = items_.folder_of(*pairs[0].sample).path;
  link.sample_root = home;
  link.is_of_volumes = is_volume(*pairs[0].sample);
  link.is_of_one_case =
      link.is_of_volumes && (pairs.size() == 1 || (says(io::name_of(home), sense::kNumber) &&
                                                   pairs[0].sample->name.starts_with(io::name_of(home))));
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
  part_roots_.insert(link.part_root);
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

}  // namespace dsverify::infer
