// Inflates a zlib stream, and accepts nothing that zlib refuses.
//
// libdeflate cannot stand in for it. It accepts symbols and block headers that zlib refuses, and so would
// pass PNGs that no loader reads. It also needs room for all its output at once.
#pragma once

#include <functional>
#include <string>

#include "decode/route.hpp"

namespace dsverify::decode::fast {

// So many bytes after the stream's end must be there to read.
constexpr size_t kSlackAfterStream = 32;

// Gives `take` the output in pieces, for as long as it returns true. Returns whether it took all, and the
// stream was valid to its last byte. `expected_size` only keeps the work for a small stream small.
bool inflate_strictly(Bytes stream, uint64_t expected_size, Route route,
                      const std::function<bool(Bytes)>& take);

}  // namespace dsverify::decode::fast
