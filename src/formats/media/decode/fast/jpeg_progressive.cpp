#include "formats/media/decode/fast/jpeg_progressive.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "formats/media/decode/fast/cpu.hpp"

namespace dsverify::decode::fast {
namespace {

// libjpeg's limit.
constexpr unsigned kHighestLowestBit = 13;
// A coefficient with more bits might wrap around to zero in libjpeg.
constexpr unsigned kMostCoefficientBits = 15;

// Gives the bit at which each block starts. Null unless the scan is sound.
std::optional<std::vector<uint32_t>> walk_dc(const Scan& scan) {
  std::vector<SymbolTable> tables;
  tables.reserve(scan.mcu.size());
  for (size_t i = 0; i < scan.mcu.size() && scan.bit_before == 0; ++i) {
    std::optional<SymbolTable> table = SymbolTable::of(scan.mcu[i].dc, true);
    if (!table) return std::nullopt;
    tables.push_back(std::move(*table));
  }
  std::vector<uint32_t> starts(scan.blocks);
  uint32_t* start = starts.data();
  for (const Interval& interval : scan.data.intervals()) {
    uint32_t bit = interval.begin;
    for (size_t mcus = interval.blocks / scan.mcu.size(); mcus != 0; --mcus) {
      for (size_t i = 0; i < scan.mcu.size(); ++i) {
        // A scan that refines has one bit for each block.
        const auto [length, size] =
            tables.empty() ? SymbolTable::Entry{1, 0} : tables[i].look_up(window_at(scan.data.bytes(), bit));
        *start++ = std::exchange(bit, bit + length + size);
        if (length == 0 || bit > interval.end) return std::nullopt;
      }
    }
    if (!interval.ends_at(bit)) return std::nullopt;
  }
  return starts;
}

// Of one interval of a scan of AC coefficients.
class BandWalk {
 public:
  BandWalk(const Scan& scan, const SymbolTable& table, const Interval& interval)
      : table_(table),
        interval_(interval),
        bytes_(scan.data.bytes()),
        bit_(interval.begin),
        first_(scan.first),
        last_(scan.last),
        band_((~uint64_t{0} << first_) & (~uint64_t{0} >> (kCoefficients - 1 - last_))),
        largest_size_(kMostCoefficientBits - scan.lowest_bit),
        refines_(scan.bit_before != 0) {}

  bool is_sound(std::span<uint64_t> blocks) {
    for (uint64_t& block : blocks) {
      if (blocks_to_skip_ != 0) {
        --blocks_to_skip_;
        if (refines_) skip_corrections(block & band_);
      } else if (bit_ > interval_.end || !(refines_ ? refine(block) : introduce(block))) {
        return false;
      }
    }
    return blocks_to_skip_ == 0 && interval_.ends_at(bit_);
  }

 private:
  bool introduce(uint64_t& block) {
    uint64_t ahead = window_at(bytes_, bit_);
    for (unsigned at = first_; at <= last_; ++at) {
      const uint64_t window = window_at(bytes_, bit_);
      const auto [length, symbol] = table_.look_up(ahead);
      const RunAndSize next(symbol);
      if (next.ends_block()) return end_blocks(window, length, next.run);
      at += next.run;
      if (at > last_ || next.size > largest_size_) return false;
      block |= static_cast<uint64_t>(next.size != 0) << at;
      ahead = advance(window, length + next.size);
    }
    return true;
  }

  // A run counts only zeros. Each other coefficient on the way has a bit that corrects it.
  bool refine(uint64_t& block) {
    uint64_t zeros = ~block & band_;
    uint64_t ahead = window_at(bytes_, bit_);
    for (unsigned at = first_; at <= last_;) {
      const uint64_t window = window_at(bytes_, bit_);
      const auto [length, symbol] = table_.look_up(ahead);
      const RunAndSize next(symbol);
      if (next.ends_block()) {
        skip_corrections((block & band_) >> at);
        return end_blocks(window, length, next.run);
      }
      zeros = without_lowest(zeros, next.run);
      if (zeros == 0 || next.size > 1) return false;
      const auto target = static_cast<unsigned>(std::countr_zero(zeros));
      const unsigned corrections = target - at - next.run;
      ahead = advance(window, length + next.size + corrections);
      block |= uint64_t{next.size} << target;
      zeros &= zeros - 1;
      at = target + 1;
    }
    return true;
  }

  // Returns at least the next 16 bits. Taking them from the old window saves waiting for a load.
  uint64_t advance(uint64_t window, unsigned bits) {
    bit_ += bits;
    if (bits > 40) [[unlikely]]
      return window_at(bytes_, bit_);
    return window << bits;
  }

  // Most runs are short, and their lengths cannot be predicted. So the first few take no branch.
  static uint64_t without_lowest(uint64_t bits, unsigned count) {
    constexpr unsigned kShortRun = 8;
    for (; count >= kShortRun; --count) bits &= bits - 1;
    std::array<uint64_t, kShortRun> without{bits};
#pragma GCC unroll 8
    for (unsigned i = 1; i < kShortRun; ++i) without[i] = without[i - 1] & (without[i - 1] - 1);
    return without[count];
  }

  void skip_corrections(uint64_t coefficients) { bit_ += static_cast<uint32_t>(std::popcount(coefficients)); }

  // The code is followed by how many more blocks have no new coefficient. An invalid code comes here too.
  bool end_blocks(uint64_t window, unsigned length, unsigned count_bits) {
    blocks_to_skip_ =
        (1U << count_bits) - 1 + static_cast<uint32_t>(window << length >> 32 >> (32 - count_bits));
    bit_ += length + count_bits;
    return length != 0;
  }

  const SymbolTable& table_;
  Interval interval_;
  const char* bytes_;
  uint32_t bit_;
  unsigned first_;
  unsigned last_;
  uint64_t band_;
  unsigned largest_size_;
  bool refines_;
  uint32_t blocks_to_skip_ = 0;
};

bool walk_ac(const Scan& scan, std::span<uint64_t> blocks, Route route) {
  const std::optional<SymbolTable> table = SymbolTable::of(scan.mcu[0].ac, false);
  if (!table) return false;
  for (const Interval& interval : scan.data.intervals()) {
    if (!run_by(route,
                [&] { return BandWalk(scan, *table, interval).is_sound(blocks.first(interval.blocks)); }))
      return false;
    blocks = blocks.subspan(interval.blocks);
  }
  return true;
}

}  // namespace

// Each scan has to take up its coefficients where the one before left them, and DC comes first.
bool Progression::note_band(const Scan& scan) {
  const bool valid_band = scan.first == 0
                              ? scan.last == 0
                              : scan.mcu.size() == 1 && scan.first <= scan.last && scan.last < kCoefficients;
  const bool refines = scan.bit_before != 0;
  if (!valid_band || scan.lowest_bit > kHighestLowestBit ||
      (refines && scan.lowest_bit + 1 != scan.bit_before))
    return false;
  for (size_t i = 0; i < scan.mcu.size(); ++i) {
    if (i != 0 && scan.mcu[i].component == scan.mcu[i - 1].component) continue;
    auto& lowest_bits = components_[scan.mcu[i].component].lowest_bits;
    for (unsigned each = scan.first; each <= scan.last; ++each) {
      if (refines ? lowest_bits[each] != scan.bit_before : lowest_bits[each].has_value()) return false;
      lowest_bits[each] = scan.lowest_bit;
    }
    if (!lowest_bits[0]) return false;
  }
  return true;
}

bool Progression::walk(const Scan& scan, Route route, DcTerms* terms) {
  if (!note_band(scan)) return false;
  if (scan.first == 0) {
    const std::optional<std::vector<uint32_t>> starts = walk_dc(scan);
    if (starts && terms != nullptr) terms->take(scan, *starts);
    return starts.has_value();
  }
  std::vector<uint64_t>& blocks = components_[scan.mcu[0].component].nonzero;
  blocks.resize(scan.blocks);
  return walk_ac(scan, blocks, route);
}

}  // namespace dsverify::decode::fast
