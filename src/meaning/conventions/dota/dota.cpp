// DOTA's files of rotated boxes, with one image each.
#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/lines.hpp"

namespace dsverify::conventions {
namespace dota {
namespace {

using namespace model;

bool add_object(const std::vector<Bytes>& words, Labels& labels) {
  constexpr size_t kNumbers = 8;
  if (words[0].starts_with("imagesource:") || words[0].starts_with("gsd:")) return true;
  const bool has_difficulty = words.size() == kNumbers + 2 && parse_number<int>(words.back());
  if (words.size() != kNumbers + 1 && !has_difficulty) return false;
  const std::vector<double> corners = finite_numbers_in(std::span(words).first(kNumbers));
  if (corners.empty() || !std::isnan(real_in(words[kNumbers]))) return false;
  // A tile keeps the whole of an object that lies partly outside it, so only the middle is held to the image.
  const auto middle = [&](size_t axis) {
    return std::max(0.0, (corners[axis] + corners[axis + 2] + corners[axis + 4] + corners[axis + 6]) / 4);
  };
  // The area is half the cross product of the diagonals.
  const bool is_flat = (corners[4] - corners[0]) * (corners[7] - corners[3]) ==
                       (corners[5] - corners[1]) * (corners[6] - corners[2]);
  const double side = is_flat ? 0 : 1;
  labels.add_object(words[kNumbers], Box{middle(0), middle(1), side, side});
  labels.shown.back().box.reset();
  labels.shown.back().outlines = {points_in(corners)};
  return true;
}

Labels read(Bytes text, const Bounds& /*bounds*/) {
  return labels_in_lines(text, "eight numbers, a class and a difficulty", add_object);
}

}  // namespace
}  // namespace dota

const model::Convention kDota{
    .name = "dota", .title = "DOTA", .layout = "DOTA", .labels_extension = "txt", .read_labels = dota::read};

}  // namespace dsverify::conventions
