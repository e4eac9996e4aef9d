// One function for each decoder behind load_image().
#pragma once

#include "decode/image.hpp"

namespace dsverify::decode {

Image load_jpeg(Bytes content, bool keep_pixels);
Image load_png(Bytes content, bool keep_pixels);
Image load_gif(Bytes content, bool keep_pixels);
Image load_webp(Bytes content, bool keep_pixels);
Image load_tiff(Bytes content, bool keep_pixels);
Image load_with_opencv(Bytes content, bool keep_pixels);

// The OpenCV module's entry.
using OpenCvEntry = void(Bytes content, bool keep_pixels, Image& image);

// Sets the shape that a header declares. Fails the image, and returns false, if it is past the limit.
bool declare_shape(Image& image, const Shape& shape);

}  // namespace dsverify::decode
