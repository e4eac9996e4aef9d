// What one grey picture has to show, which decides what a match with it is worth.
#pragma once

#include "meaning/copies/filters.hpp"

namespace dsverify::copies {

// A spot is lighter or darker than all around it.
bool has_spots(const Plane& luma, size_t fewest);
// A rendering may have no spots. Unlike a mask it has many shades, and unlike a sky it has edges.
bool has_shades_and_edges(const Plane& luma);

}  // namespace dsverify::copies
