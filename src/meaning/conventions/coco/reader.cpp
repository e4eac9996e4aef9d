// RapidJSON streams, and takes the NaN that Python writes.
#include <fmt/format.h>
#include <rapidjson/reader.h>

#include <cmath>

#include "core/base/nesting.hpp"
#include "core/hash/digest.hpp"
#include "core/io/path.hpp"
#include "meaning/conventions/coco/document.hpp"
#include "meaning/conventions/json_list.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::conventions::coco {

using namespace model;

namespace {

// In the order of their names.
enum class Section { kImages, kAnnotations, kCategories, kOther };
constexpr auto kSectionNames = std::to_array<Bytes>({"images", "annotations", "categories"});

enum class Field {
  kOther,
  kId,
  kImageId,
  kCategoryId,
  kFileName,
  kUrl,
  kName,
  kWidth,
  kHeight,
  kBox,
  kKeypoints,
  kOutline,
  kCaption,
  kSegments
};

Field field_named(Bytes key) {
  using enum Field;
  constexpr auto kFields = std::to_array<std::pair<Bytes, Field>>({{"id", kId},
                                                                   {"image_id", kImageId},
                                                                   {"category_id", kCategoryId},
                                                                   {"bbox", kBox},
                                                                   {"segmentation", kOutline},
                                                                   {"file_name", kFileName},
                                                                   {"coco_url", kUrl},
                                                                   {"name", kName},
                                                                   {"width", kWidth},
                                                                   {"height", kHeight},
                                                                   {"keypoints", kKeypoints},
                                                                   {"caption", kCaption},
                                                                   {"segments_info", kSegments}});
  for (const auto& [name, field] : kFields) {
    if (name == key) return field;
  }
  return kOther;
}

// An image, a category, an annotation or a segment, while it is being read.
struct Entry {
  Object object{};
  Field field = Field::kOther;
  std::string name{};
  std::string url{};
  std::optional<double> width{};
  std::optional<double> height{};
  std::array<double, 2> mask_sides{};  // the height and the width
  bool in_mask_size = false;
  uint32_t values = 0;  // in the innermost list so far
};

class Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
 public:
  // For a whole document. `after_first_item` is called once in each list that is read.
  Handler(Document& document, Annotations& keeper, std::function<void(Section)> after_first_item)
      : document_(document), keeper_(keeper), after_first_item_(std::move(after_first_item)) {}
  // For items of one list.
  Handler(Document& document, Annotations& keeper, Section section)
      : document_(document), keeper_(keeper), depth_(kItemDepth - 1), section_(section), in_list_(true) {}

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    const Bytes key(text, size);
    if (depth_ == 1) {
      section_ = static_cast<Section>(std::ranges::find(kSectionNames, key) - kSectionNames.begin());
      section_name_ = key;
    }
    if (item_ != nullptr && item_->field == Field::kOutline && key == "counts")
      item_->object.has_outline = true;
    if (item_ != nullptr)
      item_->in_mask_size = item_->field == Field::kOutline && key == "size" && depth_ > item_depth_;
    if (item_ == nullptr || depth_ != item_depth_) return true;
    item_->field = field_named(key);
    polygons_ = false;
    if (item_->field == Field::kCaption) item_->object.kind = Object::Kind::kCaption;
    if (item_->field == Field::kSegments) item_->object.kind = Object::Kind::kPanoptic;
    if (item_->field == Field::kBox) item_->object.box_state = Object::BoxState::kMalformed;
    if (key == "area") item_->object.has_area = true;
    if (key == "iscrowd") item_->object.has_crowd_flag = true;
    if (key.starts_with("keypoints_")) item_->object.has_other_keypoints = true;
    return true;
  }

  bool StartObject() {
    ++depth_;
    if (depth_ == kItemDepth && in_list_) {
      begin(outer_);
      first_segment_ = document_.objects.size();
    } else if (depth_ == kSegmentDepth && item_ == &outer_ && outer_.field == Field::kSegments) {
      begin(segment_);
    }
    return depth_ <= kMaxNesting;
  }

  bool EndObject(rapidjson::SizeType /*members*/) {
    if (item_ != nullptr && depth_ == item_depth_) item_ == &segment_ ? end_segment() : end_item();
    if (depth_-- == kItemDepth && std::exchange(awaits_first_item_, false)) after_first_item_(section_);
    return true;
  }

  bool StartArray() {
    if (depth_ != 1) note_if_item();
    if (++depth_ == kItemDepth - 1) {
      awaits_first_item_ = in_list_ = section_ != Section::kOther;
      document_.has_images = document_.has_images || section_ == Section::kImages;
      document_.has_categories = document_.has_categories || section_ == Section::kCategories;
    }
    if (item_ != nullptr) item_->values = 0;
    if (item_ != nullptr && depth_ == item_depth_ + 1) polygons_ = true;
    return depth_ <= kMaxNesting;
  }

  bool EndArray(rapidjson::SizeType size) {
    if (item_ != nullptr) end_list(*item_, size);
    if (depth_-- != kItemDepth - 1) return true;
    awaits_first_item_ = false;
    if (!std::exchange(in_list_, false) && section_name_ != "licenses")
      document_.other_lists[size] = section_name_;
    return true;
  }

  // For null, true and false.
  bool Default() {
    note_if_item();
    return true;
  }
  bool Int(int value) { return Int64(value); }
  bool Uint(unsigned value) { return Int64(value); }
  bool Int64(int64_t value) {
    if (Id* id = id_due()) *id = value >= kLowestInteger ? value : id_of_text(std::to_string(value));
    return take_number(static_cast<double>(value));
  }
  bool Uint64(uint64_t value) {
    if (value <= INT64_MAX) return Int64(static_cast<int64_t>(value));
    if (Id* id = id_due()) *id = id_of_text(std::to_string(value));
    return take_number(static_cast<double>(value));
  }
  bool Double(double value) {
    // Python takes 1.0 and 1 for the same key.
    if (Id* id = id_due())
      *id = value == std::floor(value) && std::abs(value) < 1e18 ? static_cast<Id>(value)
                                                                 : id_of_text(fmt::format("{}", value));
    return take_number(value);
  }

  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    note_if_item();
    if (item_ == nullptr || depth_ != item_depth_) return true;
    const Bytes value(text, size);
    if (Id* id = id_due()) *id = id_of_text(fmt::format("\"{}\"", value));
    if (item_->field == (section_ == Section::kCategories ? Field::kName : Field::kFileName))
      item_->name = value;
    if (item_->field == Field::kUrl) item_->url = value;
    return true;
  }

 private:
  // The root, a list, and an item; then its segments_info, and a segment.
  static constexpr size_t kItemDepth = 3;
  static constexpr size_t kSegmentDepth = 5;

  // For a value that is no object.
  void note_if_item() {
    if (section_ == Section::kOther || depth_ >= kItemDepth) return;
    (in_list_ ? document_.lists_with_strays : document_.fields_that_are_no_lists)
        .insert(kSectionNames.at(static_cast<size_t>(section_)));
  }

  void begin(Entry& item) {
    item = {};
    item_ = &item;
    item_depth_ = depth_;
  }

  Id* id_due() {
    if (item_ == nullptr || depth_ != item_depth_) return nullptr;
    Object& object = item_->object;
    return item_->field == Field::kId           ? &object.id
           : item_->field == Field::kImageId    ? &object.image
           : item_->field == Field::kCategoryId ? &object.category
                                                : nullptr;
  }

  Id id_of_text(const std::string& text) {
    const Id id = kLowestInteger - 1 - static_cast<Id>(load<uint64_t>(view(hash::xxh128(text)), 0) >> 3);
    if (section_ != Section::kAnnotations || item_->field != Field::kId)
      document_.texts.try_emplace(id, text);
    return id;
  }

  bool take_number(double value) {
    note_if_item();
    if (item_ != nullptr && item_->in_mask_size && item_->values < item_->mask_sides.size())
      item_->mask_sides.at(item_->values++) = value;
    if (item_ == nullptr || depth_ > item_depth_ + 1) return true;
    Entry& item = *item_;
    if (item.field == Field::kWidth) item.width = value;
    if (item.field == Field::kHeight) item.height = value;
    if (item.field == Field::kOutline && polygons_) item.object.has_bad_polygon = true;
    if (item.field != Field::kBox) return true;
    const bool finite = std::abs(value) < 1e30;
    if (!finite) item.object.box_state = Object::BoxState::kNotFinite;
    if (finite && item.values < item.object.box.size())
      item.object.box.at(item.values) = static_cast<float>(value);
    ++item.values;
    return true;
  }

  void end_list(Entry& item, uint32_t size) const {
    Object& object = item.object;
    const size_t level = depth_ - item_depth_;
    // A fifth number is the angle of a rotated box.
    const bool is_box =
        item.values == size && (size == 4 || size == 5) && object.box_state == Object::BoxState::kMalformed;
    if (item.field == Field::kBox && level == 1 && is_box)
      object.box_state = size == 4 ? Object::BoxState::kRead : Object::BoxState::kRotated;
    // They may be written as triples.
    if (item.field == Field::kKeypoints && (level == 2 || object.keypoint_values == 0))
      object.keypoint_values += size;
    if (item.field == Field::kOutline && size != 0) object.has_outline = true;
    if (item.field == Field::kOutline && level == 2 && polygons_ && (size < 6 || size % 2 != 0))
      object.has_bad_polygon = true;
  }

  void end_segment() {
    segment_.object.kind = Object::Kind::kSegment;
    document_.objects.push_back(segment_.object);
    item_ = &outer_;
    item_depth_ = kItemDepth;
  }

  void end_item() {
    item_ = nullptr;
    const Object& object = outer_.object;
    if (section_ == Section::kCategories)
      return document_.categories.push_back({object.id, outer_.name, object.keypoint_values});
    if (section_ == Section::kImages) {
      // LVIS has only the URL, which ends in the folder and the name.
      const Bytes folder = outer_.name.empty() ? io::name_of(io::folder_of(outer_.url)) : "";
      if (outer_.name.empty() && !outer_.url.empty()) outer_.name = io::join(folder, io::name_of(outer_.url));
      return document_.images.push_back({object.id, keeper_.keep_name(outer_.name),
                                         Size::of(outer_.width, outer_.height), infer::split_of(folder)});
    }
    for (size_t i = first_segment_; i < document_.objects.size(); ++i)
      document_.objects[i].image = object.image;
    if (object.kind == Object::Kind::kPanoptic && !outer_.name.empty())
      document_.masks.emplace_back(object.image, keeper_.keep_name(outer_.name));
    if (const std::optional<Size> size = Size::of(outer_.mask_sides[1], outer_.mask_sides[0]);
        size && size != Size{})
      document_.mask_sizes.push_back({object.id, object.image, *size});
    document_.objects.push_back(object);
  }

  Document& document_;
  Annotations& keeper_;
  std::function<void(Section)> after_first_item_;
  size_t depth_ = 0;
  std::string section_name_;
  Section section_ = Section::kOther;
  bool in_list_ = false;
  bool awaits_first_item_ = false;
  bool polygons_ = false;  // the segmentation is a list, and not the object of an RLE
  Entry outer_;
  Entry segment_;
  Entry* item_ = nullptr;
  size_t item_depth_ = 0;
  size_t first_segment_ = 0;
};

// Some items of one list, until they are added to their document.
class Part {
 public:
  explicit Part(Section section) : handler_(items_, keeper_, section) {}

  bool read_item(PieceStream& stream) {
    return !parser_.Parse<json::kAsPython | rapidjson::kParseStopWhenDoneFlag>(stream, handler_).IsError();
  }

  void add_to(Document& document, Annotations& keeper) {
    const auto append = [](auto& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); };
    append(document.images, items_.images);
    append(document.objects, items_.objects);
    append(document.mask_sizes, items_.mask_sizes);
    append(document.categories, items_.categories);
    append(document.masks, items_.masks);
    document.texts.merge(items_.texts);
    document.lists_with_strays.merge(items_.lists_with_strays);
    keeper.names.take_over(std::move(keeper_.names));
  }

 private:
  Document items_;
  Annotations keeper_;
  Handler handler_;
  rapidjson::Reader parser_;
};

}  // namespace

Document Document::read(const io::Source& file, Annotations& keeper) {
  Document document;
  PieceStream stream(file);
  Handler handler(document, keeper, [&](Section section) {
    read_ahead_in_list(file, stream, [&]() -> PartReader {
      const auto part = std::make_shared<Part>(section);
      return {std::bind_front(&Part::read_item, part), [&, part] { part->add_to(document, keeper); }};
    });
  });
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<json::kAsPython>(stream, handler);
  document.failure = json::Failure::of(result, stream, file.size());
  return document;
}

}  // namespace dsverify::conventions::coco
