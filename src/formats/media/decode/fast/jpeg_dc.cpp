#include "formats/media/decode/fast/jpeg_dc.hpp"

#include <algorithm>

namespace dsverify::decode::fast {
namespace {

// The code gives a number of bits. Those follow, and start with a zero if the difference is negative.
int difference_at(const SymbolTable& table, uint64_t window) {
  const auto [length, size] = table.look_up(window);
  const auto bits = static_cast<int>(window << length >> 32 >> (32 - size));
  return bits < (1 << size) / 2 ? bits + 1 - (1 << size) : bits;
}

}  // namespace

DcTerms::DcTerms(const JpegHeader& header)
    : sampling_(header.components[0]),
      width_(divide_up(header.width, 8)),
      height_(divide_up(header.height, 8)),
      row_size_(round_up(width_, sampling_.across)),
      terms_(row_size_ * round_up(height_, sampling_.down)) {}

void DcTerms::take(const Scan& scan, std::span<const uint32_t> starts) {
  if (scan.mcu[0].component != 0) return;
  // A scan of one component goes block by block, whatever its sampling.
  const size_t across = scan.mcu.size() == 1 ? 1 : sampling_.across;
  const size_t down = scan.mcu.size() == 1 ? 1 : sampling_.down;
  std::optional<SymbolTable> table;
  if (scan.bit_before == 0) table = SymbolTable::of(scan.mcu[0].dc, true);
  size_t left = 0;
  size_t top = 0;
  for (const Interval& interval : scan.data.intervals()) {
    int predicted = 0;
    for (size_t mcus = interval.blocks / scan.mcu.size(); mcus != 0; --mcus) {
      const uint32_t* start = starts.data();
      for (size_t y = top; y < top + down; ++y) {
        for (int16_t& term : std::span(terms_).subspan(y * row_size_ + left, across)) {
          const uint64_t window = window_at(scan.data.bytes(), *start++);
          // A scan that refines has one more bit of each term.
          const int bits =
              table ? predicted += difference_at(*table, window) : static_cast<int>(window >> 63);
          term = static_cast<int16_t>(term | bits << scan.lowest_bit);
        }
      }
      starts = starts.subspan(scan.mcu.size());
      left = left + across < width_ ? left + across : 0;
      top += left == 0 ? down : 0;
    }
  }
}

std::string DcTerms::pixels(int step) const {
  std::string pixels(width_ * height_, '\0');
  for (size_t y = 0; y < height_; ++y) {
    for (size_t x = 0; x < width_; ++x) {
      // libjpeg keeps ten bits of the level before it clamps that.
      const int level = (((terms_[y * row_size_ + x] * step + 4) >> 3) + 512) & 1023;
      pixels[y * width_ + x] = static_cast<char>(std::clamp(level - 512 + 128, 0, 255));
    }
  }
  return pixels;
}

}  // namespace dsverify::decode::fast
