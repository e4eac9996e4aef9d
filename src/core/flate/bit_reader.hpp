// Deflate's bits, of which the first is the lowest. They may come in pieces that end anywhere.
#pragma once

#include <algorithm>
#include <utility>

#include "core/base/bytes.hpp"

namespace dsverify::flate {

// The bits that are left of a byte in which a block has ended.
struct Seam {
  // From the first of `bytes`, of which so many bits are used.
  static Seam take(Bytes& bytes, uint64_t used) {
    if (used == 0) return {};
    const auto byte = load<uint8_t>(std::exchange(bytes, bytes.substr(1)), 0);
    return {static_cast<unsigned>(byte >> used), static_cast<unsigned>(8 - used)};
  }

  unsigned bits = 0;
  unsigned count = 0;
};

class BitReader {
 public:
  explicit BitReader(Seam seam = {}) : bits_(seam.bits), count_(static_cast<int>(seam.count)) {}

  // For after give_back(), at the end of a block.
  Seam seam() const { return {static_cast<unsigned>(bits_), static_cast<unsigned>(count_)}; }

  // The bits that it holds come before these.
  void give(Bytes piece) {
    begin_ = next_ = piece.data();
    end_ = next_ + piece.size();
  }

  // Returns the bytes of the piece that have not been begun, and forgets them.
  Bytes give_back() {
    const auto unused = std::min<ptrdiff_t>(count_ / 8, next_ - begin_);
    count_ -= static_cast<int>(8 * unused);
    bits_ &= (uint64_t{1} << count_) - 1;
    const Bytes rest(next_ - unused, end_);
    give({});
    return rest;
  }

  bool can_refill() const { return end_ - next_ >= 8; }
  // Afterwards 56 bits may be dropped, and all 64 looked at.
  void refill() {
    bits_ |= load<uint64_t>(Bytes(next_, end_), 0) << count_;
    next_ += static_cast<unsigned>(63 - count_) / 8;
    count_ |= 56;
  }
  // The same, as far as the piece goes. Zeros stand for what lies beyond.
  void refill_with_rest() {
    for (; count_ < 56 && next_ != end_; count_ += 8)
      bits_ |= uint64_t{static_cast<uint8_t>(*next_++)} << count_;
  }
  // Whether some of those zeros have been dropped. Nothing but peek() and drop() may follow.
  bool is_overdrawn() const { return count_ < 0; }
  bool holds(int count) const { return count_ >= count; }

  uint64_t peek() const { return bits_; }
  void drop(unsigned count) {
    bits_ >>= count;
    count_ -= static_cast<int>(count);
  }
  unsigned take(unsigned count) {
    const auto value = static_cast<unsigned>(bits_ & ((uint64_t{1} << count) - 1));
    drop(count);
    return value;
  }
  void drop_rest_of_byte() { drop(static_cast<unsigned>(count_) % 8); }

 private:
  const char* begin_ = nullptr;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  uint64_t bits_ = 0;
  int count_ = 0;
};

}  // namespace dsverify::flate
