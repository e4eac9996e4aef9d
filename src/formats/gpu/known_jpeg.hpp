// JPEGs whose colours we know, which tell a GPU that is at fault from a file that is.
#pragma once

#include "formats/gpu/device.hpp"

namespace dsverify::gpu {

// Its red, green and blue have different means. Each number gives other colours.
std::string gradient_jpeg(const Shape& shape, unsigned number);

// Whether the mean of each colour is that of libjpeg's pixels, as nearly as two sound decoders agree.
bool has_colours_of_libjpeg(const Item& jpeg, const Receipt& receipt);

// Whether the decoder wrote nothing, or zeros in place of the picture.
bool was_left_blank(const Item& jpeg, const Receipt& receipt);

Status try_known_jpeg(Device& device);

}  // namespace dsverify::gpu
