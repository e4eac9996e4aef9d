// Proves that a strip or a tile of a TIFF unpacks to its size, without keeping what it unpacks to. Any bytes
// are valid pixels, under every predictor of integers.
#pragma once

#include <span>

#include "core/base/bytes.hpp"

namespace dsverify::decode::fast {

enum class TiffPacking { kLzw, kDeflate };

struct TiffPiece {
  Bytes packed;
  uint64_t size;
};

// False says nothing: a piece may just be unusual.
bool all_unpack(TiffPacking packing, std::span<const TiffPiece> pieces);

}  // namespace dsverify::decode::fast
