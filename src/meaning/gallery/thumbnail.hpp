// Makes small pictures of tensors that were loaded with their pixels.
#pragma once

#include "dsverify/gallery.hpp"
#include "formats/media/sample/sample.hpp"

namespace dsverify::gallery {

// After its EXIF rotation.
Box frame_of(const sample::Tensor& image);

// An upright JPEG. Empty if it has no pixels.
std::string thumbnail_of(const sample::Tensor& tensor);

// A soft edge leaves many levels in a mask of one object.
inline bool is_soft_mask(const std::bitset<256>& values) { return values[UINT8_MAX] && values.count() > 64; }

// An area for each value of a mask, in fractions of its sides. It is named by its value if that is a class's
// number, and otherwise it has only a colour.
std::vector<Label> areas_in(const sample::Tensor& mask, bool has_classes);

}  // namespace dsverify::gallery
