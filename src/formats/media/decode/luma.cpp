#include "formats/media/decode/luma.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

#include "formats/media/decode/row_mixing.hpp"

namespace dsverify::decode {
namespace {

// For one side: the weights of the old pixels in each new one. They fall in a line from its middle to the
// middles of its neighbours.
class Tents {
 public:
  // The image ends after `extent` of the old pixels, which may be within the last.
  Tents(size_t old_pixels, double extent, size_t new_pixels) : firsts_(new_pixels) {
    const double step = extent / static_cast<double>(new_pixels);
    const double reach = std::max(step, 1.0);
    width_ = std::min(static_cast<size_t>(std::ceil(2 * reach)), old_pixels);
    weights_.resize(new_pixels * width_);
    for (size_t i = 0; i < new_pixels; ++i) {
      const double middle = (static_cast<double>(i) + 0.5) * step - 0.5;
      firsts_[i] = std::min(static_cast<size_t>(std::max(middle - reach + 1, 0.0)), old_pixels - width_);
      const std::span<float> weights = std::span(weights_).subspan(i * width_, width_);
      float sum = 0;
      for (size_t k = 0; k < width_; ++k) {
        const auto old = static_cast<double>(firsts_[i] + k);
        weights[k] =
            static_cast<float>(std::max(reach - std::abs(old - middle), 0.0) * std::min(extent - old, 1.0));
        sum += weights[k];
      }
      for (float& weight : weights) weight /= sum;
    }
  }

  size_t first_of(size_t pixel) const { return firsts_[pixel]; }
  std::span<const float> weights_of(size_t pixel) const {
    return std::span(weights_).subspan(pixel * width_, width_);
  }

 private:
  size_t width_;
  std::vector<size_t> firsts_;
  std::vector<float> weights_;
};

template <class Number>
Plane resized_and_turned(const Number* values, Sides sides, double extent, size_t new_rows) {
  const Tents tents(sides.height, extent, new_rows);
  return mixed_and_turned(values, sides.width, new_rows, [&](size_t y, const auto& add) {
    size_t row = tents.first_of(y);
    for (const float weight : tents.weights_of(y)) add(row++, weight);
  });
}

// Each of the values stands for a square of `reduction` pixels of the `full` image.
template <class Number>
Plane resize(const Number* values, Sides full, size_t reduction, Sides wanted) {
  const auto extent = [&](size_t side) { return static_cast<double>(side) / static_cast<double>(reduction); };
  const Plane turned =
      resized_and_turned(values, {divide_up(full.width, reduction), divide_up(full.height, reduction)},
                         extent(full.height), wanted.height);
  return resized_and_turned(turned.values.data(), turned.sides, extent(full.width), wanted.width);
}

void make_grey_row(const Pixels& pixels, Sides sides, size_t y, std::span<uint8_t> grey) {
  const size_t channels = pixels.shape.channels;
  const bool is_planar = pixels.layout == Pixels::Layout::kPlanar;
  const size_t next_pixel = is_planar ? 1 : channels;
  const size_t next_colour = channels < 3 ? 0 : is_planar ? sides.area() : 1;
  const auto* red = reinterpret_cast<const uint8_t*>(pixels.data.data()) + y * sides.width * next_pixel;
  if (channels == 1) return void(std::copy_n(red, grey.size(), grey.begin()));
  const bool has_black = pixels.layout == Pixels::Layout::kInvertedCmyk;
  for (uint8_t& value : grey) {
    // These are the weights of ITU-R 601, in 256ths.
    const unsigned level = (77U * red[0] + 150U * red[next_colour] + 29U * red[2 * next_colour] + 128) >> 8;
    value = static_cast<uint8_t>(has_black ? level * red[3] / 255 : level);
    red += next_pixel;
  }
}

// As in a JPEG, a square that reaches past an edge is filled with the last row or column.
std::vector<uint8_t> means_of_squares(const Pixels& pixels, Sides sides, size_t side) {
  const Sides reduced{divide_up(sides.width, side), divide_up(sides.height, side)};
  const int shift = 2 * std::countr_zero(side);
  std::vector<uint8_t> means(reduced.area());
  std::vector<uint8_t> row(sides.width);
  std::vector<uint16_t> sums(reduced.width * side);
  for (size_t y = 0; y < reduced.height; ++y) {
    const std::span out = std::span(means).subspan(y * reduced.width, reduced.width);
    if (side == 1) {
      make_grey_row(pixels, sides, y, out);
      continue;
    }
    std::ranges::fill(sums, 0);
    for (size_t k = 0; k < side; ++k) {
      make_grey_row(pixels, sides, std::min(y * side + k, sides.height - 1), row);
      std::ranges::transform(row, sums, sums.begin(), std::plus());
    }
    std::ranges::fill(std::span(sums).subspan(sides.width), sums[sides.width - 1]);
    for (size_t x = 0; x < out.size(); ++x) {
      const uint16_t* first = &sums[x * side];
      out[x] = static_cast<uint8_t>(std::accumulate(first, first + side, 1 << shift >> 1) >> shift);
    }
  }
  return means;
}

bool has_a_common_level(std::span<const uint8_t> levels) {
  constexpr size_t kLevelsInBand = 4;
  constexpr size_t kEnoughToCount = 1000;
  // An odd step seldom keeps to some of the columns.
  const size_t step = levels.size() / kEnoughToCount | 1;
  std::array<size_t, 256 / kLevelsInBand> by_band{};
  for (size_t at = 0; at < levels.size(); at += step) ++by_band[levels[at] / kLevelsInBand];
  return 5 * step * std::ranges::max(by_band) > levels.size();
}

}  // namespace

Plane Plane::resized(Sides wanted) const {
  return wanted == sides ? *this : resize(values.data(), sides, 1, wanted);
}

Plane Plane::upright(const Traits& traits) const {
  Plane turned{traits.swaps_sides() ? Sides{sides.height, sides.width} : sides, values};
  for (size_t at = 0; at < values.size(); ++at)
    turned.values[traits.upright_place(at, sides.width, sides.height)] = values[at];
  return turned;
}

size_t LumaPlan::reduction_for(const Shape& image) const {
  size_t reduction = 8;
  while (reduction > 1 &&
         (image.width / reduction < least_before.width || image.height / reduction < least_before.height))
    reduction /= 2;
  return reduction;
}

Luma Luma::of(const Pixels& pixels, const LumaPlan& plan) {
  const Shape& shape = pixels.shape;
  const Sides given{divide_up(shape.width, pixels.reduction), divide_up(shape.height, pixels.reduction)};
  if (shape.elements() == 0 || shape.channels > 4 || pixels.data.size() < given.area() * shape.channels)
    return {};
  const size_t reduction = plan.reduction_for(shape);
  const std::vector<uint8_t> grey = means_of_squares(pixels, given, reduction / pixels.reduction);
  uint8_t darkest = UINT8_MAX;
  uint8_t lightest = 0;
  for (const uint8_t value : grey) {
    darkest = std::min(darkest, value);
    lightest = std::max(lightest, value);
  }
  return {resize(grey.data(), {shape.width, shape.height}, reduction, plan.sides),
          static_cast<uint8_t>(lightest - darkest), has_a_common_level(grey)};
}

}  // namespace dsverify::decode
