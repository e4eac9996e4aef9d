// Holds the fast judges to their reference libraries, for the fuzzer and for the seeded tests.
#pragma once

#include "formats/media/decode/image.hpp"

namespace dsverify::test {

struct Comparison {
  bool judged_fast;
  bool agrees;  // every route gives the same state, shape and remark
};

Comparison compare_routes(decode::Format format, Bytes content);

// Whether our inflater, given pieces of this size, and zlib agree on a bare deflate stream: on whether it is
// valid, where it ends and what it holds. Null if they agree that it is not valid.
std::optional<bool> inflaters_agree(Bytes stream, size_t piece_size);

// Whether a leap over pieces of this size, and the inflater after it, give what zlib does. The stream starts
// with a window that is full. The leap counts as fast if it has joined two threads' work.
Comparison leaps_agree(Bytes stream, size_t piece_size);

// Each leaves alone what it cannot follow.
std::string with_mended_crcs(Bytes png);
// To suit what the fast judge itself inflates, so that no checksum hides a stream that it wrongly accepts.
std::string with_mended_adler(Bytes png);

}  // namespace dsverify::test
