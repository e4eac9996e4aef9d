#pragma once

#include "formats/media/sample/sample.hpp"

namespace dsverify::profile {

// A small JPEG of a tensor that was loaded with Keep::Data::kPixels. Empty if it has none.
std::string thumbnail_of(const sample::Tensor& tensor);
// The same with a colour for each value, since a mask's differ too little to be seen.
std::string thumbnail_of_mask(const sample::Tensor& mask);

}  // namespace dsverify::profile
