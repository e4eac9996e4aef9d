// The JSON of the VGG Image Annotator, versions 1 and 2: an export of annotations, or a whole project.
#include "core/io/path.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/json.hpp"

namespace dsverify::conventions {
namespace via {
namespace {

using namespace model;
using json::field;

void add_polygon(const json::Value& shape, Labels& labels) {
  const std::span<const json::Value> xs = json::items_in(field(shape, "all_points_x"));
  const std::span<const json::Value> ys = json::items_in(field(shape, "all_points_y"));
  if (xs.size() != ys.size())
    return labels.reject_object(
        Remark::of(Reason::kWrongField, {"all_points_y", "as long as its all_points_x"}));
  std::vector<Point> points;
  for (size_t i = 0; i < xs.size(); ++i) points.push_back({json::number_in(xs[i]), json::number_in(ys[i])});
  labels.add_outline("", "polygon", points);
}

void add_region(const json::Value& region, Labels& labels) {
  const json::Value& shape = field(region, "shape_attributes");
  const Bytes form = json::text_in(field(shape, "name"));
  const auto number = [&](const char* name) { return json::number_in(field(shape, name)); };
  if (form.empty()) return labels.reject_object(Remark::of(Reason::kLacksField, {"shape_attributes"}));
  if (form == "polygon") return add_polygon(shape, labels);
  labels.add_object("", form == "rect"
                            ? std::optional(Box{number("x"), number("y"), number("width"), number("height")})
                            : std::nullopt);
}

// A project chooses its own attributes, and the first with a value is usually the class.
std::string class_of(const json::Value& region) {
  const json::Value& attributes = field(region, "region_attributes");
  if (!attributes.IsObject()) return "";
  for (const auto& member : attributes.GetObject()) {
    if (std::string name = json::name_in(member.value); !name.empty()) return name;
  }
  return "";
}

// Version 1 has its regions in an object, under their numbers.
std::vector<const json::Value*> regions_in(const json::Value& regions) {
  std::vector<const json::Value*> all;
  for (const json::Value& region : json::items_in(regions)) all.push_back(&region);
  if (!regions.IsObject()) return all;
  for (const auto& member : regions.GetObject()) all.push_back(&member.value);
  return all;
}

class Reader {
 public:
  Labels labels_in(const json::Value& entry) {
    Labels labels{.image = std::string(json::text_in(field(entry, "filename")))};
    const json::Value& regions = field(entry, "regions");
    for (const json::Value* region : regions_in(regions)) {
      const size_t before = labels.shown.size();
      add_region(*region, labels);
      if (labels.shown.size() > before) labels.shown.back().name = class_of(*region);
      const bool is_polygon = field(field(*region, "shape_attributes"), "all_points_x").IsArray();
      ++(is_polygon ? polygons_ : others_);
      if (!is_polygon)
        if_few_.add({Cause::kOddAnnotation,
                     Remark::of(Reason::kLacksField, {"all_points_x, as the polygons have"}), labels.image});
    }
    if (labels.objects == 0)
      labels.flaws.add({regions.IsNull() ? Cause::kBadAnnotation : Cause::kOddAnnotation,
                        Remark::of(Reason::kLacksField, {"regions"})});
    return labels;
  }

  // Mask R-CNN's loaders take every region for a polygon.
  void add_odd_shapes(Flaws& flaws) const {
    if (others_ < polygons_) flaws.add(if_few_);
  }

 private:
  uint64_t polygons_ = 0;
  uint64_t others_ = 0;
  Flaws if_few_;
};

std::optional<Annotations> read(const Input& input) {
  constexpr Bytes kOfAProject = "_via_img_metadata";
  const auto has = [&](Bytes text) { return input.start.find(text) != Bytes::npos; };
  const bool is_project = has(kOfAProject);
  if (const std::optional<Reason> why = why_unreadable(input.start);
      why && io::name_of(input.path).starts_with("via_"))
    return only_flaw(Cause::kBadAnnotation, {*why});
  if (!input.is_declared && !is_project &&
      !(has("\"filename\"") && (has("\"shape_attributes\"") || has("\"file_attributes\""))))
    return std::nullopt;
  Reader reader;
  ImageList images(input, "filename");
  std::optional<Annotations> annotations = json::read_image_list(
      input, {is_project ? kOfAProject : ""}, images, std::bind_front(&Reader::labels_in, &reader));
  if (!annotations) return std::nullopt;
  reader.add_odd_shapes(annotations->flaws);
  // A project lists its images a second time, under ids.
  if (is_project) annotations->without = nullptr;
  return annotations;
}

}  // namespace
}  // namespace via

const model::Convention kVia{.name = "via",
                             .title = "VIA",
                             .layout = "VIA",
                             .document_extensions = {"json"},
                             .read_document = via::read};

}  // namespace dsverify::conventions
