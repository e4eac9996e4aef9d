// LZF, the quick compression that h5py brings.
#pragma once

#include <span>

#include "core/base/bytes.hpp"

namespace dsverify::hdf5 {

// Returns how much of `room` it has filled, or zero at damage.
// A control byte starts up to 32 bytes as they are, or a copy of what has come out before.
inline size_t unpack_lzf(Bytes packed, std::span<char> room) {
  size_t filled = 0;
  for (size_t at = 0; at < packed.size();) {
    const size_t control = load<uint8_t>(packed, at++);
    size_t length = control >> 5;
    if (length == 0) {
      if (control >= packed.size() - at || control >= room.size() - filled) return 0;
      filled += packed.copy(&room[filled], control + 1, at);
      at += control + 1;
      continue;
    }
    if (packed.size() - at < (length == 7 ? 2U : 1U)) return 0;
    length += 2U + (length == 7 ? load<uint8_t>(packed, at++) : 0U);
    const size_t distance = ((control & 31) << 8) + load<uint8_t>(packed, at++) + 1;
    if (distance > filled || length > room.size() - filled) return 0;
    for (; length != 0; --length, ++filled) room[filled] = room[filled - distance];
  }
  return filled;
}

}  // namespace dsverify::hdf5
