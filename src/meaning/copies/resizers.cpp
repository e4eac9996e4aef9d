#include "meaning/copies/resizers.hpp"

#include <algorithm>
#include <cmath>

namespace dsverify::copies {
namespace {

// Where a new pixel lies along one side, in old pixels.
struct Footprint {
  double start;
  double middle;
  double end;
};

// The old pixels of which a resizer takes the plain mean. It may take part of one.
struct Stretch {
  static Stretch one_from(double start) { return {start, start + 1}; }

  double start;
  double end;
};

using Resizer = Stretch (*)(Footprint pixel);
constexpr std::array<Resizer, 6> kResizers = {
    // OpenCV's linear interpolation, which is its default.
    [](Footprint pixel) { return Stretch::one_from(pixel.middle - 0.5); },
    // Pillow's nearest neighbour.
    [](Footprint pixel) { return Stretch::one_from(std::floor(pixel.middle)); },
    // OpenCV's nearest neighbour, and what undoes it if the smaller image came first.
    [](Footprint pixel) { return Stretch::one_from(std::floor(pixel.start)); },
    [](Footprint pixel) { return Stretch::one_from(std::ceil(pixel.start)); },
    // OpenCV's area.
    [](Footprint pixel) {
      return Stretch{pixel.start, pixel.end};
    },
    // Pillow's box.
    [](Footprint pixel) {
      return Stretch{std::round(pixel.start), std::round(pixel.end)};
    }};

std::vector<Stretch> stretches_of(Resizer resizer, size_t old_pixels, size_t new_pixels) {
  const auto length = static_cast<double>(old_pixels);
  // A footprint may lie just between two pixels, so it is rounded as those libraries round it.
  const double step_of_pillow = length / static_cast<double>(new_pixels);
  const double step_of_opencv = 1 / (static_cast<double>(new_pixels) / length);
  Footprint pixel{0, step_of_pillow / 2, step_of_opencv};
  std::vector<Stretch> stretches;
  for (size_t i = 1; i <= new_pixels; ++i) {
    const Stretch stretch = resizer(pixel);
    const double start = std::clamp(stretch.start, 0.0, length - 1);
    stretches.push_back({start, std::min(stretch.end > start ? stretch.end : start + 1, length)});
    pixel = {pixel.end, pixel.middle + step_of_pillow, static_cast<double>(i + 1) * step_of_opencv};
  }
  return stretches;
}

// Resizes the height, and stores each new row as a column.
Plane resized_and_turned(const Plane& plane, size_t new_rows, Resizer resizer) {
  const size_t width = plane.sides.width;
  const std::vector<Stretch> stretches = stretches_of(resizer, plane.sides.height, new_rows);
  Plane turned{{new_rows, width}, std::vector<float>(new_rows * width)};
  std::vector<float> sums(width);
  for (size_t y = 0; y < new_rows; ++y) {
    const auto [start, end] = stretches[y];
    std::ranges::fill(sums, 0.0F);
    for (auto row = static_cast<size_t>(start); static_cast<double>(row) < end; ++row) {
      const auto top = static_cast<double>(row);
      const auto weight = static_cast<float>((std::min(top + 1, end) - std::max(top, start)) / (end - start));
      for (size_t x = 0; x < width; ++x) sums[x] += weight * plane.values[row * width + x];
    }
    for (size_t x = 0; x < width; ++x) turned.values[x * new_rows + y] = sums[x];
  }
  return turned;
}

}  // namespace

std::vector<Plane> resized_by_each(const Plane& plane, Sides wanted) {
  std::vector<Plane> results;
  results.reserve(kResizers.size());
  for (const Resizer resizer : kResizers)
    results.push_back(
        resized_and_turned(resized_and_turned(plane, wanted.height, resizer), wanted.width, resizer));
  return results;
}

}  // namespace dsverify::copies
