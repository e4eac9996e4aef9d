#include "meaning/conventions/table/table_boxes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"
#include "meaning/conventions/lines.hpp"
#include "meaning/infer/documents.hpp"

namespace dsverify::conventions {

using namespace model;
using sample::Side;

namespace {

// A spreadsheet may have written a decimal comma.
double number_in_cell(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  return real_in(cell);
}

// keras-retinanet's tables have none: a row is a path, two corners and a class. SKU-110K's add the image's
// size.
Row header_for(const Row& header, const Row& example) {
  const auto is_number = [](const std::string& cell) { return !std::isnan(real_in(cell)); };
  const bool is_retinanets =
      (example.size() == 6 || example.size() == 8) && header[0].empty() && is_image_name(example[0]) &&
      std::all_of(example.begin() + 1, example.begin() + 5, is_number) && !is_number(example[5]);
  return is_retinanets ? Row{"", "x1", "y1", "x2", "y2", ""} : header;
}

// Such as "[[1, 2, 3, 4], [5, 6, 7, 8]]" or "1 2 3 4". Other text has none.
void add_boxes_in_cell(Bytes cell, Labels& labels) {
  const auto is_number = [](Bytes word) { return parse_number<double>(word).has_value(); };
  if (!std::ranges::all_of(fields_of(cell, "[]();, "), is_number)) return;
  for (const Bytes group : fields_of(cell, "[]();")) {
    const std::vector<Bytes> numbers = fields_of(group, ", ");
    if (numbers.empty()) continue;
    sample::BoxColumns columns;
    for (const Bytes number : numbers) columns.add(Side::kAllFour, real_in(number));
    if (numbers.size() < 4) labels.reject_object(Remark::of(Reason::kMalformedBox, {}));
    if (numbers.size() != 4) continue;
    labels.add_object("", columns.boxes().value_or(std::vector<Box>(1))[0]);
    labels.shown.back() = {
        .box = Box{real_in(numbers[0]), real_in(numbers[1]), real_in(numbers[2]), real_in(numbers[3])},
        .unit = Label::Unit::kUnstated};
  }
}

}  // namespace

TableBoxes::TableBoxes(const Row& header, const Row& example) {
  const Row names = header_for(header, example);
  for (size_t column = 0; column < names.size(); ++column) {
    if (const Side side = sample::side_named(names[column]); side < Side::kClass && !has(side))
      columns_.emplace_back(side, column);
  }
  const auto any_name_has = [&](std::initializer_list<Bytes> words) {
    return std::ranges::any_of(names, [&](const std::string& name) {
      return std::ranges::any_of(words,
                                 [&](Bytes word) { return ascii_lower(name).find(word) != Bytes::npos; });
    });
  };
  const bool has_sides =
      (has(Side::kLeft) && has(Side::kTop) && has(Side::kRight) && has(Side::kBottom)) ||
      (((has(Side::kLeft) && has(Side::kTop)) || (has(Side::kMiddleX) && has(Side::kMiddleY))) &&
       has(Side::kWidth) && has(Side::kHeight));
  // A plain x may be a box's corner or its middle. After a width, which is then the image's, it is a point.
  const auto plain_x = std::ranges::find(names, "x", ascii_lower);
  const bool is_a_point = plain_x != names.end() &&
                          std::ranges::count(names.begin(), plain_x, Side::kWidth, sample::side_named) != 0;
  is_place_known_ = plain_x == names.end();
  // A third corner makes them points too.
  if (!has(Side::kAllFour) && (!has_sides || is_a_point || any_name_has({"x3", "x_3", "x0", "x_0"})))
    columns_.clear();
  are_surely_boxes_ = any_name_has({"min", "box", "class", "label", "categor"});
}

bool TableBoxes::has(Side side) const {
  return std::ranges::count(columns_, side, &std::pair<Side, size_t>::first) != 0;
}

Labels TableBoxes::labels_in(const Row& row) const {
  // Where a box has no need of them, these are the image's.
  const bool sizes_the_image = has(Side::kAllFour) || has(Side::kRight);
  std::array<std::optional<double>, 2> size;
  sample::BoxColumns sides;
  bool has_numbers = false;
  Bytes whole;
  for (const auto& [side, column] : columns_) {
    const double number = column < row.size() ? number_in_cell(row[column]) : std::nan("");
    if (side == Side::kAllFour) {
      whole = column < row.size() ? Bytes(row[column]) : Bytes();
    } else if (sizes_the_image && (side == Side::kWidth || side == Side::kHeight)) {
      size.at(side == Side::kWidth ? 0 : 1) = number;
    } else {
      sides.add(side, number);
      // A row for a background has nothing, 0 or -1 in each.
      has_numbers = has_numbers || (!std::isnan(number) && number != 0 && number != -1);
    }
  }
  Labels labels{.stated = Size::of(size[0], size[1])};
  add_boxes_in_cell(whole, labels);
  for (const Box& box : has_numbers ? sides.boxes().value_or(std::vector<Box>()) : std::vector<Box>())
    labels.add_object("", box);
  return labels;
}

void TableBoxes::add(const Row& row, Reference& image, size_t place) {
  if (columns_.empty()) return;
  ++rows_;
  const Labels labels = labels_in(row);
  image.stated = labels.stated;
  if (is_place_known_) image.reach = labels.reach;
  flaws_.add(labels.flaws, [&](Flaw& flaw) {
    flaw.subject = fmt::format("row {}, of {}", image.row + 1, image.name);
    flaw.image = place;
  });
}

// Where only names such as x1 and y2 speak for boxes, they may be two points. They are then held to that
// guess only if nearly all bear it out, and clean takes out no image for them.
Flaws TableBoxes::finish() const {
  if (are_surely_boxes_) return flaws_;
  const bool is_borne_out =
      infer::is_nearly_all(rows_ - std::min<uint64_t>(rows_, flaws_.unusable_images().size()), rows_);
  Flaws doubted;
  doubted.add(flaws_, [&](Flaw& flaw) {
    flaw.image.reset();
    if (!is_borne_out) flaw.cause = Cause::kOddAnnotation;
  });
  return doubted;
}

}  // namespace dsverify::conventions
