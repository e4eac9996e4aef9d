#include "meaning/infer/readings.hpp"

#include <algorithm>
#include <filesystem>

#include "core/io/path.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

using namespace model;

namespace {

// A name that more folders have, such as 0001.jpg, says nothing of which is meant.
constexpr size_t kMostAlike = 32;

bool are_same_but_for_case(Bytes one, Bytes other) {
  return one == other || (one.size() == other.size() && ascii_lower(one) == ascii_lower(other));
}

bool answers_to(const Item& item, Bytes name) {
  return !item.is_other &&
         (are_same_but_for_case(item.name, name) || (item.is_image() && without_ending(item.name) == name) ||
          (item.is_record && item.name == image_stem(name)));
}

class Poll {
 public:
  Poll(Items& items, const ItemReader& reader, const ListedPaths& paths)
      : items_(items), reader_(reader), paths_(paths), home_(io::folder_of(paths.document)) {}

  std::vector<Reading> take() {
    for (const Bytes name : paths_.names) vote(name);
    std::vector<std::pair<Rank, Reading>> ranked;
    for (auto& [key, reading] : readings_) {
      if (is_of_a_namesake(reading)) continue;
      reading.is_unlikely = is_unlikely(reading);
      ranked.emplace_back(rank_of(reading), reading);
    }
    std::stable_sort(ranked.begin(), ranked.end(),
                     [](const auto& a, const auto& b) { return a.first.in_order() < b.first.in_order(); });
    std::vector<Reading> readings;
    readings.reserve(ranked.size());
    for (const auto& [rank, reading] : ranked) readings.push_back(reading);
    return readings;
  }

 private:
  // The rules, in order. Each prefers the lower value, and counts only where those before it are tied.
  struct Rank {
    unsigned folders_dropped;
    bool meets_none;
    bool is_not_as_written;
    bool is_unlikely;
    bool leaves_or_enters_a_container;
    size_t folders_up;
    int64_t words_not_shared;  // as instances_val2017.json shares two with val2017/
    bool is_not_beside;
    bool is_not_named_as_images;
    size_t folders_down;
    size_t met;  // of two twins, the one that has lost more

    auto in_order() const {
      return std::tuple(folders_dropped, meets_none, is_not_as_written, is_unlikely,
                        leaves_or_enters_a_container, folders_up, words_not_shared, is_not_beside,
                        is_not_named_as_images, folders_down, met);
    }
  };

  Rank rank_of(const Reading& reading) const {
    Bytes common = home_;
    while (!common.empty() && common != reading.folder && !io::relative_to(common, reading.folder))
      common = io::folder_of(common);
    const std::vector<std::string> ours = words_of(io::without_extension(io::name_of(paths_.document)));
    int64_t shared = !paths_.split.empty() && split_of(reading.folder) == paths_.split ? 1 : 0;
    for (const std::string& word : words_of(io::name_of(reading.folder)))
      shared +=
          says(word, sense::kRole) && !paths_.are_masks ? 0 : std::count(ours.begin(), ours.end(), word);
    return {.folders_dropped = reading.strip,
            .meets_none = reading.met == 0,
            .is_not_as_written = !reading.is_as_written,
            .is_unlikely = reading.is_unlikely,
            .leaves_or_enters_a_container = container_around(reading.folder) != container_around(home_),
            // The first step is free, for annotations/ beside images/.
            .folders_up = std::max<size_t>(count_names(home_) - count_names(common), 1) - 1,
            .words_not_shared = -shared,
            .is_not_beside = reading.folder != home_,
            .is_not_named_as_images = !says(reading.folder.substr(common.size()), sense::kImages),
            .folders_down = count_names(reading.folder),
            .met = reading.met};
  }

  const Item* container_around(Bytes path) const {
    for (;; path = io::folder_of(path)) {
      const Item* container = items_.container_at(*items_.folder_at(path));
      if (container != nullptr || path.empty()) return container;
    }
  }

  bool is_unlikely(const Reading& reading) const {
    if (reading.folder == home_ || reading.is_as_written) return false;
    const Bytes split_there = split_of(reading.folder);
    const bool leads_to_masks = says(io::name_of(reading.folder), sense::kMasks);
    const bool names_masks = says(reading.folder, sense::kMasks) || says(paths_.names[0], sense::kMasks);
    return (!paths_.split.empty() && !split_there.empty() && split_there != paths_.split) ||
           (paths_.are_masks ? !names_masks : leads_to_masks) ||
           (says(reading.folder, sense::kCopies) && !says(home_, sense::kCopies));
  }

  // Neither seq1.txt nor seq1/0.jpg means the frames in seq2/.
  bool is_of_a_namesake(const Reading& reading) const {
    const Bytes written = io::folder_of(paths_.names[0]);
    const Bytes own_name = io::name_of(written.empty() ? io::without_extension(paths_.document) : written);
    const bool keeps_no_folder =
        reading.strip >= static_cast<size_t>(std::ranges::count(paths_.names[0], '/'));
    return keeps_no_folder && reading.folder != home_ &&
           differ_only_in_numbers(own_name, io::name_of(reading.folder));
  }

  // It keeps all the folders that the two have in common, from the last.
  Reading& reading_between(Bytes name, Bytes found) {
    Bytes written = name.substr(0, name.rfind('/') + 1);
    while (written.size() > 1 && !found.empty()) {
      const Bytes last = io::name_of(written.substr(0, written.size() - 1));
      if (!are_same_but_for_case(last, io::name_of(found))) break;
      written.remove_suffix(last.size() + 1);
      found = io::folder_of(found);
    }
    return reading_at(static_cast<unsigned>(std::ranges::count(written, '/')), found);
  }

  Reading& reading_at(unsigned strip, Bytes folder) {
    return readings_.try_emplace({strip, folder}, Reading{strip, folder}).first->second;
  }

  void vote(Bytes path) {
    const Bytes name = io::name_of(path);
    const auto [known, is_new] = named_folders_.try_emplace(io::folder_of(path));
    if (is_new) known->second = folders_named_by(path);
    std::span<Item* const> alike = items_.like(name);
    if (alike.size() > kMostAlike) {
      bool is_met = false;
      for (const Folder* folder : known->second) {
        if (items_.find_named(*folder, name) == nullptr) continue;
        ++reading_between(path, folder->path).met;
        is_met = true;
      }
      alike = alike.first(is_met || !known->second.empty() ? 0 : kMostAlike);
    }
    for (const Item* item : alike) {
      if (answers_to(*item, name)) ++reading_between(path, items_.folder_of(*item).path).met;
    }
  }

  // The folders that end as the path's do are readings even if they are empty.
  std::vector<const Folder*> folders_named_by(Bytes path) {
    const Bytes written = io::folder_of(path);
    std::set<const Folder*> found;
    for (Bytes base = home_; !written.empty() && !path.starts_with('/'); base = io::folder_of(base)) {
      const std::string place = normal_path(io::join(base, written));
      const Folder* folder = items_.folder_at(place);
      if (folder != nullptr) found.insert(folder);
      if (folder != nullptr || (base == home_ && place.starts_with("..") && reader_.is_on_disk(place)))
        reading_at(0, base).is_as_written = true;
      if (base.empty()) break;
    }
    for (Bytes start = written; found.empty() && !io::name_of(start).empty(); start = io::folder_of(start)) {
      const std::span<const Folder* const> namesakes = items_.folders_named(io::name_of(start));
      for (const Folder* namesake : namesakes.first(namesakes.size() <= kMostAlike ? namesakes.size() : 0)) {
        const Folder* folder =
            items_.folder_at(std::string(namesake->path).append(written.substr(start.size())));
        if (folder == nullptr) continue;
        found.insert(folder);
        reading_between(path, folder->path);
      }
    }
    if (found.empty()) add_folders_near_document(found);
    return {found.begin(), found.end()};
  }

  // Its own folder, those that have its name, and their children.
  void add_folders_near_document(std::set<const Folder*>& found) const {
    const std::span<const Folder* const> namesakes =
        items_.folders_named(io::without_extension(io::name_of(paths_.document)));
    std::vector<const Folder*> tops(
        namesakes.begin(), namesakes.begin() + static_cast<int64_t>(std::min(namesakes.size(), kMostAlike)));
    tops.push_back(items_.folder_at(home_));
    for (const Folder* top : tops) {
      const std::span<const Folder> below = items_.subtree(*top);
      for (const Folder& folder : below.first(below.size() <= kMostAlike ? below.size() : 1)) {
        if (folder.images != 0) found.insert(&folder);
      }
    }
  }

  Items& items_;
  const ItemReader& reader_;
  const ListedPaths& paths_;
  Bytes home_;
  std::map<std::pair<unsigned, Bytes>, Reading> readings_;
  std::unordered_map<Bytes, std::vector<const Folder*>> named_folders_;  // by the folder that paths give
};

}  // namespace

size_t count_names(Bytes path) {
  return path.empty() ? 0 : static_cast<size_t>(std::count(path.begin(), path.end(), '/')) + 1;
}

std::string normal_path(const std::string& path) {
  if (path.find("./") == Bytes::npos && !path.ends_with('.') && !path.ends_with('/')) return path;
  std::string text = std::filesystem::path(path).lexically_normal();
  if (text.ends_with('/')) text.pop_back();
  return text == "." ? "" : text;
}

std::vector<Reading> readings_of(Items& items, const ItemReader& reader, const ListedPaths& paths) {
  return paths.names.empty() ? std::vector<Reading>() : Poll(items, reader, paths).take();
}

}  // namespace dsverify::infer
