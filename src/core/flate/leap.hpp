// Inflates a long stretch of one stream on several threads.
//
// Each thread starts from a guess of where a block begins, with a window of placeholders for the bytes that
// it cannot know yet. Its work is taken only if the inflating before it ends at just that place, so a guess
// decides only the speed. Damage, and the end of the stream, are left to the Inflater.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/flate/inflater.hpp"

namespace dsverify::flate {

struct Leap {
  struct Output {
    std::string bytes;
    uint32_t crc32 = 0;
  };

  uint64_t input_used = 0;
  bool was_mostly_uncertain = false;  // as text is, whose matches carry the placeholders on
  std::vector<Output> outputs;        // none if it got nowhere
};

// `inflater` is at a seam and has a full window, and `pieces` are the input that follows. It is left at a
// later seam, if there is one to leap to. A thread takes a piece, and gives up if that has many times the
// output that is expected.
Leap leap(Inflater& inflater, std::span<const Bytes> pieces, size_t expected_output);

}  // namespace dsverify::flate
