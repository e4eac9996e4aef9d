// Imitates the quick resizers of other libraries, which skip pixels or weigh them unevenly.
#pragma once

#include "meaning/copies/filters.hpp"

namespace dsverify::copies {

// The picture as each of them would resize it.
std::vector<Plane> resized_by_each(const Plane& plane, Sides wanted);

}  // namespace dsverify::copies
