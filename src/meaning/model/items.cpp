#include "meaning/model/items.hpp"

#include <algorithm>
#include <map>

#include "core/io/path.hpp"
#include "formats/container/formats.hpp"

namespace dsverify::model {
namespace {

// With '/' before every other character, the folders below one come right after it.
bool folder_precedes(const Folder& a, const Folder& b) {
  const auto rank = [](char c) { return c == '/' ? -1 : static_cast<unsigned char>(c); };
  return std::lexicographical_compare(a.path.begin(), a.path.end(), b.path.begin(), b.path.end(),
                                      [&](char x, char y) { return rank(x) < rank(y); });
}

uint32_t hash_of_stem(Bytes name) {
  return static_cast<uint32_t>(std::hash<std::string>()(ascii_lower(image_stem(name))));
}

constexpr uint32_t kFreeSlot = UINT32_MAX;

}  // namespace

std::optional<Size> Size::of(std::optional<double> width, std::optional<double> height) {
  const auto is_side = [](double side) { return side >= 0 && side <= UINT32_MAX; };
  if (!width || !height || !is_side(*width) || !is_side(*height)) return std::nullopt;
  return Size{static_cast<uint32_t>(*width), static_cast<uint32_t>(*height)};
}

Bytes image_stem(Bytes name) {
  return sample::has_image_extension(name)
             ? name.substr(0, name.rfind('.'))
             : name.substr(0, name.size() - container::sample_ending_of(name).size());
}

Bytes without_ending(Bytes name) {
  const Bytes stem = image_stem(name);
  return stem != name ? stem : io::without_extension(name);
}

std::string ItemReader::start_of(const Item& item, uint64_t size) {
  std::string start;
  read(item, [&](const io::Source& source) { start = source.read(0, size).bytes(); });
  return start;
}

uint32_t Items::add_folder(Bytes path) {
  if (const auto known = folder_numbers_.find(path); known != folder_numbers_.end()) return known->second;
  const auto number = static_cast<uint32_t>(folders_.size());
  for (path = names_.keep(path); folder_numbers_.emplace(path, folders_.size()).second;
       path = io::folder_of(path))
    folders_.push_back({path});
  return number;
}

void Items::sort_folders() {
  std::sort(folders_.begin(), folders_.end(), folder_precedes);
  std::vector<uint32_t> new_numbers(folders_.size());
  for (uint32_t i = 0; i < folders_.size(); ++i) {
    new_numbers[std::exchange(folder_numbers_[folders_[i].path], i)] = i;
    folders_[i].end_of_subtree = i + 1;
  }
  for (Item& item : items_) item.folder = new_numbers[item.folder];
  for (size_t i = folders_.size(); i-- > 1;) {
    uint32_t& end = folders_[folder_numbers_[io::folder_of(folders_[i].path)]].end_of_subtree;
    end = std::max(end, folders_[i].end_of_subtree);
  }
}

// Files and records arrive nearly in order, so this sorts only what has to be.
void Items::sort() {
  sort_folders();
  const auto by_folder = [](const Item& a, const Item& b) { return a.folder < b.folder; };
  const auto by_name = [](const Item& a, const Item& b) { return a.name.compare(b.name) < 0; };
  if (!std::is_sorted(items_.begin(), items_.end(), by_folder))
    std::stable_sort(items_.begin(), items_.end(), by_folder);
  uint32_t place = 0;
  for (Folder& folder : folders_) {
    folder.first_item = place;
    while (place < items_.size() && &folder_of(items_[place]) == &folder) ++place;
    folder.end_of_items = place;
    const std::span<Item> own = in(folder);
    if (!std::is_sorted(own.begin(), own.end(), by_name)) std::stable_sort(own.begin(), own.end(), by_name);
  }
  count_images();
  index_names();
  stems_.clear();
  by_stem_.clear();
  folders_by_name_.clear();
}

size_t Items::first_slot(size_t folder, Bytes name) const {
  return (std::hash<Bytes>()(name) + 0x9E3779B9 * folder) % slots_.size();
}

void Items::index_names() {
  slots_.assign(2 * items_.size() + 1, kFreeSlot);
  for (const Item& item : items_) {
    size_t slot = first_slot(item.folder, item.name);
    while (slots_[slot] != kFreeSlot) slot = (slot + 1) % slots_.size();
    slots_[slot] = static_cast<uint32_t>(place_of(item));
  }
}

void Items::count_images() {
  for (Folder& folder : folders_) folder.images = 0;
  for (const Item& item : items_) folders_[item.folder].images += item.is_image() ? 1U : 0U;
}

void Items::set_aside(std::span<const Pattern> other) {
  for (Item& item : items_) item.is_other = false;
  for (const Pattern& pattern : other) {
    for_each_match(pattern, [](Item& item, Pattern::Match) { item.is_other = true; });
    const Folder* folder = pattern.is_plain() ? folder_at(pattern.start()) : nullptr;
    for (Item& item : folder != nullptr ? below(*folder) : std::span<Item>()) item.is_other = true;
  }
  count_images();
}

std::span<Item> Items::in(const Folder& folder) {
  return all().subspan(folder.first_item, folder.end_of_items - folder.first_item);
}

std::span<Item> Items::below(const Folder& folder) {
  return all().subspan(folder.first_item, subtree(folder).back().end_of_items - folder.first_item);
}

std::span<const Folder> Items::subtree(const Folder& folder) const {
  return {&folder, folders_.data() + folder.end_of_subtree};
}

bool Items::has_images_in_subtree(const Folder& folder) const {
  return std::ranges::any_of(subtree(folder), &Folder::images);
}

std::vector<const Folder*> Items::children(const Folder& folder) const {
  std::vector<const Folder*> found;
  for (std::span<const Folder> rest = subtree(folder).subspan(1); !rest.empty();
       rest = rest.subspan(subtree(rest[0]).size()))
    found.push_back(rest.data());
  return found;
}

const Folder* Items::folder_at(Bytes path) const {
  const auto found = folder_numbers_.find(path);
  return found != folder_numbers_.end() ? &folders_[found->second] : nullptr;
}

std::span<const Folder* const> Items::folders_named(Bytes name) {
  if (folders_by_name_.empty()) {
    for (const Folder& folder : folders_)
      folders_by_name_[ascii_lower(io::name_of(folder.path))].push_back(&folder);
  }
  const auto found = folders_by_name_.find(ascii_lower(name));
  return found != folders_by_name_.end() ? std::span(found->second) : std::span<const Folder* const>();
}

Item* Items::container_at(const Folder& folder) {
  const std::span<Item> own = in(folder);
  return !own.empty() && own[0].kind == Item::Kind::kContainer ? own.data() : nullptr;
}

std::string Items::path_of(const Item& item) const { return io::join(folder_of(item).path, item.name); }

Item* Items::find(const Folder& folder, Bytes name) {
  if (name.empty()) return nullptr;
  for (size_t slot = first_slot(static_cast<size_t>(&folder - folders_.data()), name);
       slots_[slot] != kFreeSlot; slot = (slot + 1) % slots_.size()) {
    const uint32_t place = slots_[slot];
    if (place >= folder.first_item && place < folder.end_of_items && items_[place].name == name)
      return &items_[place];
  }
  return nullptr;
}

Item* Items::find(Bytes path) {
  const Folder* folder = folder_at(io::folder_of(path));
  return folder != nullptr ? find(*folder, io::name_of(path)) : nullptr;
}

Item* Items::find_named(const Folder& folder, Bytes name) {
  // So many names may lie between a stem and its image, as a.0.txt and a.b.txt do before a.jpg.
  constexpr int kMostInBetween = 16;
  if (Item* exact = find(folder, name)) return exact;
  if (const Bytes stem = image_stem(name); stem != name) {
    Item* record = find(folder, stem);
    return record != nullptr && record->is_record ? record : nullptr;
  }
  const std::span<Item> own = in(folder);
  // Most images of a folder have one extension, so that is tried first.
  const Bytes usual = own.empty() ? "" : own[0].name.substr(without_ending(own[0].name).size());
  if (Item* likely = find(folder, std::string(name).append(usual));
      likely != nullptr && likely->kind == Item::Kind::kImage)
    return likely;
  const std::string start = std::string(name) + '.';
  auto each = std::partition_point(own.begin(), own.end(),
                                   [&](const Item& item) { return item.name.compare(start) < 0; });
  for (int tried = 0; each != own.end() && each->name.starts_with(start) && tried < kMostInBetween;
       ++each, ++tried) {
    if (each->kind == Item::Kind::kImage && without_ending(each->name) == name) return &*each;
  }
  return nullptr;
}

const Item* Items::find_near(Bytes path) {
  const std::string lower = ascii_lower(path);
  const Item* other_extension = nullptr;
  const std::span<Item* const> alike = like(io::name_of(path));
  // A name that thousands of folders have is looked for only in the folder that the path gives.
  constexpr size_t kMostCompared = 64;
  const Folder* own = folder_at(io::folder_of(path));
  auto each = alike.size() <= kMostCompared || own == nullptr
                  ? alike.begin()
                  : std::lower_bound(alike.begin(), alike.end(), items_.data() + own->first_item);
  for (size_t compared = 0; each != alike.end() && compared < kMostCompared; ++each, ++compared) {
    const std::string other = ascii_lower(path_of(**each));
    if (other == lower) return *each;
    if (image_stem(other) == image_stem(lower)) other_extension = *each;
  }
  return other_extension;
}

std::string Items::usual_extension(Bytes path, Bytes otherwise) {
  constexpr size_t kVoters = 101;
  std::map<Bytes, uint64_t> counts = {{otherwise, 0}};
  const Folder* folder = folder_at(path);
  const std::span<Item> files = folder != nullptr ? below(*folder) : std::span<Item>();
  for (size_t i = 0; i < files.size(); i += divide_up(files.size(), kVoters)) {
    if (sample::has_image_extension(files[i].name)) ++counts[files[i].name.substr(files[i].name.rfind('.'))];
  }
  const auto is_rarer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return std::string(std::max_element(counts.begin(), counts.end(), is_rarer)->first);
}

std::span<Item* const> Items::like(Bytes name) {
  if (stems_.empty()) {
    std::vector<uint64_t> order;  // each is a hash and a place
    order.reserve(items_.size());
    for (const Item& item : items_) order.push_back(uint64_t{hash_of_stem(item.name)} << 32 | order.size());
    std::sort(order.begin(), order.end());
    stems_.reserve(order.size());
    by_stem_.reserve(order.size());
    for (const uint64_t entry : order) {
      stems_.push_back(static_cast<uint32_t>(entry >> 32));
      by_stem_.push_back(&items_[entry & UINT32_MAX]);
    }
  }
  const auto [first, end] = std::equal_range(stems_.begin(), stems_.end(), hash_of_stem(name));
  return std::span(by_stem_).subspan(static_cast<size_t>(first - stems_.begin()),
                                     static_cast<size_t>(end - first));
}

void Items::for_each_match(const Pattern& pattern,
                           const std::function<void(Item&, Pattern::Match)>& on_match) {
  if (Item* only = pattern.is_plain() ? find(pattern.start()) : nullptr) return on_match(*only, {});
  const Folder* top = folder_at(pattern.is_plain() ? pattern.start() : io::folder_of(pattern.start()));
  if (top == nullptr) return;
  std::string path;
  for (const Folder& folder : subtree(*top)) {
    Item* container = container_at(folder);
    if (container != nullptr && !container->is_open &&
        (pattern.match(folder.path) || pattern.match(io::join(folder.path, kAnyName))))
      on_match(*container, {});
    if (!pattern.reaches(folder.path)) continue;
    for (Item& item : in(folder).subspan(container != nullptr ? 1 : 0)) {
      // The files in a database's folder are not among its records.
      if (container != nullptr && !item.is_record && !pattern.ends_plainly()) continue;
      path.assign(folder.path).append(folder.path.empty() ? "" : "/").append(item.name);
      if (const std::optional<Pattern::Match> match = pattern.match(path)) on_match(item, *match);
    }
  }
}

}  // namespace dsverify::model
