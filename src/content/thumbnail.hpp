#pragma once

#include "sample/sample.hpp"

namespace dsverify::content {

// A small JPEG of a tensor that was loaded with Keep::kPixels. Empty if it has none.
std::string thumbnail_of(const sample::Tensor& tensor);

}  // namespace dsverify::content
