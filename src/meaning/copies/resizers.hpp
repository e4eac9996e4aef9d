// Imitates the quick resizers of other libraries, which skip pixels or weigh them unevenly.
#pragma once

#include "meaning/copies/filters.hpp"

namespace dsverify::copies {

// Resizes a whole picture to `size` with each of them, and then smoothly to the sides of `copy`. Returns the
// result that is nearest to that. Each side of the size is over 1.
Plane nearest_quick_resize(const Plane& whole, Sides size, const Plane& copy);

}  // namespace dsverify::copies
