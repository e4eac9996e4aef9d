// The JSON of labelme, with the shapes of one image.
#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/json.hpp"

namespace dsverify::conventions {
namespace labelme {
namespace {

using namespace model;
using json::field;

void add_shape(const json::Value& shape, Labels& labels) {
  const std::string label = json::name_in(field(shape, "label"));
  if (label.empty()) return labels.reject_object(Remark::of(Reason::kLacksField, {"label"}));
  std::vector<Point> points;
  for (const json::Value& point : json::items_in(field(shape, "points"))) {
    const std::span<const json::Value> place = json::items_in(point);
    if (place.size() != 2)
      return labels.reject_object(Remark::of(Reason::kWrongField, {"points", "a list of pairs"}));
    points.push_back({json::number_in(place[0]), json::number_in(place[1])});
  }
  // A rectangle is drawn from any of its corners.
  const Bytes form = json::text_in(field(shape, "shape_type"));
  // The last three are those of its forks.
  constexpr auto kForms =
      std::to_array<Bytes>({"", "polygon", "rectangle", "oriented_rectangle", "circle", "line", "linestrip",
                            "point", "points", "mask", "rotation", "cuboid", "quadrilateral"});
  if (std::ranges::count(kForms, form) == 0)
    labels.flaws.add(
        {Cause::kOddAnnotation, Remark::of(Reason::kWrongField, {"shape_type", "one of labelme's"}), label});
  labels.add_outline(label, form.empty() ? "polygon" : form, points);
}

Labels read(Bytes content, const Bounds& /*bounds*/) {
  if (content.find("\"shapes\"") == Bytes::npos) return Labels::of_other_text(content, "a labelme file");
  const rapidjson::Document file = json::parse(content);
  if (file.HasParseError()) return json::labels_that_do_not_parse(file);
  if (!field(file, "shapes").IsArray() || !field(file, "imagePath").IsString())
    return Labels::of_other_text(content, "a labelme file");
  Labels labels{.fit = Labels::Fit::kSound,
                .stated = Size::of(json::number_in(field(file, "imageWidth")),
                                   json::number_in(field(file, "imageHeight")))};
  labels.holds_image = !json::text_in(field(file, "imageData")).empty();
  labels.opens_image = !labels.holds_image;
  if (labels.opens_image)
    labels.image = io::name_of(with_forward_slashes(json::text_in(field(file, "imagePath"))));
  json::refuse_byte_order_mark(content, labels.flaws);
  for (const json::Value& shape : json::items_in(field(file, "shapes"))) add_shape(shape, labels);
  return labels;
}

}  // namespace
}  // namespace labelme

const model::Convention kLabelme{.name = "labelme",
                                 .title = "labelme",
                                 .layout = "labelme",
                                 .labels_extension = "json",
                                 .read_labels = labelme::read};

}  // namespace dsverify::conventions
