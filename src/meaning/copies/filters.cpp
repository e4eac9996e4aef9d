#include "meaning/copies/filters.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

namespace dsverify::copies {
namespace {

// The first weights are applied down each column, and the second along each row.
template <size_t kWeights>
Plane filtered(const Plane& plane, const std::array<float, kWeights> down,
               const std::array<float, kWeights> along) {
  constexpr size_t kReach = kWeights / 2;
  const size_t width = plane.sides.width;
  const size_t height = plane.sides.height;
  std::array<const float*, kWeights> terms{};
  const auto add_up = [&](const std::array<float, kWeights> weights, float* __restrict sums) {
    for (size_t x = 0; x < width; ++x) {
      float sum = 0;
      for (size_t k = 0; k < kWeights; ++k) sum += weights[k] * terms[k][x];
      sums[x] = sum;
    }
  };
  Plane result = plane;
  std::vector<float> row(width + 2 * kReach);
  for (size_t y = 0; y < height; ++y) {
    for (size_t k = 0; k < kWeights; ++k)
      terms[k] = &plane.values[(std::clamp(y + k, kReach, height - 1 + kReach) - kReach) * width];
    add_up(down, &row[kReach]);
    std::fill_n(row.begin(), kReach, row[kReach]);
    std::fill_n(row.rbegin(), kReach, row[kReach + width - 1]);
    for (size_t k = 0; k < kWeights; ++k) terms[k] = &row[k];
    add_up(along, &result.values[y * width]);
  }
  return result;
}

Plane filtered_one_way(const Plane& plane, const std::array<float, 3> weights, bool to_the_right) {
  constexpr std::array kSame{0.0F, 1.0F, 0.0F};
  return to_the_right ? filtered(plane, kSame, weights) : filtered(plane, weights, kSame);
}

// It adds a stretch at a time to as many sums, which suits SIMD.
template <class Term>
float sum_over(const Plane& one, const Plane& other, Term term) {
  std::array<float, 256> sums{};
  for (size_t first = 0; first < one.values.size(); first += sums.size()) {
    const size_t count = std::min(sums.size(), one.values.size() - first);
    for (size_t k = 0; k < count; ++k) sums[k] += term(one.values[first + k], other.values[first + k]);
  }
  return std::reduce(sums.begin(), sums.end());
}

}  // namespace

template <size_t kSide>
Plane local_mean(const Plane& plane) {
  std::array<float, kSide> weights{};
  weights.fill(1.0F / kSide);
  return filtered(plane, weights, weights);
}
template Plane local_mean<3>(const Plane& plane);
template Plane local_mean<5>(const Plane& plane);
template Plane local_mean<7>(const Plane& plane);

Plane smoothed(const Plane& plane) {
  constexpr std::array kWeights{0.25F, 0.5F, 0.25F};
  return filtered(plane, kWeights, kWeights);
}

Plane slope_of(const Plane& plane, bool to_the_right) {
  return filtered_one_way(plane, {-0.5F, 0, 0.5F}, to_the_right);
}

Plane curvature_of(const Plane& plane, bool to_the_right) {
  return filtered_one_way(plane, {1, -2, 1}, to_the_right);
}

Plane mirrored(Plane plane) {
  for (size_t at = 0; at < plane.values.size(); at += plane.sides.width)
    std::ranges::reverse(std::span(plane.values).subspan(at, plane.sides.width));
  return plane;
}

float mean_of(const Plane& plane) {
  return std::reduce(plane.values.begin(), plane.values.end()) / static_cast<float>(plane.values.size());
}

Plane centred(Plane plane) {
  const float mean = mean_of(plane);
  for (float& level : plane.values) level -= mean;
  return plane;
}

float product_of(const Plane& one, const Plane& other) { return sum_over(one, other, std::multiplies()); }

float distance_between(const Plane& one, const Plane& other) {
  const float sum = sum_over(one, other, [](float a, float b) { return (a - b) * (a - b); });
  return std::sqrt(sum / static_cast<float>(one.values.size()));
}

}  // namespace dsverify::copies
