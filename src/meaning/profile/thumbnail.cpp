#include "meaning/profile/thumbnail.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>

#include "core/hash/digest.hpp"
#include "formats/gpu/arithmetic.hpp"
#include "formats/media/decode/jpeg_encoding.hpp"

namespace dsverify::profile {
namespace {

constexpr uint64_t kLongestSide = 160;

// EXIF's eight orientations are the ways to swap and to mirror the two axes.
std::string encode_upright(const std::string& rgb, uint64_t width, uint64_t height,
                           const decode::Traits& traits) {
  const uint8_t orientation = traits.orientation;
  const bool mirrors_x = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool mirrors_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  std::string upright = rgb;
  for (uint64_t at = 0; at < width * height; ++at) {
    const uint64_t x = mirrors_x ? width - 1 - at % width : at % width;
    const uint64_t y = mirrors_y ? height - 1 - at / width : at / width;
    upright.replace(3 * (traits.swaps_sides() ? x * height + y : y * width + x), 3, rgb, 3 * at, 3);
  }
  const auto [columns, rows] = traits.swaps_sides() ? std::pair(height, width) : std::pair(width, height);
  return decode::encode_jpeg(upright, columns, rows);
}

}  // namespace

std::string thumbnail_of_mask(const sample::Tensor& mask) {
  const Shape& shape = mask.shape;
  if (shape.elements() == 0 || mask.data.size() < shape.elements()) return "";
  const uint64_t step = divide_up(std::max(shape.height, shape.width), kLongestSide);
  std::string rgb;
  for (uint64_t y = 0; y < shape.height; y += step) {
    for (uint64_t x = 0; x < shape.width; x += step) {
      const Bytes value = Bytes(mask.data).substr((y * shape.width + x) * shape.channels, shape.channels);
      const hash::Xxh128 colour = hash::xxh128(value);
      for (const char tint : view(colour).substr(0, 3))
        rgb += all_zero(value) ? '\0' : static_cast<char>(tint | 0x40);
    }
  }
  return encode_upright(rgb, divide_up(shape.width, step), divide_up(shape.height, step), mask.traits);
}

std::string thumbnail_of(const sample::Tensor& tensor) {
  const Shape& shape = tensor.shape;
  const gpu::Storage storage{shape.channels, shape.height * shape.width,
                             tensor.form == sample::Tensor::Form::kInterleavedBytes,
                             tensor.form == sample::Tensor::Form::kPlanarFloats};
  if (shape.elements() == 0 || tensor.data.size() < shape.elements()) return "";
  const uint64_t step = divide_up(std::max(shape.height, shape.width), kLongestSide);
  const uint64_t height = divide_up(shape.height, step);
  const uint64_t width = divide_up(shape.width, step);

  std::vector<float> means(3 * height * width);
  for (size_t i = 0; i < means.size(); ++i) {
    const uint64_t top = i / 3 / width * step;
    const uint64_t left = i / 3 % width * step;
    const uint64_t rows = std::min(step, shape.height - top);
    const uint64_t columns = std::min(step, shape.width - left);
    for (uint64_t at = 0; at < rows * columns; ++at) {
      const float value = gpu::element(storage, reinterpret_cast<const unsigned char*>(tensor.data.data()),
                                       shape.channels < 3 ? 0 : i % 3,
                                       (top + at / columns) * shape.width + left + at % columns);
      means[i] += std::isfinite(value) ? value / static_cast<float>(rows * columns) : 0;
    }
  }
  // Floats have no set range.
  const auto [lowest, highest] = std::minmax_element(means.begin(), means.end());
  const double black = storage.floats ? *lowest : 0;
  const double range = storage.floats ? std::max(*highest - black, 1e-30) : 1;
  std::string rgb;
  for (const float mean : means)
    rgb += static_cast<char>(std::lround(255 * std::min((mean - black) / range, 1.0)));
  return encode_upright(rgb, width, height, tensor.traits);
}

}  // namespace dsverify::profile
