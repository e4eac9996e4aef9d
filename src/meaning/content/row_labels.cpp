#include "meaning/content/row_labels.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/media/sample/impostor.hpp"

namespace dsverify::content {
namespace {

// TensorFlow Datasets has fractions, and y before x. Other lists of four numbers do not say what they are.
Label object_at(std::span<const double, 4> numbers, Bytes column) {
  if (column == "objects/bbox")
    return {.box = sample::box_between(numbers[1], numbers[0], numbers[3], numbers[2]),
            .unit = Label::Unit::kFractions};
  return {.box = Box{numbers[0], numbers[1], numbers[2], numbers[3]}, .unit = Label::Unit::kUnstated};
}

std::vector<Label> objects_in_row(const std::vector<sample::Cell>& row) {
  std::vector<Label> objects;
  sample::BoxColumns sides;
  std::vector<double> numbers;
  Label::Unit unit = Label::Unit::kPixels;
  for (const sample::Cell& cell : row) {
    if (cell.role != sample::Role::kSide || cell.side == sample::Side::kClass) continue;
    if (cell.column.starts_with("image/object/bbox/")) unit = Label::Unit::kFractions;
    cell.side == sample::Side::kAllFour ? numbers.push_back(cell.number) : sides.add(cell.side, cell.number);
    if (numbers.size() == 4)
      objects.push_back(object_at(std::span<const double, 4>(std::exchange(numbers, {})), cell.column));
  }
  for (const Box& box : sides.boxes().value_or(std::vector<Box>()))
    objects.push_back({.box = box, .unit = unit});
  return objects;
}

bool is_nested(const sample::Cell& cell) { return cell.column.find_first_of("./") != Bytes::npos; }

}  // namespace

std::vector<Label> labels_in_row(const std::vector<sample::Cell>& row) {
  // The classes of the objects, by their columns. Names come before numbers.
  std::map<std::pair<bool, Bytes>, std::vector<std::string>> classes;
  std::vector<Label> texts;
  // Beside a field of objects, a plain column describes the whole image, and has classes of its own.
  const bool has_field_of_objects = std::ranges::any_of(
      row, [](const sample::Cell& cell) { return cell.role == sample::Role::kSide && is_nested(cell); });
  const auto is_of_whole = [&](const sample::Cell& cell) {
    return has_field_of_objects && !cell.column.empty() && !is_nested(cell);
  };
  const auto whole = std::ranges::find_if(
      row, [&](const sample::Cell& cell) { return cell.role == sample::Role::kLabel && is_of_whole(cell); });
  if (whole != row.end()) texts.push_back({Label::Kind::kClass, std::to_string(whole->label)});
  for (const sample::Cell& cell : row) {
    if (cell.role == sample::Role::kSide && cell.side == sample::Side::kClass) {
      const std::string number = fmt::format("{}{}", whole != row.end() ? "object " : "", cell.number);
      if (!is_of_whole(cell))
        classes[{true, cell.column}].emplace_back(cell.bytes.empty() ? Bytes(number) : cell.bytes);
    } else if (sample::names_classes_of_objects(cell.column) && !cell.bytes.empty()) {
      classes[{false, cell.column}].emplace_back(cell.bytes);
    } else if (sample::names_a_text(cell.column) && !cell.bytes.empty() && sample::is_text(cell.bytes)) {
      texts.push_back({sample::names_a_label(cell.column) ? Label::Kind::kClass : Label::Kind::kText,
                       std::string(cell.bytes)});
    }
  }
  std::vector<Label> labels = objects_in_row(row);
  for (size_t i = 0; i < labels.size() && !classes.empty() && classes.begin()->second.size() == labels.size();
       ++i)
    labels[i].name = classes.begin()->second[i];
  labels.insert(labels.end(), texts.begin(), texts.end());
  return labels;
}

}  // namespace dsverify::content
