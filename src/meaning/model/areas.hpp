// Turns a mask into rectangles, so that a page can draw it as it draws any other shape.
#pragma once

#include <map>

#include "dsverify/gallery.hpp"
#include "meaning/model/items.hpp"

namespace dsverify::model {

using Areas = std::map<uint32_t, std::vector<Box>>;

// For each value but zero. The mask is looked at on a grid of up to 240 a side, which is coarser if it is
// busy.
Areas areas_of(Size size, const std::function<uint32_t(uint32_t x, uint32_t y)>& value_at);

}  // namespace dsverify::model
