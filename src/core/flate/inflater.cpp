#include "core/flate/inflater.hpp"

#include <utility>

namespace dsverify::flate {
namespace {

constexpr size_t kRoom = kLargestWindow + 128 * kKiB;
// One round of a loop over symbols writes less than this.
constexpr size_t kSlack = 320;
constexpr size_t kLongBlock = 4 * kKiB;
// The first may take 15 bits, and each of the others 12.
constexpr int kLookUpsForRefill = 4;

// Literals, a match or the end of a block. It takes at most 48 bits.
struct Symbol {
  static Symbol take(Meaning meaning, BitReader& in, const Code& distances) {
    in.drop(meaning.bits);
    if (!meaning.is_number()) return {meaning};
    const size_t length = meaning.value + in.take(meaning.extra_bits());
    const Meaning back = distances.look_up(in.peek());
    in.drop(back.bits);
    if (!back.is_number()) return {};
    return {meaning, length, back.value + in.take(back.extra_bits())};
  }

  // `reach` is how far back there is output.
  bool is_valid(size_t reach) const { return meaning.kind != Meaning::kInvalid && distance <= reach; }

  Meaning meaning{};
  size_t length = 0;
  size_t distance = 0;
};

void put_bytes(char* out, Bytes bytes) { bytes.copy(out, bytes.size()); }

void put_bytes(char16_t* out, Bytes bytes) {
  std::ranges::transform(bytes, out, [](char byte) { return static_cast<uint8_t>(byte); });
}

// These return the new end of the output. They may write a few bytes beyond it.
char* put_literals(char* out, const Meaning& literals) {
  std::memcpy(out, encode(literals.value).data(), sizeof literals.value);
  return out + literals.kind;
}

char16_t* put_literals(char16_t* out, const Meaning& literals) {
  out[0] = literals.value & 0xFF;
  out[1] = literals.value >> 8;
  return out + literals.kind;
}

[[gnu::always_inline]] inline char* put_match(char* out, size_t length, size_t distance) {
  constexpr size_t kWord = 8;
  char* const end = out + length;
  if (distance >= 2 * kWord) {
    for (; out < end; out += 2 * kWord) std::memcpy(out, out - distance, 2 * kWord);
    return end;
  }
  // A short pattern is repeated until a whole word of it lies behind.
  for (; distance < kWord; out += distance, distance *= 2) std::memmove(out, out - distance, kWord);
  for (; out < end; out += kWord) std::memcpy(out, out - distance, kWord);
  return end;
}

[[gnu::always_inline]] inline char16_t* put_match(char16_t* out, size_t length, size_t distance) {
  put_match(reinterpret_cast<char*>(out), 2 * length, 2 * distance);
  return out + length;
}

}  // namespace

template <class Unit>
BasicInflater<Unit>::BasicInflater(size_t window)
    : window_(window), buffer_(std::make_unique_for_overwrite<Unit[]>(kRoom + kSlack)) {}

template <class Unit>
std::optional<Seam> BasicInflater<Unit>::seam() const {
  return is_at_seam_ ? std::optional(in_.seam()) : std::nullopt;
}

template <class Unit>
auto BasicInflater<Unit>::window() const -> Units {
  return Units(buffer_.get(), filled_).substr(filled_ - std::min(filled_, kLargestWindow));
}

template <class Unit>
void BasicInflater<Unit>::resume(Seam seam, Units window) {
  in_ = BitReader(seam);
  phase_ = Phase::kBlockStart;
  is_at_seam_ = true;
  block_start_ = filled_ = window.copy(buffer_.get(), kLargestWindow);
  dropped_ = 0;
}

template <class Unit>
auto BasicInflater<Unit>::run(Bytes& input, bool to_end_of_block) -> Result {
  if (!previous_block_size_) previous_block_size_ = input.size();
  if (filled_ >= kRoom) {
    window().copy(buffer_.get(), kLargestWindow);
    dropped_ += std::exchange(filled_, kLargestWindow) - kLargestWindow;
  }
  const size_t begin = filled_;
  in_.give(input);
  Stop stop;
  while (!stop) {
    stop = step();
    is_at_seam_ = !stop && to_end_of_block && phase_ == Phase::kBlockStart;
    if (is_at_seam_) stop = Status::kHasMore;
  }
  // What it holds then is the start of something that it could not finish.
  input = stop == Status::kNeedsInput ? input.substr(input.size()) : in_.give_back();
  return {*stop, Units(&buffer_[begin], filled_ - begin)};
}

template <class Unit>
auto BasicInflater<Unit>::step() -> Stop {
  switch (phase_) {
    case Phase::kBlockStart: return start_block();
    case Phase::kStoredSize: return read_stored_size();
    case Phase::kStored: return copy_stored();
    case Phase::kCounts: return read_counts();
    case Phase::kOwnLengths: return read_own_lengths();
    case Phase::kLengths: return read_lengths();
    case Phase::kSymbols:
      return filled_ >= kRoom ? Status::kHasMore : in_.can_refill() ? read_many_symbols() : read_one_symbol();
    case Phase::kDone: break;
  }
  return Status::kDone;
}

template <class Unit>
bool BasicInflater<Unit>::can_take(int bits) {
  in_.refill_with_rest();
  return in_.holds(bits);
}

template <class Unit>
auto BasicInflater<Unit>::start_block() -> Stop {
  enum Type { kStored, kFixed, kDynamic };
  if (!can_take(3)) return Status::kNeedsInput;
  is_last_block_ = in_.take(1) != 0;
  const unsigned type = in_.take(2);
  if (type > kDynamic) return Status::kInvalid;
  if (type == kStored) in_.drop_rest_of_byte();
  if (type == kFixed) codes_ = &BlockCodes::fixed();
  phase_ = type == kStored ? Phase::kStoredSize : type == kFixed ? Phase::kSymbols : Phase::kCounts;
  return {};
}

template <class Unit>
auto BasicInflater<Unit>::read_stored_size() -> Stop {
  if (!can_take(32)) return Status::kNeedsInput;
  stored_left_ = in_.take(16);
  if (stored_left_ + in_.take(16) != 0xFFFF) return Status::kInvalid;
  phase_ = Phase::kStored;
  return {};
}

template <class Unit>
auto BasicInflater<Unit>::copy_stored() -> Stop {
  if (stored_left_ == 0) return end_block();
  if (filled_ >= kRoom) return Status::kHasMore;
  const Bytes rest = in_.give_back();
  if (rest.empty()) return Status::kNeedsInput;
  const size_t copied = std::min({rest.size(), stored_left_, kRoom - filled_});
  put_bytes(&buffer_[filled_], rest.substr(0, copied));
  filled_ += copied;
  stored_left_ -= copied;
  in_.give(rest.substr(copied));
  return {};
}

template <class Unit>
auto BasicInflater<Unit>::read_counts() -> Stop {
  if (!can_take(14)) return Status::kNeedsInput;
  literal_count_ = 257 + in_.take(5);
  distance_count_ = 1 + in_.take(5);
  own_count_ = 4 + in_.take(4);
  if (literal_count_ > 286 || distance_count_ > 30) return Status::kInvalid;
  lengths_ = {};
  lengths_read_ = 0;
  phase_ = Phase::kOwnLengths;
  return {};
}

template <class Unit>
auto BasicInflater<Unit>::read_own_lengths() -> Stop {
  constexpr auto kOrder =
      std::to_array<uint8_t>({16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15});
  for (; lengths_read_ < own_count_; ++lengths_read_) {
    if (!can_take(3)) return Status::kNeedsInput;
    lengths_[kOrder[lengths_read_]] = static_cast<uint8_t>(in_.take(3));
  }
  if (!own_code_.build(Alphabet::kCodeLengths, std::span(lengths_).first(kOrder.size()), 7))
    return Status::kInvalid;
  lengths_read_ = 0;
  phase_ = Phase::kLengths;
  return {};
}

template <class Unit>
auto BasicInflater<Unit>::read_lengths() -> Stop {
  enum Run { kRepeat = 16, kFewZeros, kManyZeros };
  const std::span<uint8_t> lengths = std::span(lengths_).first(literal_count_ + distance_count_);
  while (lengths_read_ < lengths.size()) {
    in_.refill_with_rest();
    const Meaning meaning = own_code_.look_up(in_.peek());
    const unsigned symbol = meaning.value;
    const unsigned extra_bits = symbol < kRepeat ? 0 : symbol == kManyZeros ? 7 : symbol == kFewZeros ? 3 : 2;
    if (!in_.holds(static_cast<int>(meaning.bits + extra_bits))) return Status::kNeedsInput;
    in_.drop(meaning.bits);
    if (symbol < kRepeat) {
      lengths[lengths_read_++] = static_cast<uint8_t>(symbol);
      continue;
    }
    const size_t count = (symbol == kManyZeros ? 11 : 3) + in_.take(extra_bits);
    if ((symbol == kRepeat && lengths_read_ == 0) || count > lengths.size() - lengths_read_)
      return Status::kInvalid;
    std::fill_n(&lengths[lengths_read_], count, symbol == kRepeat ? lengths[lengths_read_ - 1] : uint8_t{0});
    lengths_read_ += count;
  }
  const unsigned table_bits = previous_block_size_ >= kLongBlock ? Code::kMostTableBits : 9;
  if (!dynamic_codes_.literals.build(Alphabet::kLiteralsAndLengths, lengths.first(literal_count_),
                                     table_bits) ||
      !dynamic_codes_.distances.build(Alphabet::kDistances, lengths.subspan(literal_count_), 8))
    return Status::kInvalid;
  codes_ = &dynamic_codes_;
  phase_ = Phase::kSymbols;
  return {};
}

// While input and room are plentiful. A write through `char*` might change any member, so all that the loop
// needs is local.
template <class Unit>
auto BasicInflater<Unit>::read_many_symbols() -> Stop {
  BitReader in = in_;
  Unit* const begin = buffer_.get();
  Unit* out = begin + filled_;
  const BlockCodes& codes = *codes_;
  const Meaning* const table = codes.literals.table();
  const uint64_t mask = codes.literals.mask();
  const size_t window = window_;
  const auto look_up = [&] { return table[in.peek() & mask]; };
  Meaning::Kind ending = Meaning::kNumber;
  in.refill();
  // The next symbol is looked up before each refill, so that it need not wait for that.
  for (Meaning next = look_up(); out < begin + kRoom && in.can_refill();) {
    in.refill();
    if (next.kind == Meaning::kLongCode) next = codes.literals.search(in.peek());
    if (next.is_literal()) {
#pragma GCC unroll 4
      for (int i = 0; i < kLookUpsForRefill; ++i) {
        in.drop(next.bits);
        out = put_literals(out, next);
        next = look_up();
        if (!next.is_literal()) break;
      }
      continue;
    }
    const Symbol symbol = Symbol::take(next, in, codes.distances);
    const bool valid = symbol.is_valid(std::min(static_cast<size_t>(out - begin), window));
    if (!valid || !symbol.meaning.is_number()) {
      ending = valid ? Meaning::kEndOfBlock : Meaning::kInvalid;
      break;
    }
    next = look_up();
    out = put_match(out, symbol.length, symbol.distance);
  }
  in_ = in;
  filled_ = static_cast<size_t>(out - begin);
  return ending == Meaning::kInvalid      ? Status::kInvalid
         : ending == Meaning::kEndOfBlock ? end_block()
                                          : Stop();
}

// Near the end of the input, a symbol counts only once it is known to be whole.
template <class Unit>
auto BasicInflater<Unit>::read_one_symbol() -> Stop {
  in_.refill_with_rest();
  BitReader trial = in_;
  const Symbol symbol = Symbol::take(codes_->literals.search(trial.peek()), trial, codes_->distances);
  if (trial.is_overdrawn()) return Status::kNeedsInput;
  if (!symbol.is_valid(std::min(filled_, window_))) return Status::kInvalid;
  in_ = trial;
  if (symbol.meaning.kind == Meaning::kEndOfBlock) return end_block();
  Unit* const out = &buffer_[filled_];
  filled_ += static_cast<size_t>((symbol.meaning.is_number() ? put_match(out, symbol.length, symbol.distance)
                                                             : put_literals(out, symbol.meaning)) -
                                 out);
  return {};
}

template <class Unit>
auto BasicInflater<Unit>::end_block() -> Stop {
  const uint64_t end = dropped_ + filled_;
  // Encoders flush with empty stored blocks.
  if (phase_ == Phase::kSymbols) previous_block_size_ = end - block_start_;
  block_start_ = end;
  phase_ = is_last_block_ ? Phase::kDone : Phase::kBlockStart;
  return {};
}

template class BasicInflater<char>;
template class BasicInflater<char16_t>;

}  // namespace dsverify::flate
