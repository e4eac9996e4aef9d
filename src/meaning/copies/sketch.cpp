#include "meaning/copies/sketch.hpp"

#include <algorithm>
#include <cmath>

namespace dsverify::copies {
namespace {

template <size_t kSize>
float product_of(const std::array<int8_t, kSize>& one, const std::array<int8_t, kSize>& other) {
  int32_t sum = 0;
  for (size_t i = 0; i < kSize; ++i) sum += one[i] * other[i];
  return static_cast<float>(sum);
}

}  // namespace

Sketch Sketch::of(const Plane& luma) {
  const Plane detail = detail_of<5>(luma.resized({kSide, kSide}));
  float largest = 1e-3F;
  for (const float value : detail.values) largest = std::max(largest, std::abs(value));
  const auto stored = [&](float value) { return static_cast<int8_t>(std::lrint(value * 63 / largest)); };
  Sketch sketch;
  for (size_t i = 0; i < sketch.sum_.size(); ++i) {
    const size_t row = i / (kSide / 2) * kSide;
    const float left = detail.values[row + i % (kSide / 2)];
    const float right = detail.values[row + kSide - 1 - i % (kSide / 2)];
    sketch.sum_[i] = stored(left + right);
    sketch.difference_[i] = stored(left - right);
  }
  const float of_difference = product_of(sketch.difference_, sketch.difference_);
  sketch.scale_ = 1 / std::sqrt(std::max(product_of(sketch.sum_, sketch.sum_) + of_difference, 1.0F));
  sketch.length_of_difference_ = std::sqrt(of_difference) * sketch.scale_;
  return sketch;
}

float Sketch::likeness_to(const Sketch& other) const {
  const float scale = scale_ * other.scale_;
  const float of_sums = product_of(sum_, other.sum_) * scale;
  if (of_sums + length_of_difference_ * other.length_of_difference_ < kLeastLikeness) return of_sums;
  return of_sums + std::abs(product_of(difference_, other.difference_)) * scale;
}

float Sketch::leaning_between(const Sketch& one, const Sketch& other) const {
  return (product_of(sum_, one.sum_) * one.scale_ - product_of(sum_, other.sum_) * other.scale_) * scale_;
}

}  // namespace dsverify::copies
