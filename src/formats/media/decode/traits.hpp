// What an image file says of itself beside its pixels, and that makes loaders treat it differently.
#pragma once

#include <bitset>

#include "core/base/bytes.hpp"

namespace dsverify::decode {

enum class Format;

// What Pillow refuses by default, as a decompression bomb.
constexpr uint64_t kMostPixelsForPillow = 178'956'970;

struct Traits {
  // In place of a value that is negative, not whole, or too high to be told.
  static constexpr uint16_t kNoClass = UINT16_MAX;

  uint8_t orientation = 1;  // EXIF's
  bool palette = false;
  bool deep = false;   // over 8 bits a channel
  bool lossy = false;  // saving it in this format may have changed its pixels
  // A text or a colour profile in a PNG unpacks to more than Pillow allows.
  bool oversized_chunk = false;
  bool progressive = false;  // of a JPEG, as is the next
  bool has_restarts = false;
  // Those that occur in a PNG of one channel of up to 8 bits, or its palette's indices. Otherwise none.
  std::bitset<256> values{};
  // Of a volume. Its values may be over 255, which then stands for them above, and is not "ignore".
  uint16_t highest_value = 0;
  std::string indices{};  // if they are wanted: one for each pixel of a PNG that has a palette

  bool swaps_sides() const { return orientation >= 5; }
  // Where a pixel goes when the image is turned upright. The eight orientations are the ways to swap and to
  // mirror the two axes.
  size_t upright_place(size_t place, size_t width, size_t height) const {
    const bool mirrors_x = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
    const bool mirrors_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    const size_t x = mirrors_x ? width - 1 - place % width : place % width;
    const size_t y = mirrors_y ? height - 1 - place / width : place / width;
    return swaps_sides() ? x * height + y : y * width + x;
  }
};

// Fills in all but the values and the indices. What is damaged is passed over.
void read_traits(Format format, Bytes content, Traits& traits);

}  // namespace dsverify::decode
