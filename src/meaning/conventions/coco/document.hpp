// What the rules need of a COCO file. reader.cpp fills it in, and coco.cpp judges it.
#pragma once

#include <algorithm>
#include <array>
#include <unordered_map>

#include "meaning/conventions/json.hpp"

namespace dsverify::conventions::coco {

// An integer stands for itself. Any other value has a hash, below kLowestInteger.
using Id = int64_t;
constexpr Id kNoId = INT64_MIN;
constexpr Id kLowestInteger = INT64_MIN / 2;

struct Image {
  Id id = kNoId;
  Bytes name{};
  std::optional<model::Size> size{};
  Bytes split{};  // by its URL, if it has no other name
};

struct Category {
  Id id = kNoId;
  std::string name{};
  uint32_t keypoints = 0;
};

// An annotation, or a segment of a panoptic one.
struct Object {
  enum class Kind : uint8_t { kPlain, kCaption, kPanoptic, kSegment };
  enum class BoxState : uint8_t { kAbsent, kRead, kRotated, kMalformed, kNotFinite };

  Box as_box() const { return {box[0], box[1], box[2], box[3]}; }

  Id id = kNoId;
  Id image = kNoId;
  Id category = kNoId;
  std::array<float, 4> box{};
  uint32_t keypoint_values = 0;
  Kind kind = Kind::kPlain;
  BoxState box_state = BoxState::kAbsent;
  bool has_bad_polygon : 1 = false;
  bool has_outline : 1 = false;
  bool has_area : 1 = false;
  bool has_crowd_flag : 1 = false;
  bool has_other_keypoints : 1 = false;  // in a field such as keypoints_21, which its category may be for
};

// The size that an annotation's run-length mask gives itself.
struct MaskSize {
  Id annotation = kNoId;
  Id image = kNoId;
  model::Size size{};
};

struct Document {
  // Names are kept by `keeper`.
  static Document read(const io::Source& file, model::Annotations& keeper);

  std::string text_of(Id id) const {
    const auto text = texts.find(id);
    return text != texts.end() ? text->second : id >= kLowestInteger ? std::to_string(id) : "?";
  }
  std::string name_of(const Category& category) const {
    return category.name.empty() ? text_of(category.id) : category.name;
  }

  std::deque<Image> images;
  std::deque<Object> objects;
  std::deque<MaskSize> mask_sizes;
  std::vector<Category> categories;
  std::vector<std::pair<Id, Bytes>> masks;      // the image and the file of each panoptic annotation
  std::unordered_map<Id, std::string> texts;    // of the ids of images and categories that are no integers
  std::map<uint64_t, std::string> other_lists;  // the names of the top-level lists that COCO lacks, by length
  std::set<Bytes> lists_with_strays;            // the names of those that have an item which is no object
  std::set<Bytes> fields_that_are_no_lists;
  bool has_images = false;
  bool has_categories = false;
  std::optional<json::Failure> failure;
};

// Finds the place of an item by its id.
class IdIndex {
 public:
  explicit IdIndex(const auto& items) {
    places_.reserve(items.size());
    for (const auto& item : items) places_.emplace_back(item.id, places_.size());
    std::sort(places_.begin(), places_.end());
  }

  std::optional<size_t> find(Id id) const {
    const auto found = std::lower_bound(places_.begin(), places_.end(), std::pair(id, size_t{0}));
    return id != kNoId && found != places_.end() && found->first == id ? std::optional(found->second)
                                                                       : std::nullopt;
  }

 private:
  std::vector<std::pair<Id, size_t>> places_;
};

void show_labels(const Document& document, const io::Source& file, const model::LabelSink& sink);

// The rows are images, which take their annotations along.
Splices without(const io::Source& file, const model::Rows& rows);

}  // namespace dsverify::conventions::coco
