// What an image file says of itself beside its pixels, and that makes loaders treat it differently.
#pragma once

#include <bitset>

#include "core/base/bytes.hpp"

namespace dsverify::decode {

enum class Format;

// What Pillow refuses by default, as a decompression bomb.
constexpr uint64_t kMostPixelsForPillow = 178'956'970;

struct Traits {
  uint8_t orientation = 1;  // EXIF's
  bool palette = false;
  bool deep = false;  // over 8 bits a channel
  // A text or a colour profile in a PNG unpacks to more than Pillow allows.
  bool oversized_chunk = false;
  // Those that occur in a PNG of one channel of up to 8 bits, or its palette's indices. Otherwise none.
  std::bitset<256> values{};

  bool swaps_sides() const { return orientation >= 5; }
};

// Fills in all but the values. What is damaged is passed over.
void read_traits(Format format, Bytes content, Traits& traits);

}  // namespace dsverify::decode
