#include "meaning/infer/places.hpp"

#include <algorithm>

#include "core/io/path.hpp"
#include "meaning/infer/classes.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

using namespace model;

namespace {

// The folder and those above it, the innermost first, without the dataset's own.
std::vector<Bytes> lineage_of(Bytes path) {
  std::vector<Bytes> lineage;
  for (; !path.empty(); path = io::folder_of(path)) lineage.push_back(path);
  return lineage;
}

bool is_required(const Link& link) { return link.kind != Link::Kind::kUnknown && !link.is_optional; }

bool was_seen_in(const Link& link, Bytes folder) {
  const auto next = link.homes.lower_bound(std::string(folder) + '/');
  return folder.empty() || link.homes.contains(folder) ||
         (next != link.homes.end() && io::relative_to(folder, *next));
}

bool may_be_group(Bytes folder) {
  const Bytes name = io::name_of(folder);
  return !says(name, sense::kSplit | sense::kImages | sense::kCopies) && purpose_of(name).empty();
}

// These have a folder of another split beside them, so they overrule a name such as training_data above.
std::set<Bytes> folders_that_divide(std::span<const Folder> folders) {
  std::map<Bytes, std::multimap<Bytes, Bytes>> by_parent;
  for (const Folder& folder : folders) {
    if (const Bytes split = purpose_of(io::name_of(folder.path)); !split.empty())
      by_parent[io::folder_of(folder.path)].emplace(split, folder.path);
  }
  std::set<Bytes> dividing;
  for (const auto& [parent, splits] : by_parent) {
    if (splits.begin()->first == splits.rbegin()->first) continue;
    for (const auto& [split, path] : splits) {
      if (split_of(parent).empty() || says_only(io::name_of(path), sense::kSplit)) dividing.insert(path);
    }
  }
  return dividing;
}

}  // namespace

std::string Place::pattern_for(Bytes path, Bytes wildcard) const {
  if (wildcard.empty()) return Pattern::escape(path);
  // The member is either at the start of both, or in the end that they share.
  const bool is_at_start = path == member || io::relative_to(member, path);
  const Bytes own = path.substr(0, is_at_start ? member.size() : path.size() - (root.size() - member.size()));
  return io::join(Pattern::escape(io::folder_of(own)), wildcard) + Pattern::escape(path.substr(own.size()));
}

Places::Places(Items& items, const LinkFinder& finder, const std::vector<Link>& links)
    : items_(items), finder_(finder), dividing_(folders_that_divide(items.folders())) {
  std::set<Bytes> without_classes;
  for (const Link& link : links) {
    by_sample_root_.emplace(link.sample_root, &link);
    has_required_parts_ = has_required_parts_ || is_required(link);
    const Bytes common = common_folder(link.sample_root, link.part_root);
    const bool is_group = !common.empty() && may_be_group(common);
    if (is_group) parents_of_groups_.insert(io::folder_of(common));
    if (link.kind == Link::Kind::kUnknown || (link.sample_root == link.part_root && !link.is_of_one_case))
      continue;
    if (common != link.part_root) partner_roots_.insert(link.part_root);
    without_classes.insert(is_group ? io::folder_of(common) : link.sample_root);
  }
  classes_ = class_folders(items, [&](const Folder& folder) {
    return !holds_partners(folder.path) && !without_classes.contains("") &&
           std::ranges::none_of(lineage_of(folder.path),
                                [&](Bytes above) { return without_classes.contains(above); }) &&
           std::ranges::any_of(items.in(folder),
                               [&](const Item& item) { return item.is_image() && !finder.is_taken(item); });
  });
}

// The outermost folder that divides decides. Without one, a usual name counts for more than one such as dev.
Bytes Places::split_at(Bytes path) const {
  Bytes best;
  int best_rank = 0;
  for (const Bytes above : lineage_of(path)) {
    const Bytes split = classes_.contains(above) ? "" : purpose_of(io::name_of(above));
    const int rank = dividing_.contains(above) ? 2 : split_of(io::name_of(above)).empty() ? 0 : 1;
    if (!split.empty() && rank >= best_rank) std::tie(best, best_rank) = std::pair(split, rank);
  }
  return best;
}

bool Places::holds_partners(Bytes path) const {
  return std::ranges::any_of(lineage_of(path), [&](Bytes above) { return partner_roots_.contains(above); });
}

std::vector<const Link*> Places::links_for(Bytes path) const {
  std::vector<const Link*> links;
  for (Bytes above = path;; above = io::folder_of(above)) {
    for (auto [each, end] = by_sample_root_.equal_range(above); each != end; ++each) {
      if (above == path || each->second->spans) links.push_back(each->second);
    }
    if (above.empty()) return links;
  }
}

// The outermost class, or else the innermost group. It has to be a name that the parts have in their paths
// too.
void Places::choose_member(Bytes path, Place& place) const {
  for (const Bytes above : lineage_of(path)) {
    const auto is_in_its_parts = [&](const Link* link) {
      return above.size() > link->sample_root.size() ||
             above.size() <= common_folder(link->sample_root, link->part_root).size();
    };
    const bool is_class = classes_.contains(above);
    const bool is_group =
        place.member.empty() && parents_of_groups_.contains(io::folder_of(above)) && may_be_group(above);
    if ((is_class || is_group) && std::ranges::all_of(place.links, is_in_its_parts)) {
      place.member = above;
      place.is_class = is_class;
    }
  }
}

std::optional<Place> Places::of(const Folder& folder) const {
  const auto is_sample = [&](const Item& item) { return item.is_image() && !finder_.is_taken(item); };
  if (folder.images == 0 || holds_partners(folder.path) || std::ranges::none_of(items_.in(folder), is_sample))
    return std::nullopt;
  Place place{.split = split_at(folder.path), .links = links_for(folder.path)};
  choose_member(folder.path, place);
  // A split has its parts or lacks them as a whole, and so has a folder of backgrounds or of previews.
  Bytes whole;
  for (const Bytes above : lineage_of(folder.path)) {
    const bool is_split = !classes_.contains(above) && !purpose_of(io::name_of(above)).empty();
    const bool is_apart =
        has_required_parts_ && says_only(io::name_of(above), sense::kBackground | sense::kCopies);
    if (whole.empty() && (is_apart || is_split)) whole = above;
    if (is_apart && place.links.empty() && above == place.member) place = {.split = place.split};
  }
  if (place.links.empty() && !place.is_class) {
    place.root = folder.path;
    return place;
  }
  place.root = std::max({whole, place.member, place.links.empty() ? "" : place.links[0]->sample_root},
                        [](Bytes a, Bytes b) { return a.size() < b.size(); });
  std::erase_if(place.links, [&](const Link* link) {
    return !was_seen_in(*link, is_required(*link) ? whole : place.root);
  });
  return place;
}

}  // namespace dsverify::infer
