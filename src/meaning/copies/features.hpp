// What one grey picture has to show, which decides what a match with it is worth.
#pragma once

#include "meaning/copies/filters.hpp"

namespace dsverify::copies {

// A spot is lighter or darker than all around it.
bool has_spots(const Plane& luma, size_t fewest);
// A sky or an empty frame has none.
bool has_edges(const Plane& luma);
// A mask has few.
bool has_many_shades(const Plane& luma);

}  // namespace dsverify::copies
