#include "meaning/infer/series.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "formats/container/formats.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

using namespace model;

namespace {

// Among more folders than this, `image` and `label` are two classes.
constexpr size_t kMostSiblings = 12;
constexpr int kMostFoldersUp = 8;
constexpr size_t kItemsProbed = 32;

bool is_separator(char c) { return c == '_' || c == '-' || c == '.' || c == ' '; }

// After a separator, or where digits follow letters.
bool starts_word(Bytes stem, size_t at) {
  return is_separator(stem[at - 1]) || (is_digit(stem[at]) && !is_digit(stem[at - 1]));
}

// Before a separator, or where letters follow digits, as in 0001x4.
bool ends_word(Bytes stem, size_t at) {
  return is_separator(stem[at]) || (is_digit(stem[at - 1]) && !is_digit(stem[at]));
}

// Its first word and its last, unless they have a digit and so may be the id.
Affix outer_words_of(Bytes stem) {
  Affix affix;
  for (size_t at = 1; at < stem.size() && affix.before.empty() && !is_digit(stem[at - 1]); ++at) {
    if (starts_word(stem, at)) affix.before = stem.substr(0, at);
  }
  const size_t last = stem.find_last_of("_-. ");
  if (last != Bytes::npos && last > affix.before.size() && last + 1 < stem.size() &&
      !is_digit(stem[last + 1]))
    affix.after = stem.substr(last);
  return affix;
}

}  // namespace

Bytes ending_of(const Item& item) {
  if (item.is_record && item.kind == Item::Kind::kImage && !container::is_named_as_sample(item.name))
    return "";
  return item.name.substr(without_ending(item.name).size());
}

bool is_volume(const Item& item) { return item.is_image() && container::is_named_as_volume(item.name); }

Bytes last_word_of(Bytes stem) { return stem.substr(std::min(stem.find_last_of("_-"), stem.size())); }

std::vector<Bytes> ids_in(Bytes stem) {
  constexpr size_t kMostStarts = 3;
  constexpr size_t kMostEnds = 5;
  std::vector<Bytes> ids;
  for (size_t begin = 0, starts = 0; begin < stem.size() && starts < kMostStarts; ++begin) {
    if (begin != 0 && !starts_word(stem, begin)) continue;
    ++starts;
    for (size_t end = stem.size(), ends = 0; end > begin && ends < kMostEnds; --end) {
      if (end != stem.size() && !ends_word(stem, end)) continue;
      ++ends;
      ids.push_back(stem.substr(begin, end - begin));
    }
  }
  return ids;
}

const SeriesFinder::Siblings& SeriesFinder::children_of(const Folder& folder) {
  const auto [known, is_new] = children_.try_emplace(&folder);
  for (const Folder* child : is_new ? items_.children(folder) : std::vector<const Folder*>()) {
    if (items_.has_images_in_subtree(*child))
      known->second.emplace(without_role(io::name_of(child->path)), child);
  }
  return known->second;
}

// Those that are named as `like` is come first, then those of images, and then those for training.
std::vector<const Folder*> SeriesFinder::likely_children(const Folder& parent, Bytes like) {
  const Siblings& all = children_of(parent);
  const std::string own = without_role(like);
  const bool are_many = all.size() > kMostSiblings;
  auto [each, end] = are_many ? all.equal_range(own) : std::pair(all.begin(), all.end());
  std::multimap<std::tuple<bool, bool, bool>, const Folder*> ranked;
  for (; each != end && ranked.size() < kMostSiblings && !(are_many && own.empty()); ++each) {
    const Senses senses = senses_of(io::name_of(each->second->path));
    if ((senses & sense::kCopies) == 0)
      ranked.emplace(
          std::tuple(each->first != own, (senses & sense::kImages) == 0, (senses & sense::kTrain) == 0),
          each->second);
  }
  std::vector<const Folder*> folders;
  for (const auto& [rank, folder] : ranked) folders.push_back(folder);
  return folders;
}

// The likely folders beside this one, and last the one above.
std::vector<const Folder*> SeriesFinder::neighbours_of(Bytes top) {
  const Folder& parent = *items_.folder_at(io::folder_of(top));
  std::vector<const Folder*> siblings = likely_children(parent, io::name_of(top));
  std::erase(siblings, items_.folder_at(top));
  // An archive often holds one folder, which has its name.
  for (size_t i = 0, count = siblings.size(); i < count; ++i) {
    if (items_.container_at(*siblings[i]) == nullptr) continue;
    const std::vector<const Folder*> inside = likely_children(*siblings[i], io::name_of(top));
    if (inside.size() == 1) siblings.push_back(inside[0]);
  }
  siblings.push_back(&parent);
  return siblings;
}

std::vector<const Folder*> SeriesFinder::homes_for(const Folder& own) {
  std::vector<const Folder*> homes;
  const auto add = [&](const Folder* folder) {
    if (folder != nullptr && folder->images != 0 && std::ranges::count(homes, folder) == 0 &&
        !are_of_two_splits(own.path, folder->path))
      homes.push_back(folder);
  };
  add(&own);
  Bytes top = own.path;
  for (int up = 0; up < kMostFoldersUp && !top.empty(); ++up, top = io::folder_of(top)) {
    const Folder& parent = *items_.folder_at(io::folder_of(top));
    for (const Folder* sibling : neighbours_of(top)) {
      // The two may end in the same folders, and ours may have more before those, such as X4/ or trimaps/.
      for (Bytes tail = io::relative_to(top, own.path).value_or(""); !tail.empty();
           tail.remove_prefix(std::min(tail.find('/'), tail.size() - 1) + 1))
        add(items_.folder_at(io::join(sibling->path, tail)));
      add(sibling);
      if (sibling == &parent || (up != 0 && !says(io::name_of(sibling->path), sense::kImages))) continue;
      for (const Folder* child : likely_children(*sibling, io::name_of(own.path))) {
        if (up == 0 || without_role(io::name_of(child->path)) == without_role(io::name_of(own.path)))
          add(child);
      }
    }
  }
  return homes;
}

// What the stems of all its images have, but for those of masks.
const Affix& SeriesFinder::affix_of_images(const Folder& home) {
  const auto [known, is_new] = affixes_.try_emplace(&home);
  std::optional<Affix> common;
  for (const Item& item : is_new ? items_.in(home) : std::span<Item>()) {
    if (common && common->empty()) break;
    const Affix own = item.is_image() ? outer_words_of(stem_of(item)) : Affix();
    if (!item.is_image() || own == common || says(item.name, sense::kMasks)) continue;
    if (!common) common = own;
    if (common->before != own.before) common->before.clear();
    if (common->after != own.after) common->after.clear();
  }
  if (common) known->second = *common;
  // A case may have several scans, and then the first modality stands for it.
  const std::span<Item> own = is_new ? items_.in(home) : std::span<Item>();
  const auto scan = std::ranges::find_if(
      own, [](const Item& item) { return item.is_image() && !says(item.name, sense::kMasks); });
  if (scan != own.end() && is_volume(*scan) && known->second.after.empty())
    known->second.after = last_word_of(stem_of(*scan));
  return known->second;
}

std::optional<std::pair<Bytes, Item*>> SeriesFinder::find_image(const Item& item, const Folder& home,
                                                                const Affix& affix) {
  const auto image_with = [&](Bytes id) {
    Item* image = affix.empty()
                      ? items_.find_named(home, id)
                      : items_.find_named(home, std::string(affix.before).append(id).append(affix.after));
    // In one folder, an image is no partner of itself, and a mask is none of another mask.
    const bool are_two_of_a_kind = image != nullptr && item.is_image() && image->folder == item.folder &&
                                   says(image->name, sense::kMasks);
    // 3.jpg.json is named after 3, as 3.json is.
    return image != nullptr && image->is_image() && !are_two_of_a_kind && !container::is_named_as_sample(id)
               ? image
               : nullptr;
  };
  if (Item* image = image_with(stem_of(item))) return std::pair(stem_of(item), image);
  for (const Bytes id : ids_in(stem_of(item))) {
    if (Item* image = image_with(id)) return std::pair(id, image);
  }
  return std::nullopt;
}

// Either side may have lost nearly all of its files, so a few of each are looked for in the other.
bool SeriesFinder::is_worth_matching(const std::vector<Item*>& group, const Folder& home,
                                     const Affix& affix) {
  const auto has_image = [&](const Item* item) { return find_image(*item, home, affix).has_value(); };
  if (std::ranges::any_of(spread_of(group, kItemsProbed), has_image)) return true;
  const std::span<Item> images = items_.in(home);
  for (size_t i = 0; group.size() > kItemsProbed && i < images.size();
       i += divide_up(images.size(), kItemsProbed)) {
    const Bytes stem = stem_of(images[i]);
    const Bytes id = stem.substr(0, stem.size() - std::min(stem.size(), affix.after.size()));
    const auto next =
        std::ranges::partition_point(group, [&](const Item* item) { return item->name.compare(id) < 0; });
    if (next != group.end() && has_image(*next)) return true;
  }
  return false;
}

Matches SeriesFinder::match(const std::vector<Item*>& group, const Folder& home) {
  Matches matches;
  if (!is_worth_matching(group, home, {})) {
    const Affix& common = affix_of_images(home);
    const std::array<Affix, 3> affixes = {Affix{"", common.after}, Affix{common.before, ""}, common};
    const auto* affix = std::ranges::find_if(
        affixes, [&](const Affix& each) { return !each.empty() && is_worth_matching(group, home, each); });
    if (affix == affixes.end()) return matches;
    matches.of_samples = *affix;
  }
  for (Item* item : group) {
    const auto found = find_image(*item, home, matches.of_samples);
    if (!found) continue;
    const auto& [id, image] = *found;
    const Bytes stem = stem_of(*item);
    const auto begin = static_cast<size_t>(id.data() - stem.data());
    matches.series[{std::string(stem.substr(0, begin)), std::string(stem.substr(begin + id.size()))}]
        .push_back({image, item});
    ++matches.count;
  }
  return matches;
}

}  // namespace dsverify::infer
