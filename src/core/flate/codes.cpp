#include "core/flate/codes.hpp"

#include <algorithm>

namespace dsverify::flate {
namespace {

constexpr unsigned kEndSymbol = 256;
constexpr unsigned kLongestMatch = 258;

uint16_t reversed(uint64_t bits) {
  bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
  bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
  bits = (bits & 0x0F0F) << 4 | (bits >> 4 & 0x0F0F);
  return static_cast<uint16_t>(bits << 8 | bits >> 8);
}

// The first two groups of symbols have no extra bits, and each further group has one more than the last.
Meaning number_for(unsigned symbol, unsigned in_group, unsigned least) {
  const unsigned extra = std::max(symbol / in_group, 1U) - 1;
  const unsigned above_least = extra == 0 ? symbol : (in_group + symbol % in_group) << extra;
  return {0, static_cast<uint8_t>(Meaning::kNumber + extra), static_cast<uint16_t>(least + above_least)};
}

// The fixed codes have two symbols of each kind that mean nothing.
Meaning meaning_of(Alphabet alphabet, unsigned symbol) {
  if (alphabet == Alphabet::kDistances) return symbol < 30 ? number_for(symbol, 2, 1) : Meaning{};
  if (symbol < kEndSymbol) return {0, Meaning::kOneLiteral, static_cast<uint16_t>(symbol)};
  if (symbol == kEndSymbol) return {0, Meaning::kEndOfBlock};
  if (symbol < 285) return number_for(symbol - kEndSymbol - 1, 4, 3);
  return symbol == 285 ? Meaning{0, Meaning::kNumber, kLongestMatch} : Meaning{};
}

}  // namespace

bool Code::build(Alphabet alphabet, std::span<const uint8_t> lengths, unsigned table_bits) {
  CanonicalCode::Counts counts{};
  for (const uint8_t length : lengths) ++counts[length];
  code_ = CanonicalCode(counts);
  // A block may need one symbol, or no distance at all.
  const bool may_be_incomplete =
      alphabet != Alphabet::kCodeLengths && counts[1] <= 1 && size_t{counts[0]} + counts[1] == lengths.size();
  if (!code_.is_complete() && !may_be_incomplete) return false;
  if (alphabet == Alphabet::kLiteralsAndLengths && lengths[kEndSymbol] == 0) return false;

  CanonicalCode::Counts given{};
  literals_ = {};
  for (unsigned symbol = 0; symbol < lengths.size(); ++symbol) {
    const uint8_t length = lengths[symbol];
    if (length == 0) continue;
    const unsigned rank = code_.first_rank(length) + given[length];
    codes_[rank] =
        reversed((code_.first_code(length) + given[length]++) << (CanonicalCode::kLongest - length));
    meanings_[rank] = meaning_of(alphabet, symbol);
    meanings_[rank].bits = length;
    if (symbol < kEndSymbol) ++literals_[length];
  }

  // The table grows by a bit at a time. What it holds so far does not depend on that bit.
  table_.resize(size_t{1} << table_bits);
  mask_ = table_.size() - 1;
  table_[0] = {0, Meaning::kLongCode};
  for (unsigned bits = 1; bits <= table_bits; ++bits) {
    const size_t half = size_t{1} << (bits - 1);
    std::copy_n(table_.data(), half, &table_[half]);
    for (unsigned rank = code_.first_rank(bits); rank < code_.first_rank(bits + 1); ++rank)
      table_[codes_[rank]] = meanings_[rank];
    if (alphabet == Alphabet::kLiteralsAndLengths) add_pairs_of_literals(bits);
  }
  return true;
}

// Those whose codes have so many bits together. A photograph is nearly all literals.
void Code::add_pairs_of_literals(unsigned bits) {
  Meaning* table = table_.data();
  for (unsigned length = 1; length < bits; ++length) {
    const unsigned firsts = code_.first_rank(length);
    const unsigned seconds = code_.first_rank(bits - length);
    const unsigned end_of_firsts = firsts + literals_[length];
    const unsigned end_of_seconds = literals_[length] == 0 ? 0 : seconds + literals_[bits - length];
    for (unsigned second = seconds; second < end_of_seconds; ++second) {
      Meaning* with_second = table + (size_t{codes_[second]} << length);
      const unsigned high_byte = unsigned{meanings_[second].value} << 8;
      for (unsigned first = firsts; first < end_of_firsts; ++first)
        with_second[codes_[first]] = {static_cast<uint8_t>(bits), Meaning::kTwoLiterals,
                                      static_cast<uint16_t>(meanings_[first].value | high_byte)};
    }
  }
}

Meaning Code::search(uint64_t next) const {
  const auto [length, rank] = code_.match(reversed(next));
  return length == 0 ? Meaning{} : meanings_[rank];
}

const BlockCodes& BlockCodes::fixed() {
  static const BlockCodes fixed = [] {
    BlockCodes codes;
    std::array<uint8_t, Code::kMostSymbols> lengths{};
    for (size_t i = 0; i < lengths.size(); ++i) lengths[i] = i < 144 || i >= 280 ? 8 : i < kEndSymbol ? 9 : 7;
    codes.literals.build(Alphabet::kLiteralsAndLengths, lengths, 9);
    lengths.fill(5);
    codes.distances.build(Alphabet::kDistances, std::span(lengths).first(32), 5);
    return codes;
  }();
  return fixed;
}

}  // namespace dsverify::flate
