#include "meaning/copies/features.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace dsverify::copies {
namespace {

// Whether a pixel is lighter than all around it, or with a `sign` of -1 darker.
bool is_spot(const Plane& plane, size_t at, float sign, float least_rise) {
  const size_t width = plane.sides.width;
  const auto stands_out = [&](size_t step) {
    const auto rise = [&](size_t distance) {
      return sign * plane.values[at] -
             std::max(sign * plane.values[at - distance], sign * plane.values[at + distance]);
    };
    return rise(step) > 0 && rise(2 * step) > least_rise;
  };
  return std::ranges::all_of(std::array{size_t{1}, width - 1, width, width + 1}, stands_out);
}

// A mask is black wherever it marks nothing, and JPEG leaves faint spots beside its edges.
float least_rise_of_a_spot(const Plane& luma) {
  constexpr float kNearlyBlack = 4;
  const auto black = std::ranges::count_if(luma.values, [](float level) { return level < kNearlyBlack; });
  return 5 * black > std::ssize(luma.values) ? std::max(std::ranges::max(luma.values) / 64, 1.0F) : 1;
}

}  // namespace

bool has_spots(const Plane& luma, size_t fewest) {
  const float least_rise = least_rise_of_a_spot(luma);
  const Plane plane = smoothed(luma);
  size_t spots = 0;
  for (size_t y = 2; y + 2 < plane.sides.height && spots < fewest; ++y) {
    for (size_t x = 2; x + 2 < plane.sides.width; ++x) {
      const size_t at = y * plane.sides.width + x;
      spots += is_spot(plane, at, 1, least_rise) || is_spot(plane, at, -1, least_rise) ? 1U : 0U;
    }
  }
  return spots >= fewest;
}

bool has_edges(const Plane& luma) {
  constexpr float kFaintestEdge = 8;
  return std::ranges::max(detail_of<7>(luma).values) > kFaintestEdge;
}

bool has_many_shades(const Plane& luma) {
  constexpr size_t kShadesOfAMask = 12;
  std::array<size_t, 256> by_level{};
  for (const float level : luma.values) ++by_level.at(static_cast<size_t>(std::lround(level)));
  std::ranges::sort(by_level, std::greater());
  const size_t in_commonest = std::accumulate(by_level.begin(), by_level.begin() + kShadesOfAMask, size_t{0});
  return 3 * in_commonest < 2 * luma.values.size();
}

}  // namespace dsverify::copies
