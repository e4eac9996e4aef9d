#include "meaning/copies/resizers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "formats/media/decode/row_mixing.hpp"

namespace dsverify::copies {
namespace {

// A new pixel along one side. It may lie just between two old ones, so each resizer must round as its library
// does.
struct NewPixel {
  double step() const { return old_length / new_length; }
  double middle() const { return (number + 0.5) * step(); }
  double start_in_opencv() const { return number * (1 / (new_length / old_length)); }

  double old_length;
  double new_length;
  double number = 0;
  double middle_by_steps = step() / 2;
};

// The old pixels of which a resizer takes the plain mean. It may take part of one.
struct Stretch {
  static Stretch one_from(double start) { return {start, start + 1}; }

  double start;
  double end;
};

Stretch opencv_linear(const NewPixel& pixel) { return Stretch::one_from(pixel.middle() - 0.5); }

Stretch opencv_nearest(const NewPixel& pixel) {
  return Stretch::one_from(std::floor(pixel.start_in_opencv()));
}

// For a smaller image that came first.
Stretch opencv_nearest_undone(const NewPixel& pixel) {
  return Stretch::one_from(std::ceil(pixel.start_in_opencv()));
}

Stretch opencv_area(const NewPixel& pixel) {
  return {pixel.start_in_opencv(), pixel.start_in_opencv() + pixel.step()};
}

// If either side grows, it reads only two pixels along both.
Stretch opencv_growing_area(const NewPixel& pixel) {
  const double first = std::floor(pixel.start_in_opencv());
  const auto beyond =
      static_cast<float>(pixel.number + 1 - (first + 1) * (pixel.new_length / pixel.old_length));
  return Stretch::one_from(first + std::fmod(std::max(beyond, 0.0F), 1.0F));
}

Stretch pillow_nearest(const NewPixel& pixel) { return Stretch::one_from(std::floor(pixel.middle_by_steps)); }

Stretch pillow_box(const NewPixel& pixel) {
  const double reach = std::max(pixel.step(), 1.0) / 2;
  return {std::floor(pixel.middle() - reach + 0.5), std::floor(pixel.middle() + reach + 0.5)};
}

// The first pixels meet, and so do the last.
Stretch scipy_zoom(const NewPixel& pixel) {
  return Stretch::one_from(pixel.number * (pixel.old_length - 1) / (pixel.new_length - 1));
}

using Resizer = Stretch (*)(const NewPixel& pixel);
constexpr std::array kResizers = {opencv_linear, opencv_nearest,      opencv_nearest_undone,
                                  opencv_area,   opencv_growing_area, pillow_nearest,
                                  pillow_box,    scipy_zoom};

// Each has some of the image.
std::vector<Stretch> stretches_of(Resizer resizer, size_t old_length, size_t new_length) {
  NewPixel pixel{static_cast<double>(old_length), static_cast<double>(new_length)};
  std::vector<Stretch> stretches(new_length);
  for (Stretch& stretch : stretches) {
    const auto [start, end] = resizer(pixel);
    stretch.start = std::clamp(start, 0.0, pixel.old_length - 1);
    stretch.end = std::min(end > stretch.start ? end : stretch.start + 1, pixel.old_length);
    ++pixel.number;
    pixel.middle_by_steps += pixel.step();
  }
  return stretches;
}

Plane resized_and_turned(const Plane& plane, size_t new_rows, Resizer resizer) {
  const std::vector<Stretch> stretches = stretches_of(resizer, plane.sides.height, new_rows);
  return decode::mixed_and_turned(
      plane.values.data(), plane.sides.width, new_rows, [&](size_t y, const auto& add) {
        const auto [start, end] = stretches[y];
        for (auto row = static_cast<size_t>(start); static_cast<double>(row) < end; ++row) {
          const auto top = static_cast<double>(row);
          add(row, static_cast<float>((std::min(top + 1, end) - std::max(top, start)) / (end - start)));
        }
      });
}

}  // namespace

Plane nearest_quick_resize(const Plane& whole, Sides size, const Plane& copy) {
  Plane nearest;
  float least = std::numeric_limits<float>::max();
  for (const Resizer resizer : kResizers) {
    const Plane turned = resized_and_turned(whole, size.height, resizer);
    Plane result = resized_and_turned(turned, size.width, resizer).resized(copy.sides);
    if (const float distance = distance_between(result, copy); distance < least) {
      least = distance;
      nearest = std::move(result);
    }
  }
  return nearest;
}

}  // namespace dsverify::copies
