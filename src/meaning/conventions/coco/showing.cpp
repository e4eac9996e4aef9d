// The labels of a COCO file, for a page. A Document keeps no outlines, so those that are wanted are read
// again.
#include <algorithm>

#include "meaning/conventions/coco/document.hpp"
#include "meaning/model/areas.hpp"

namespace dsverify::conventions::coco {

using namespace model;

namespace {

// Each length is in characters of five bits, the lowest first, and from the fourth on it is a difference.
std::vector<int64_t> lengths_in(Bytes text) {
  constexpr unsigned kGoesOn = 0x20;
  constexpr unsigned kSign = 0x10;
  std::vector<int64_t> lengths;
  int64_t length = 0;
  int shift = 0;
  for (const char each : text) {
    const auto bits = static_cast<unsigned>(each - '0');
    length |= int64_t{bits & 0x1F} << shift;
    shift += 5;
    if (shift > 35) return {};
    if ((bits & kGoesOn) != 0) continue;
    if ((bits & kSign) != 0) length -= int64_t{1} << shift;
    lengths.push_back(length + (lengths.size() > 2 ? lengths[lengths.size() - 2] : 0));
    length = shift = 0;
  }
  return lengths;
}

// The runs go down the columns, and start outside the object.
std::vector<Box> patches_in(const json::Value& mask) {
  const std::span<const json::Value> sides = json::items_in(json::field(mask, "size"));
  const std::optional<Size> size =
      sides.size() == 2 ? Size::of(json::number_in(sides[1]), json::number_in(sides[0])) : std::nullopt;
  if (!size) return {};
  std::vector<double> ends;
  const auto add = [&](double length) {
    ends.push_back((ends.empty() ? 0 : ends.back()) + (length > 0 ? length : 0));
  };
  for (const int64_t length : lengths_in(json::text_in(json::field(mask, "counts"))))
    add(static_cast<double>(length));
  for (const json::Value& length : json::items_in(json::field(mask, "counts"))) add(json::number_in(length));
  return areas_of(*size, [&](uint32_t x, uint32_t y) {
    const auto run = std::ranges::upper_bound(ends, 1.0 * x * size->height + y);
    return run != ends.end() && (run - ends.begin()) % 2 == 1 ? 1U : 0U;
  })[1];
}

void add_details(const json::Value& annotation, Label& label) {
  const json::Value& segmentation = json::field(annotation, "segmentation");
  label.patches = patches_in(segmentation);
  for (const json::Value& polygon : json::items_in(segmentation)) {
    const std::span<const json::Value> numbers = json::items_in(polygon);
    std::vector<Point>& outline = label.outlines.emplace_back();
    for (size_t i = 0; i + 1 < numbers.size(); i += 2)
      outline.push_back({json::number_in(numbers[i]), json::number_in(numbers[i + 1])});
  }
  const std::span<const json::Value> keypoints = json::items_in(json::field(annotation, "keypoints"));
  for (size_t i = 0; i + 2 < keypoints.size(); i += 3) {
    if (json::number_in(keypoints[i + 2]) > 0)
      label.points.push_back({json::number_in(keypoints[i]), json::number_in(keypoints[i + 1])});
  }
  if (label.kind == Label::Kind::kText) label.name = json::text_in(json::field(annotation, "caption"));
}

}  // namespace

void show_labels(const Document& document, const io::Source& file, const LabelSink& sink) {
  const IdIndex images(document.images);
  const IdIndex categories(document.categories);
  for (const Category& category : document.categories) sink.declare_class(document.name_of(category));
  std::map<size_t, std::pair<size_t, Label>> detailed;  // by their places in the list of annotations
  size_t place = 0;
  for (const Object& object : document.objects) {
    const bool is_item = object.kind != Object::Kind::kSegment;
    place += is_item ? 1 : 0;
    const std::optional<size_t> image = images.find(object.image);
    if (!image || object.kind == Object::Kind::kPanoptic) continue;
    Label label{object.kind == Object::Kind::kCaption ? Label::Kind::kText : Label::Kind::kObject};
    if (const std::optional<size_t> category = categories.find(object.category))
      label.name = document.name_of(document.categories[*category]);
    if (object.box_state == Object::BoxState::kRead) label.box = object.as_box();
    if (is_item && sink.wants_details(*image)) {
      detailed.try_emplace(place, *image, std::move(label));
    } else {
      sink.add(*image, std::move(label));
    }
  }
  if (detailed.empty()) return;
  place = 0;
  json::List{"annotations"}.read(file, [&](const json::Value& annotation) {
    const auto found = annotation.IsObject() ? detailed.find(++place) : detailed.end();
    if (found != detailed.end()) add_details(annotation, found->second.second);
  });
  for (auto& [its_place, each] : detailed) sink.add(each.first, std::move(each.second));
}

}  // namespace dsverify::conventions::coco
