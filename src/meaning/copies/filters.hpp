// Arithmetic on grey pictures. Past an edge, a picture is taken to repeat its last pixel.
#pragma once

#include "formats/media/decode/luma.hpp"

namespace dsverify::copies {

using decode::Plane;
using decode::Sides;

// Each pixel becomes the mean of the square around it, whose side is 3, 5 or 7.
template <size_t kSide>
Plane local_mean(const Plane& plane);
// Each pixel gives half of its weight to its neighbours, along each side in turn.
Plane smoothed(const Plane& plane);
// How much each pixel rises towards the next one to its right, or else towards the one below.
Plane slope_of(const Plane& plane, bool to_the_right);
// How much that rise grows there. A little of it, when added, blurs a picture along that side.
Plane curvature_of(const Plane& plane, bool to_the_right);
Plane mirrored(Plane plane);
float mean_of(const Plane& plane);
// Its mean becomes zero.
Plane centred(Plane plane);
// The sum of the products of their pixels.
float product_of(const Plane& one, const Plane& other);
// The root of the mean square of their differences.
float distance_between(const Plane& one, const Plane& other);

// Combines two pictures of one size, pixel by pixel.
template <class Combine>
Plane combined(Plane one, const Plane& other, Combine combine) {
  for (size_t at = 0; at < one.values.size(); ++at)
    one.values[at] = combine(one.values[at], other.values[at]);
  return one;
}

// What is left without the local mean: edges and texture, and not the light that falls on them.
template <size_t kSide>
Plane detail_of(const Plane& plane) {
  return combined(local_mean<kSide>(plane), plane, [](float mean, float value) { return value - mean; });
}

}  // namespace dsverify::copies
