#include "meaning/content/record_boxes.hpp"

#include <algorithm>

namespace dsverify::content {

using namespace model;

namespace {

Size size_of(const sample::Tensor& image) {
  return {static_cast<uint32_t>(image.shape.width), static_cast<uint32_t>(image.shape.height)};
}

// For a row with no class as a number. TensorFlow's Object Detection API also takes their names.
bool has_empty_classes(const std::vector<sample::Cell>& row) {
  const auto is_list = [](const sample::Cell& cell) { return cell.role == sample::Role::kListOfClasses; };
  const auto is_name = [](const sample::Cell& cell) {
    return cell.role == sample::Role::kBytes && sample::names_classes_of_objects(cell.column);
  };
  return std::ranges::any_of(row, is_list) && std::ranges::none_of(row, is_name);
}

}  // namespace

std::optional<Flaw> flaw_of_boxes(const std::vector<Box>& boxes, bool has_background,
                                  const sample::Tensor& image) {
  // TensorFlow's Object Detection API stops past this.
  constexpr double kMostOfAFraction = 1.1;
  Size size = size_of(image);
  // Loaders differ on whether an image is rotated first.
  if (image.traits.swaps_sides()) size.width = size.height = std::max(size.width, size.height);
  std::optional<Flaw> odd;
  if (has_background && !boxes.empty())
    odd = Flaw{Cause::kOddBoxes, Remark::of(Reason::kBackgroundClass, {})};
  for (const Box& box : boxes) {
    if (box.relative && std::max(box.x + box.width, box.y + box.height) > kMostOfAFraction)
      return Flaw{Cause::kBadBoxes, Remark::of(Reason::kBoxNotRelative, {text_of(box)})};
    const std::optional<Flaw> flaw = flaw_of_box(box, size);
    if (flaw && flaw->cause == Cause::kBadAnnotation) return Flaw{Cause::kBadBoxes, flaw->remark};
    if (flaw && !odd) odd = Flaw{Cause::kOddBoxes, flaw->remark};
  }
  return odd;
}

BoxesOfRow BoxesOfRow::judge(const std::vector<sample::Cell>& row, const sample::Tensor& image) {
  if (!image.is_image) return {};
  sample::BoxColumns columns;
  bool are_relative = false;
  Bytes of_classes;
  for (const sample::Cell& cell : row) {
    if (cell.role == sample::Role::kUnreadSide)
      return {Flaw{Cause::kNotDecoded, Remark::of(Reason::kUnreadLabel, {})}};
    if (cell.role != sample::Role::kSide) continue;
    // Objects may have classes of several kinds.
    if (cell.side == sample::Side::kClass && of_classes.empty()) of_classes = cell.column;
    if (cell.side != sample::Side::kClass || cell.column == of_classes) columns.add(cell.side, cell.number);
    are_relative = are_relative || cell.column.starts_with("image/object/bbox/");
  }
  std::optional<std::vector<Box>> boxes = columns.boxes();
  if (!boxes || columns.may_be_rotated() || (!boxes->empty() && of_classes.empty() && has_empty_classes(row)))
    return {.flaw = Flaw{Cause::kBadBoxes, Remark::of(Reason::kUnevenLists, {})},
            .may_be_rotated = columns.may_be_rotated()};
  for (Box& box : *boxes) box.relative = are_relative;
  const bool has_background = std::ranges::any_of(row, [](const sample::Cell& cell) {
    return cell.column == "image/object/class/label" && cell.role == sample::Role::kSide && cell.number == 0;
  });
  return {.flaw = flaw_of_boxes(*boxes, has_background, image), .has_upright_ones = !boxes->empty()};
}

std::optional<Flaw> flaw_of_size(const std::vector<sample::Cell>& row,
                                 const std::vector<sample::Tensor>& tensors) {
  std::optional<double> width;
  std::optional<double> height;
  for (const sample::Cell& cell : row) {
    if (cell.role == sample::Role::kStatedSide)
      (cell.side == sample::Side::kWidth ? width : height) = cell.number;
  }
  const std::optional<Size> stated = Size::of(width, height);
  if (!stated || !tensors[0].is_image) return std::nullopt;
  const auto has_it = [&](const sample::Tensor& image) { return size_of(image) == stated; };
  if (std::ranges::any_of(tensors, has_it)) return std::nullopt;
  return Flaw{Cause::kStatedSize,
              Remark::of(Reason::kStatedSize, {"its record", stated->text(), size_of(tensors[0]).text()})};
}

}  // namespace dsverify::content
