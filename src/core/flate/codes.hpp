// The Huffman codes of a deflate block (RFC 1951), as tables that the next bits index.
#pragma once

#include <span>
#include <vector>

#include "core/base/canonical_code.hpp"

namespace dsverify::flate {

// What one or two codes stand for.
struct Meaning {
  enum Kind : uint8_t {
    // These two are also how many bytes `value` has.
    kOneLiteral = 1,
    kTwoLiterals = 2,
    // A length or a distance: `value`, plus the number in the extra bits after its code.
    // Their count is added to this kind.
    kNumber = 16,
    kEndOfBlock = 32,
    kLongCode,
    kInvalid,
  };

  bool is_literal() const { return kind <= kTwoLiterals; }
  bool is_number() const { return (kind & kNumber) != 0; }
  unsigned extra_bits() const { return kind & 15U; }

  uint8_t bits = 0;  // of its codes
  uint8_t kind = kInvalid;
  uint16_t value = 0;
};

enum class Alphabet { kLiteralsAndLengths, kDistances, kCodeLengths };

class Code {
 public:
  static constexpr unsigned kMostTableBits = 12;
  static constexpr size_t kMostSymbols = 288;

  // False unless zlib would accept these lengths of codes.
  bool build(Alphabet alphabet, std::span<const uint8_t> lengths, unsigned table_bits);

  // The table has the codes of up to `table_bits`. `next` has the first bit as its lowest.
  const Meaning* table() const { return table_.data(); }
  uint64_t mask() const { return mask_; }
  // For one code of any length.
  [[gnu::noinline]] Meaning search(uint64_t next) const;
  Meaning look_up(uint64_t next) const {
    const Meaning meaning = table_[next & mask_];
    return meaning.kind == Meaning::kLongCode ? search(next) : meaning;
  }

 private:
  void add_pairs_of_literals(unsigned bits);

  CanonicalCode code_;
  uint64_t mask_ = 0;
  // By rank. The codes are in the order that their bits are read in.
  std::array<Meaning, kMostSymbols> meanings_;
  std::array<uint16_t, kMostSymbols> codes_{};
  std::array<uint16_t, CanonicalCode::kLongest + 1> literals_{};  // how many have each length
  std::vector<Meaning> table_;
};

struct BlockCodes {
  // Those of a block that gives none of its own.
  static const BlockCodes& fixed();

  Code literals;
  Code distances;
};

}  // namespace dsverify::flate
