#pragma once

#include "sample/sample.hpp"

namespace dsverify::sample {

// A small JPEG of a tensor that was loaded with Keep::kPixels. Empty if it has none.
std::string thumbnail_of(const Tensor& tensor);

}  // namespace dsverify::sample
