#include "formats/media/sample/boxes.hpp"

#include <algorithm>

namespace dsverify::sample {

Side side_named(Bytes column) {
  using enum Side;
  constexpr auto kNames = std::to_array<std::pair<Side, Bytes>>({
      {kLeft, " xmin minx x1 xtl left x "},
      {kTop, " ymin miny y1 ytl top y "},
      {kRight, " xmax maxx x2 xbr right "},
      {kBottom, " ymax maxy y2 ybr bottom "},
      {kMiddleX, " xcenter centerx xc cx "},
      {kMiddleY, " ycenter centery yc cy "},
      {kWidth, " width w "},
      {kHeight, " height h "},
      {kAllFour, " bbox bboxes box boxes "},
      {kClass, " label labels category categories categoryid class "},
  });
  std::string name = ascii_lower(column.substr(column.find_last_of("/.") + 1));
  std::erase_if(name, [](char c) { return c == '_' || c == '-' || c == ' '; });
  for (const Bytes start : {"", "bbox", "box"}) {
    if (!name.starts_with(start)) continue;
    const std::string word = " " + name.substr(start.size()) + " ";
    for (const auto& [side, words] : kNames) {
      if (words.find(word) != Bytes::npos) return side;
    }
  }
  return kNone;
}

Side side_in_record(Bytes column) {
  const bool is_of_objects = column.starts_with("objects.") || column.starts_with("objects/") ||
                             column.starts_with("image/object/bbox/") || column == "image/object/class/label";
  const bool is_plain = column == "bbox" || column.ends_with("min") || column.ends_with("max");
  return is_of_objects || (is_plain && column.find_first_of("/.") == Bytes::npos) ? side_named(column)
                                                                                  : Side::kNone;
}

Box box_between(double left, double top, double right, double bottom) {
  return {left, top, right - left, bottom - top};
}

bool BoxColumns::may_be_rotated() const {
  const size_t numbers = (*this)[Side::kAllFour].size();
  const size_t classes = (*this)[Side::kClass].size();
  return classes != 0 && (numbers == 5 * classes || numbers == 8 * classes);
}

// Nothing says whether they are two corners, or a corner and a size. The reading that is right then reaches
// at least as far as the one that is taken here.
std::optional<std::vector<Box>> BoxColumns::boxes_of_four_numbers() const {
  const std::vector<double>& all = (*this)[Side::kAllFour];
  const size_t count = (*this)[Side::kClass].empty() ? all.size() / 4 : (*this)[Side::kClass].size();
  std::vector<Box> boxes;
  const bool are_rotated = (*this)[Side::kClass].empty() ? all.size() % 5 == 0 : may_be_rotated();
  if (all.size() != 4 * count) return are_rotated ? std::optional(boxes) : std::nullopt;
  for (size_t at = 0; at < all.size(); at += 4) {
    const Box corners = box_between(all[at], all[at + 1], all[at + 2], all[at + 3]);
    boxes.push_back(corners.width > 0 && corners.height > 0
                        ? corners
                        : Box{all[at], all[at + 1], all[at + 2], all[at + 3]});
  }
  return boxes;
}

std::optional<std::vector<Box>> BoxColumns::boxes() const {
  using enum Side;
  const auto has = [&](Side side) { return !(*this)[side].empty(); };
  if (has(kAllFour)) return boxes_of_four_numbers();
  const bool has_corners = has(kRight) || has(kBottom);
  const bool has_middle = !has_corners && has(kMiddleX);
  const std::array sides = {has_middle ? kMiddleX : kLeft, has_middle ? kMiddleY : kTop,
                            has_corners ? kRight : kWidth, has_corners ? kBottom : kHeight};
  std::vector<Box> boxes;
  // Two of these alone may be a point, a range, or the size of the image.
  if (std::ranges::count_if(sides, has) <= 2) return boxes;
  const size_t count = (*this)[sides[0]].size();
  const auto is_even = [&](Side side) { return (*this)[side].size() == count; };
  if (!std::ranges::all_of(sides, is_even) || (has(kClass) && !is_even(kClass))) return std::nullopt;
  for (size_t i = 0; i < count; ++i) {
    Box box{(*this)[sides[0]][i], (*this)[sides[1]][i], (*this)[sides[2]][i], (*this)[sides[3]][i]};
    if (has_middle) box = {box.x - box.width / 2, box.y - box.height / 2, box.width, box.height};
    boxes.push_back(has_corners ? box_between(box.x, box.y, box.width, box.height) : box);
  }
  return boxes;
}

}  // namespace dsverify::sample
