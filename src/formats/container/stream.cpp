#include "formats/container/stream.hpp"

#include <algorithm>
#include <utility>

namespace dsverify::container {

Piece piece_of(std::string bytes) {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  return {*owner, owner};
}

void Stream::refill(uint64_t wanted) {
  if (!current_.bytes.empty()) return;
  current_ = following_.bytes.empty() ? produce(wanted) : std::exchange(following_, {});
}

Piece Stream::take_some(uint64_t most) {
  if (most == 0) return {};
  refill(most);
  Piece piece{current_.bytes.substr(0, most), current_.owner};
  current_.bytes.remove_prefix(piece.bytes.size());
  position_ += piece.bytes.size();
  return piece;
}

Piece Stream::take(uint64_t size) {
  Piece piece = take_some(size);
  if (piece.bytes.size() == size) return piece;
  std::string joined;
  if (remaining()) joined.reserve(std::min(size, piece.bytes.size() + *remaining()));
  for (; !piece.bytes.empty(); piece = take_some(size - joined.size())) joined += piece.bytes;
  return piece_of(std::move(joined));
}

Bytes Stream::peek(size_t size) {
  refill(size);
  if (current_.bytes.size() < size) {
    Piece joined = take(size);
    position_ -= joined.bytes.size();
    if (!current_.bytes.empty()) following_ = std::move(current_);
    current_ = std::move(joined);
  }
  return current_.bytes.substr(0, size);
}

uint64_t Stream::skip(uint64_t size) {
  uint64_t left = size;
  while (left > 0) {
    const uint64_t jumped = current_.bytes.empty() && following_.bytes.empty() ? jump(left) : 0;
    position_ += jumped;
    const uint64_t passed = jumped != 0 ? jumped : take_some(left).bytes.size();
    if (passed == 0) break;
    left -= passed;
  }
  return size - left;
}

std::optional<uint64_t> Stream::remaining() const {
  return length_ ? std::optional(*length_ - position_) : std::nullopt;
}

Part::Part(Stream& whole, uint64_t size)
    : Stream({whole.offset(), whole.stored(), std::min(size, whole.remaining().value_or(size))}),
      whole_(whole),
      left_(size) {}

Ending Part::ending() const {
  if (left_ == 0) return {};
  const Ending outer = whole_.ending();
  return outer.kind == Ending::Kind::kWhole ? Ending{Ending::Kind::kCut} : outer;
}

Piece Part::produce(uint64_t wanted) {
  Piece piece = whole_.take_some(std::min(wanted, left_));
  left_ -= piece.bytes.size();
  return piece;
}

uint64_t Part::jump(uint64_t most) {
  const uint64_t skipped = whole_.skip(std::min(most, left_));
  left_ -= skipped;
  return skipped;
}

}  // namespace dsverify::container
