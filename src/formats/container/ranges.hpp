// Reading a file by ranges, for formats that say where their parts lie.
#pragma once

#include <stdexcept>

#include "core/io/source.hpp"
#include "formats/container/stream.hpp"

namespace dsverify::container {

// Bytes break a rule of their format, which the message names.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void require(bool holds, const char* otherwise) {
  if (!holds) throw Malformed(otherwise);
}

// Whether `size` bytes at `offset` lie within the first `length`. The sum may overflow.
constexpr bool fits(uint64_t offset, uint64_t size, uint64_t length) {
  return offset <= length && size <= length - offset;
}

// Throws Malformed unless all of the range is there and can be read.
Piece read_range(const io::Source& file, uint64_t offset, uint64_t size);

// A range as a stream, read a piece at a time. It ends at the first byte that cannot be read.
class RangeStream final : public Stream {
 public:
  static constexpr uint64_t kUsualPiece = 4 * kMiB;

  RangeStream(const io::Source& file, uint64_t offset, uint64_t size, uint64_t piece_size = kUsualPiece);
  Ending ending() const override { return {unreadable_ ? Ending::Kind::kUnreadable : Ending::Kind::kWhole}; }

 private:
  Piece produce(uint64_t wanted) override;
  uint64_t jump(uint64_t most) override;

  const io::Source& file_;
  uint64_t next_;
  uint64_t end_;
  uint64_t piece_size_;
  bool unreadable_ = false;
};

}  // namespace dsverify::container
