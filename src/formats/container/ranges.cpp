#include "formats/container/ranges.hpp"

#include <algorithm>

namespace dsverify::container {

Piece read_range(const io::Source& file, uint64_t offset, uint64_t size) {
  require(fits(offset, size, file.size()), "a part of it lies past its end");
  const auto chunk = std::make_shared<const io::Chunk>(file.read(offset, size));
  require(chunk->whole(), "a part of it cannot be read");
  return {chunk->bytes(), chunk};
}

RangeStream::RangeStream(const io::Source& file, uint64_t offset, uint64_t size, uint64_t piece_size)
    : Stream({.origin = offset, .stored = true, .length = size}),
      file_(file),
      next_(offset),
      end_(offset + size),
      piece_size_(piece_size) {}

Piece RangeStream::produce(uint64_t /*wanted*/) {
  if (unreadable_ || next_ == end_) return {};
  const auto chunk =
      std::make_shared<const io::Chunk>(file_.read(next_, std::min(piece_size_, end_ - next_)));
  unreadable_ = !chunk->whole();
  next_ += chunk->before_gaps().size();
  return {chunk->before_gaps(), chunk};
}

uint64_t RangeStream::jump(uint64_t most) {
  const uint64_t distance = std::min(most, end_ - next_);
  next_ += distance;
  return distance;
}

}  // namespace dsverify::container
