// Guesses where a deflate block starts, in bytes from the middle of a stream.
#pragma once

#include <optional>

#include "core/base/bytes.hpp"

namespace dsverify::flate {

// In bits. Padding follows the header of a stored block, so that one reads the same from several places.
struct BlockStart {
  bool is_at(uint64_t bit) const { return bit >= first && bit <= last; }

  uint64_t first = 0;
  uint64_t last = 0;
};

// The first place from which a block, and the start of the next, can be read. It finds no block that is the
// last or has fixed codes, since too many bits look like those.
std::optional<BlockStart> find_block(Bytes bytes);

}  // namespace dsverify::flate
