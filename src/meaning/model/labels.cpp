#include "meaning/model/labels.hpp"

#include <algorithm>
#include <cmath>

namespace dsverify::model {

std::vector<Point> points_in(std::span<const double> numbers) {
  std::vector<Point> points;
  for (size_t i = 0; i + 1 < numbers.size(); i += 2) points.push_back({numbers[i], numbers[i + 1]});
  return points;
}

Box box_around(const std::vector<Point>& points) {
  const auto [left, right] = std::ranges::minmax(points, {}, &Point::x);
  const auto [top, bottom] = std::ranges::minmax(points, {}, &Point::y);
  return {left.x, top.y, right.x - left.x, bottom.y - top.y};
}

Labels Labels::of_other_text(Bytes text, const std::string& what) {
  const std::optional<Reason> why = why_unreadable(text);
  Labels labels{.fit = why ? Fit::kBlank : Fit::kForeign};
  labels.flaws.add(
      {Cause::kBadAnnotation, why ? Remark::of(*why, {}) : Remark::of(Reason::kNotOfFormat, {what})});
  return labels;
}

void Labels::add_object(Bytes its_class, std::optional<Box> box) {
  ++objects;
  shown.push_back({.name = std::string(its_class), .box = box});
  if (!its_class.empty()) classes.emplace_back(its_class);
  if (!box) return;
  // Until the image is loaded, it is taken to be just large enough.
  const bool has_size = stated && stated->width != 0 && stated->height != 0;
  const Size needed =
      Size::of(std::ceil(box->x + box->width), std::ceil(box->y + box->height)).value_or(Size{1, 1});
  if (std::optional<Flaw> flaw = flaw_of_box(*box, has_size ? *stated : needed)) {
    flaw->subject = "object " + std::to_string(objects);
    flaws.add(std::move(*flaw));
  } else if (!has_size) {
    reach = {std::max(reach.width, needed.width), std::max(reach.height, needed.height)};
  }
}

void Labels::add_named_object(Bytes its_class, std::optional<Box> box) {
  its_class.empty() ? reject_object(Remark::of(Reason::kLacksField, {"name"})) : add_object(its_class, box);
}

void Labels::add_outline(Bytes its_class, Bytes shape, const std::vector<Point>& points) {
  const bool has_area = shape == "polygon" || shape == "rectangle";
  const size_t fewest = shape == "polygon" ? 3 : shape.starts_with("point") ? 1 : 2;
  if (points.size() < fewest)
    return reject_object(
        Remark::of(Reason::kTooFewPoints, {std::string(shape), std::to_string(points.size())}));
  if (!std::ranges::all_of(points, [](const Point& point) { return std::isfinite(point.x + point.y); }))
    return reject_object(Remark::of(Reason::kWrongField, {std::string(shape), "made of finite numbers"}));
  add_object(its_class, has_area ? std::optional(box_around(points)) : std::nullopt);
  Label& label = shown.back();
  if (shape == "rectangle") return;
  label.box.reset();
  if (shape == "circle") {
    const double radius = std::hypot(points[1].x - points[0].x, points[1].y - points[0].y);
    label.box = Box{points[0].x - radius, points[0].y - radius, 2 * radius, 2 * radius};
  } else if (shape.starts_with("point")) {
    label.points = points;
  } else {
    label.outlines = {points};
    label.is_closed = shape.find("line") == Bytes::npos;
  }
}

void Labels::reject_object(Remark why) {
  flaws.add({Cause::kBadAnnotation, std::move(why), "object " + std::to_string(++objects)});
}

}  // namespace dsverify::model
