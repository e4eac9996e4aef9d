// A canonical Huffman code, as JPEG and deflate have: codes are given out in order, the shortest first.
#pragma once

#include <array>
#include <cstdint>

namespace dsverify {

class CanonicalCode {
 public:
  static constexpr unsigned kLongest = 16;
  // How many codes there are of each length. The first is not used.
  using Counts = std::array<uint16_t, kLongest + 1>;

  struct Match {
    unsigned length = 0;  // zero if no code fits
    unsigned rank = 0;    // among all the codes
  };

  CanonicalCode() = default;
  explicit CanonicalCode(const Counts& counts) {
    for (unsigned length = 1; length <= kLongest; ++length) {
      ends_[length] = ends_[length - 1] + (uint32_t{counts[length]} << (kLongest - length));
      ranks_[length + 1] = ranks_[length] + counts[length];
    }
  }

  bool is_complete() const { return ends_[kLongest] == 1U << kLongest; }
  bool is_incomplete() const { return ends_[kLongest] < 1U << kLongest; }

  // The codes of one length have the ranks from this, up to that of the next length.
  unsigned first_rank(unsigned length) const { return ranks_[length]; }
  unsigned first_code(unsigned length) const { return ends_[length - 1] >> (kLongest - length); }

  // `next` is 16 bits, with the first as the highest.
  Match match(uint32_t next) const {
    unsigned length = 1;
    for (unsigned each = 1; each <= kLongest; ++each) length += next >= ends_[each] ? 1 : 0;
    if (length > kLongest) return {};
    return {length, ranks_[length] + ((next - ends_[length - 1]) >> (kLongest - length))};
  }

 private:
  std::array<uint32_t, kLongest + 1> ends_{};  // past the last code of each length, filled up to 16 bits
  std::array<uint32_t, kLongest + 2> ranks_{};
};

}  // namespace dsverify
