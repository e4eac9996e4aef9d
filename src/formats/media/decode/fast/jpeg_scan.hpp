// One scan of a JPEG, in the form that the walks need.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/base/canonical_code.hpp"
#include "formats/media/decode/fast/jpeg_judge.hpp"

namespace dsverify::decode::fast {

constexpr unsigned kCoefficients = 64;
// The most bits that a difference of DC coefficients has, at a precision of 8.
constexpr unsigned kLargestDcSize = 11;

// A table that libjpeg accepts.
struct JpegCode {
  static std::optional<JpegCode> of(const HuffmanTable& table, bool is_dc);

  uint8_t symbol(unsigned rank) const { return static_cast<uint8_t>(symbols[rank]); }

  CanonicalCode code;
  std::string symbols;
};

// Decodes one symbol at a time.
class SymbolTable {
 public:
  struct Entry {
    uint8_t length = 0;  // zero if there is no such code
    uint8_t symbol = 0;
  };

  // Null if libjpeg might refuse the table.
  static std::optional<SymbolTable> of(const HuffmanTable& table, bool is_dc);

  Entry look_up(uint64_t window) const {
    const Entry entry = entries_[window >> (64 - kBits)];
    return entry.length != 0 ? entry : look_up_long(window);
  }

 private:
  static constexpr unsigned kBits = 10;

  explicit SymbolTable(JpegCode code);
  [[gnu::noinline]] Entry look_up_long(uint64_t window) const;

  JpegCode code_;
  std::array<Entry, 1U << kBits> entries_{};
};

// An AC symbol: so many zeros, and then a coefficient of so many bits.
struct RunAndSize {
  explicit RunAndSize(unsigned symbol) : run(symbol >> 4), size(symbol & 15) {}

  // Without a coefficient, the longest run stands for 16 zeros, and any other says that the rest are zeros.
  bool ends_block() const { return size == 0 && run != 15; }

  unsigned run;
  unsigned size;
};

// The bits between two restart markers.
struct Interval {
  // An encoder fills up the last byte, and no more.
  bool ends_at(uint32_t bit) const { return bit <= end && end - bit < 8; }

  uint32_t begin;
  uint32_t end;
  uint32_t blocks;
};

// A scan's coded data, without its markers and the zeros that follow each 0xFF.
class CodedData {
 public:
  // So many bytes past the end may be read, which is more than one block can take.
  static constexpr size_t kSlack = 512;

  // Takes it from the front of `rest`. Null unless it has the restart markers that are due, and then another.
  static std::optional<CodedData> take(Bytes& rest, uint32_t blocks, uint32_t blocks_per_interval);

  std::span<const Interval> intervals() const { return intervals_; }
  const char* bytes() const { return bytes_.get(); }

 private:
  std::unique_ptr<char[]> bytes_;
  std::vector<Interval> intervals_;
};

// At least 57 bits, with the one at `bit` as the highest.
inline uint64_t window_at(const char* bytes, uint32_t bit) {
  return load<uint64_t>(Bytes(bytes + bit / 8, sizeof(uint64_t)), 0, std::endian::big) << (bit % 8);
}

struct Scan {
  // One block of an MCU.
  struct Block {
    size_t component;
    HuffmanTable dc;
    HuffmanTable ac;
  };

  std::vector<Block> mcu{};
  uint32_t blocks = 0;
  // The band of coefficients, and which of their bits it has.
  unsigned first = 0;
  unsigned last = 0;
  unsigned bit_before = 0;  // zero unless it refines an earlier scan
  unsigned lowest_bit = 0;
  CodedData data{};
};

// Takes the tables before a scan into `header`, and the scan, from the front of `rest`. Null for anything
// else.
std::optional<Scan> take_scan(JpegHeader& header, Bytes& rest);

}  // namespace dsverify::decode::fast
