#include "meaning/content/record_boxes.hpp"

#include <algorithm>

namespace dsverify::content {

using namespace model;

std::optional<Flaw> flaw_of_boxes(const std::vector<Box>& boxes, const sample::Tensor& image) {
  // TensorFlow's Object Detection API stops past this.
  constexpr double kMostOfAFraction = 1.1;
  Size size{static_cast<uint32_t>(image.shape.width), static_cast<uint32_t>(image.shape.height)};
  // Loaders differ on whether an image is rotated first.
  if (image.traits.swaps_sides()) size.width = size.height = std::max(size.width, size.height);
  std::optional<Flaw> odd;
  for (const Box& box : boxes) {
    if (box.relative && std::max(box.x + box.width, box.y + box.height) > kMostOfAFraction)
      return Flaw{Cause::kBadBoxes, Remark::of(Reason::kBoxNotRelative, {text_of(box)})};
    const std::optional<Flaw> flaw = flaw_of_box(box, size);
    if (flaw && flaw->cause == Cause::kBadAnnotation) return Flaw{Cause::kBadBoxes, flaw->remark};
    if (flaw && !odd) odd = Flaw{Cause::kOddBoxes, flaw->remark};
  }
  return odd;
}

std::optional<Flaw> flaw_of_boxes(const std::vector<sample::Cell>& row, const sample::Tensor& image) {
  if (!image.is_image) return std::nullopt;
  sample::BoxColumns columns;
  bool are_relative = false;
  Bytes of_classes;
  for (const sample::Cell& cell : row) {
    if (cell.role == sample::Role::kUnreadSide)
      return Flaw{Cause::kNotDecoded, Remark::of(Reason::kUnreadLabel, {})};
    if (cell.role != sample::Role::kSide) continue;
    // Objects may have classes of several kinds.
    if (cell.side == sample::Side::kClass && of_classes.empty()) of_classes = cell.column;
    if (cell.side != sample::Side::kClass || cell.column == of_classes) columns.add(cell.side, cell.number);
    are_relative = are_relative || cell.column.starts_with("image/object/bbox/");
  }
  std::optional<std::vector<Box>> boxes = columns.boxes();
  if (!boxes) return Flaw{Cause::kBadBoxes, Remark::of(Reason::kUnevenLists, {})};
  for (Box& box : *boxes) box.relative = are_relative;
  return flaw_of_boxes(*boxes, image);
}

}  // namespace dsverify::content
