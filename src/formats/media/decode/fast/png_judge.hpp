// Proves that libpng would find nothing wrong after a PNG's header. Any bytes can be unfiltered, so that is
// left out unless the pixels are wanted.
#pragma once

#include "formats/media/decode/fast/png_unfilter.hpp"

namespace dsverify::decode::fast {

// What libpng has read before the image data.
struct PngHeader {
  uint32_t width;
  uint32_t height;
  unsigned bits_per_pixel;
  bool interlaced;
};

// `rest` starts at the first chunk of image data. False says nothing: the file may just be unusual.
// `unfilter` may be null.
bool has_sound_image_data(const PngHeader& header, Bytes rest, Unfilter* unfilter);

}  // namespace dsverify::decode::fast
