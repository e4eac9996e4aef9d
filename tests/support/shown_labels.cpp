#include "support/shown_labels.hpp"

#include <fmt/format.h>

namespace dsverify::test {
namespace {

std::string list_of(const std::vector<Point>& points) {
  std::string text;
  for (const Point& point : points) text += fmt::format(" {:g},{:g}", point.x, point.y);
  return text;
}

std::string words_for(const Label& label) {
  if (label.kind == Label::Kind::kText) return "'" + label.name + "'";
  std::string text = label.name;
  if (const std::optional<Box> box = label.box)
    text += fmt::format(" {:g}x{:g} at {:g},{:g}", box->width, box->height, box->x, box->y);
  for (const std::vector<Point>& outline : label.outlines) text += " through" + list_of(outline);
  if (!label.points.empty()) text += " with points" + list_of(label.points);
  double area = 0;
  for (const Box& patch : label.patches) area += patch.width * patch.height;
  if (area != 0)
    text += fmt::format(" over {:g} pixels from {:g},{:g}", area, label.patches[0].x, label.patches[0].y);
  return text;
}

}  // namespace

std::string labels_of(const Thumbnail& thumbnail) {
  std::string text;
  for (const Label& label : thumbnail.labels) text += (text.empty() ? "" : "; ") + words_for(label);
  return text;
}

}  // namespace dsverify::test
