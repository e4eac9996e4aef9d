#include "meaning/infer/leftovers.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "formats/container/formats.hpp"
#include "meaning/infer/readings.hpp"
#include "meaning/infer/series.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

using namespace model;

namespace {

// Of more files with one ending in one folder, so many speak for the rest.
constexpr size_t kMostLookedAt = 8;
constexpr uint64_t kStartSearched = 256 * kKiB;
// Fewer entries are too often as many as the samples by chance.
constexpr uint64_t kFewestEntries = 10;
constexpr size_t kShortestDistinctName = 4;

class Suspicion {
 public:
  Suspicion(Items& items, ItemReader& reader, const Known& samples)
      : items_(items), reader_(reader), samples_(samples) {}

  bool is_one_for_each_sample(const std::vector<const Item*>& group) const {
    const std::vector<const Item*> some = spread_of(group, kMostLookedAt);
    const auto is_named_after_one = [&](const Item* item) {
      return std::ranges::any_of(ids_in(stem_of(*item)), [&](Bytes id) {
        const Item* sample = sample_named(id);
        return sample != nullptr && 2 * group.size() >= items_.folder_of(*sample).images;
      });
    };
    return 2 * static_cast<size_t>(std::ranges::count_if(some, is_named_after_one)) > some.size();
  }

  bool may_hold_labels(const Item& item, bool is_one_of_many) const {
    if (item.name.starts_with("dsverify.y")) return true;
    if (item.is_image()) return says(items_.folder_of(item).path, sense::kMasks);
    if (is_named_as_labels(item, is_one_of_many)) return true;
    const std::string start = reader_.start_of(item, kStartSearched);
    if (names_a_sample(start) || starts_with_a_sample(item, start)) return true;
    const uint64_t entries = is_form_of_labels(item.name) ? samples_.count_entries(item).value_or(0) : 0;
    return entries >= kFewestEntries && samples_.sizes.contains(entries);
  }

 private:
  // The less else labels the samples, the less a name has to say.
  bool is_named_as_labels(const Item& item, bool is_one_of_many) const {
    if (!is_form_of_labels(item.name)) return false;
    if (says_only(io::without_extension(item.name), sense::kSplit)) return true;
    const Bytes folder = items_.folder_of(item).path;
    if (says(folder, sense::kLabels)) return is_one_of_many || !samples_.have_parts;
    if (samples_.have_parts) return false;
    // Beside the folders of classes, labels.txt only lists them.
    if (samples_.depth_of_classes)
      return count_names(folder) > *samples_.depth_of_classes && says(item.name, sense::kLabels);
    return is_packed_form(item.name) || says(item.name, sense::kLabels | sense::kSplit);
  }

  // In the list of a split, even a small number or the folder of a video is taken for one.
  bool starts_with_a_sample(const Item& list, Bytes text) const {
    const Bytes id = io::name_of(text.substr(0, text.find_first_of(" \t,;\r\n")));
    if (id.empty() || !says(list.name, sense::kSplit))
      return id.size() >= kShortestDistinctName && is_digit(id.back()) && sample_named(id) != nullptr;
    const auto holds_images = [&](const Folder* folder) { return items_.has_images_in_subtree(*folder); };
    return sample_named(id) != nullptr || std::ranges::any_of(items_.folders_named(id), holds_images);
  }

  const Item* sample_named(Bytes name) const {
    const std::span<Item* const> alike = items_.like(name);
    for (const Item* item : alike.first(std::min<size_t>(alike.size(), 64))) {
      if ((item->name == name || stem_of(*item) == name) && samples_.is_sample(*item)) return item;
    }
    return nullptr;
  }

  // Any text may have a small number or a plain word that is some sample's stem too.
  bool names_a_sample(Bytes text) const {
    const auto is_in_name = [](char c) {
      return std::isalnum(static_cast<unsigned char>(c)) != 0 || Bytes("_-.").find(c) != Bytes::npos;
    };
    for (const auto* at = text.begin(); (at = std::find_if(at, text.end(), is_in_name)) != text.end();) {
      const auto* begin = std::exchange(at, std::find_if_not(at, text.end(), is_in_name));
      const Bytes word(begin, at);
      const bool is_distinct = word.size() >= kShortestDistinctName && std::ranges::any_of(word, is_digit) &&
                               (word.starts_with("00") || !parse_number<double>(word));
      const bool ends_path = begin != text.begin() && *std::prev(begin) == '/';
      const Item* sample =
          is_distinct || ends_path || container::is_named_as_sample(word) ? sample_named(word) : nullptr;
      const Bytes before = ends_path ? Bytes(text.begin(), std::prev(begin)) : "";
      if (sample != nullptr && (is_distinct || !ends_path || sample->name == word ||
                                before.ends_with(io::name_of(items_.folder_of(*sample).path))))
        return true;
    }
    return false;
  }

  Items& items_;
  ItemReader& reader_;
  const Known& samples_;
};

}  // namespace

std::vector<const Item*> likely_annotations(Items& items, ItemReader& reader,
                                            const std::vector<const Item*>& leftovers, const Known& samples) {
  std::map<std::pair<uint32_t, Bytes>, std::vector<const Item*>> groups;
  for (const Item* item : leftovers) {
    if (!is_label_free(item->name) && !is_named_as_class_table(item->name))
      groups[{item->folder, ending_of(*item)}].push_back(item);
  }
  const Suspicion suspicion(items, reader, samples);
  std::vector<const Item*> found;
  for (const auto& [key, group] : groups) {
    const auto may_hold_labels = [&, are_many = group.size() > kMostLookedAt](const Item* item) {
      return suspicion.may_hold_labels(*item, are_many);
    };
    if (suspicion.is_one_for_each_sample(group) ||
        (group.size() > kMostLookedAt &&
         std::ranges::any_of(spread_of(group, kMostLookedAt), may_hold_labels))) {
      found.insert(found.end(), group.begin(), group.end());
    } else if (group.size() <= kMostLookedAt) {
      std::ranges::copy_if(group, std::back_inserter(found), may_hold_labels);
    }
  }
  return found;
}

}  // namespace dsverify::infer
