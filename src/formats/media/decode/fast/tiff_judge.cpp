#include "formats/media/decode/fast/tiff_judge.hpp"

#include <algorithm>
#include <tuple>

#include "core/flate/zlib_stream.hpp"

namespace dsverify::decode::fast {
namespace {

// Adds up the lengths of the strings that LZW's codes stand for (TIFF 6.0, section 13).
//
// Each code defines a string that is one byte longer than its own, in the next slot of the table. That
// slot's number also gives the code's width, so no step waits for the one before.
class LzwWalk {
 public:
  explicit LzwWalk(Bytes packed) : packed_(packed) { std::fill_n(lengths_.begin(), kClear, 1); }

  // Null unless it starts by clearing the table, has only defined codes, and has an end code.
  std::optional<uint64_t> unpacked_size() {
    walk_to_other_code();
    if (size_ != 0) return std::nullopt;
    while (last_code_ == kClear && !is_past_end()) walk_to_other_code();
    return last_code_ == kEnd && !is_past_end() ? std::optional(size_) : std::nullopt;
  }

 private:
  static constexpr unsigned kClear = 256;
  static constexpr unsigned kEnd = 257;
  static constexpr unsigned kFirstSlot = 258;
  static constexpr unsigned kSlots = 4096;

  bool is_past_end() const { return bit_ > 8 * packed_.size(); }

  // From an empty table to the first code that stands for no string, or until the table is full.
  void walk_to_other_code() {
    std::fill(&lengths_[kFirstSlot], lengths_.end(), 0);
    last_code_ = 0;
    // After the first two, the slots of each width come in fours.
    if (walk<9, 2>(kFirstSlot, 260) && walk<9, 4>(260, 512) && walk<10, 4>(512, 1024) &&
        walk<11, 4>(1024, 2048))
      walk<12, 4>(2048, kSlots);
  }

  // Says whether each code has stood for a string.
  template <unsigned kWidth, unsigned kCodesAtOnce>
  bool walk(size_t slot, size_t end_slot) {
    uint64_t bit = bit_;
    uint64_t size = size_;
    for (; slot < end_slot; slot += kCodesAtOnce, bit += kCodesAtOnce * kWidth) {
      const uint64_t bits = word_at(bit / 8) << bit % 8;
#pragma GCC unroll 4
      for (unsigned i = 0; i < kCodesAtOnce; ++i) {
        const size_t code = (bits >> (64 - (i + 1) * kWidth)) % (1U << kWidth);
        const unsigned length = lengths_[code];
        if (length == 0) [[unlikely]] {
          std::tie(last_code_, bit_, size_) = std::tuple(code, bit + (i + 1) * kWidth, size);
          return false;
        }
        size += length;
        lengths_[slot + i] = static_cast<uint16_t>(length + 1);
      }
    }
    std::tie(bit_, size_) = std::tuple(bit, size);
    return true;
  }

  // Zeros stand for what lies beyond the end.
  uint64_t word_at(size_t at) const {
    if (at + sizeof(uint64_t) <= packed_.size()) [[likely]]
      return load<uint64_t>(packed_, at, std::endian::big);
    std::array<char, sizeof(uint64_t)> last{};
    packed_.copy(last.data(), last.size(), std::min(at, packed_.size()));
    return load<uint64_t>(view(last), 0, std::endian::big);
  }

  Bytes packed_;
  uint64_t bit_ = 0;
  uint64_t size_ = 0;
  size_t last_code_ = 0;
  std::array<uint16_t, kSlots> lengths_{};  // zero for a code that stands for no string
};

bool inflates_to_its_size(const TiffPiece& piece) {
  uint64_t size = 0;
  return flate::inflate_zlib_stream(piece.packed,
                                    [&](Bytes output) { return (size += output.size()) <= piece.size; }) &&
         size == piece.size;
}

}  // namespace

bool all_unpack(TiffPacking packing, std::span<const TiffPiece> pieces) {
  return std::ranges::all_of(pieces, [&](const TiffPiece& piece) {
    return packing == TiffPacking::kLzw ? LzwWalk(piece.packed).unpacked_size() == piece.size
                                        : inflates_to_its_size(piece);
  });
}

}  // namespace dsverify::decode::fast
