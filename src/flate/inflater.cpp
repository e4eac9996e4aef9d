#include "decode/fast/inflate.hpp"

#include <algorithm>
#include <memory>

#include "decode/fast/cpu.hpp"
#include "decode/fast/deflate_codes.hpp"
#include "hash/crc.hpp"

namespace dsverify::decode::fast {
namespace {

constexpr size_t kWindow = 32 * kKiB;
constexpr size_t kPiece = 128 * kKiB;
// One round of the loop over symbols writes less than this.
constexpr size_t kSlackAfterOutput = 320;
constexpr int kLookUpsForRefill = 4;
constexpr unsigned kDistanceTableBits = 8;

// The first bit is the lowest.
class BitReader {
 public:
  explicit BitReader(Bytes bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  // Afterwards 56 bits may be dropped, and all 64 looked at. It reads at most 15 bytes past the last bit that
  // was used.
  void refill() {
    bits_ |= load<uint64_t>(Bytes(next_, sizeof(uint64_t)), 0) << count_;
    next_ += (63 - count_) / 8;
    count_ |= 56;
  }
  // While this is false, a refill stays within the slack.
  bool is_far_past_end() const { return next_ > end_ + sizeof(uint64_t); }

  uint64_t peek() const { return bits_; }
  void drop(unsigned count) {
    bits_ >>= count;
    count_ -= count;
  }
  unsigned take(unsigned count) {
    const auto value = static_cast<unsigned>(bits_ & ((uint64_t{1} << count) - 1));
    drop(count);
    return value;
  }
  // Of a length or a distance, whose code is next.
  unsigned take_number(const Meaning& meaning) {
    drop(meaning.bits);
    return meaning.value + take(meaning.extra_bits());
  }

  // The whole bytes that are left.
  Bytes rest() const {
    const char* at = next_ - count_ / 8;
    return at <= end_ ? Bytes(at, static_cast<size_t>(end_ - at)) : Bytes();
  }

 private:
  const char* next_;
  const char* end_;
  uint64_t bits_ = 0;
  unsigned count_ = 0;
};

// It may write up to 15 bytes too many.
void copy_match(char* out, size_t distance, size_t length) {
  constexpr size_t kWord = 8;
  const char* end = out + length;
  if (distance >= 2 * kWord) {
    for (; out < end; out += 2 * kWord) std::memcpy(out, out - distance, 2 * kWord);
    return;
  }
  // A short pattern is repeated until a whole word of it lies behind.
  for (; distance < kWord; out += distance, distance *= 2) std::memmove(out, out - distance, kWord);
  for (; out < end; out += kWord) std::memcpy(out, out - distance, kWord);
}

class Inflater {
 public:
  Inflater(Bytes blocks, size_t window, uint64_t expected_size, const std::function<bool(Bytes)>& take)
      : in_(blocks),
        window_(window),
        take_(take),
        table_bits_(expected_size < 16 * kKiB ? 9 : DeflateCode::kMostTableBits),
        room_(expected_size < kWindow + kPiece ? expected_size + 1 : kWindow + kPiece),
        buffer_(std::make_unique_for_overwrite<char[]>(room_ + kSlackAfterOutput)) {}

  bool run(Route route) {
    for (bool last = false; !last;) {
      if (in_.is_far_past_end()) return false;
      in_.refill();
      last = in_.take(1) != 0;
      if (!read_block(in_.take(2), route)) return false;
    }
    const Bytes trailer = in_.rest();
    return hand_over() && trailer.size() == sizeof adler_ &&
           load<uint32_t>(trailer, 0, std::endian::big) == adler_;
  }

 private:
  enum class Stop { kEndOfBlock, kBufferFull, kInvalid };

  bool read_block(unsigned type, Route route) {
    enum Type { kStored, kFixed, kDynamic };
    if (type == kStored) return copy_stored();
    if (!(type == kFixed ? use_fixed_codes() : type == kDynamic && read_codes())) return false;
    while (true) {
      const Stop stop = run_by(route, [&] { return read_symbols(); });
      if (stop != Stop::kBufferFull) return stop == Stop::kEndOfBlock;
      if (!make_room()) return false;
    }
  }

  bool copy_stored() {
    const Bytes rest = in_.rest();
    if (rest.size() < 4) return false;
    const size_t size = load<uint16_t>(rest, 0);
    if (size + load<uint16_t>(rest, 2) != 0xFFFF || size > rest.size() - 4) return false;
    for (Bytes stored = rest.substr(4, size); !stored.empty();) {
      if (filled_ >= room_ && !make_room()) return false;
      const size_t copied = stored.copy(&buffer_[filled_], room_ - filled_);
      filled_ += copied;
      stored.remove_prefix(copied);
    }
    in_ = BitReader(rest.substr(4 + size));
    return true;
  }

  bool use_fixed_codes() {
    std::array<uint8_t, DeflateCode::kMostSymbols> literals{};
    for (size_t i = 0; i < literals.size(); ++i) literals[i] = i < 144 || i >= 280 ? 8 : i < 256 ? 9 : 7;
    std::array<uint8_t, 32> distances{};
    distances.fill(5);
    return use_codes(literals, distances);
  }

  bool use_codes(std::span<const uint8_t> literals, std::span<const uint8_t> distances) {
    return literals_.build(Alphabet::kLiteralsAndLengths, literals, table_bits_) &&
           distances_.build(Alphabet::kDistances, distances, kDistanceTableBits);
  }

  // The lengths of a block's codes are written in a code of their own.
  bool read_codes() {
    constexpr auto kOrder =
        std::to_array<uint8_t>({16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15});
    constexpr size_t kMostLiterals = 286;
    constexpr size_t kMostDistances = 30;
    const size_t literals = 257 + in_.take(5);
    const size_t distances = 1 + in_.take(5);
    const size_t given = 4 + in_.take(4);
    if (literals > kMostLiterals || distances > kMostDistances) return false;
    std::array<uint8_t, kOrder.size()> own_lengths{};
    for (size_t i = 0; i < given && !in_.is_far_past_end(); ++i) {
      in_.refill();
      own_lengths[kOrder[i]] = static_cast<uint8_t>(in_.take(3));
    }
    std::array<uint8_t, kMostLiterals + kMostDistances> room{};
    const std::span<uint8_t> lengths = std::span(room).first(literals + distances);
    return code_lengths_.build(Alphabet::kCodeLengths, own_lengths, 7) && read_lengths(lengths) &&
           use_codes(lengths.first(literals), lengths.subspan(literals));
  }

  bool read_lengths(std::span<uint8_t> lengths) {
    enum Symbol { kRepeat = 16, kFewZeros, kManyZeros };
    for (size_t at = 0; at < lengths.size();) {
      if (in_.is_far_past_end()) return false;
      in_.refill();
      const Meaning meaning = code_lengths_.look_up(in_.peek());
      in_.drop(meaning.bits);
      if (meaning.value < kRepeat) {
        lengths[at++] = static_cast<uint8_t>(meaning.value);
        continue;
      }
      const bool repeats = meaning.value == kRepeat;
      const size_t count = meaning.value == kManyZeros ? 11 + in_.take(7) : 3 + in_.take(repeats ? 2 : 3);
      if ((repeats && at == 0) || count > lengths.size() - at) return false;
      std::fill_n(&lengths[at], count, repeats ? lengths[at - 1] : uint8_t{0});
      at += count;
    }
    return true;
  }

  // A write through `char*` might change any member, so all that the loop needs is local.
  Stop read_symbols() {
    BitReader in = in_;
    char* const begin = buffer_.get();
    const char* const full = begin + room_;
    char* out = begin + filled_;
    const Meaning* const table = literals_.table();
    const uint64_t mask = literals_.mask();
    const size_t window = window_;
    const auto stop = [&](Stop why) {
      in_ = in;
      filled_ = static_cast<size_t>(out - begin);
      return why;
    };
    const auto put = [&](const Meaning& literals) {
      std::memcpy(out, encode(literals.value).data(), sizeof literals.value);
      out += literals.kind;
      in.drop(literals.bits);
    };
    const auto look_up = [&] { return &table[in.peek() & mask]; };
    if (in.is_far_past_end()) return Stop::kInvalid;
    in.refill();
    // The next symbol is looked up before each refill, so that it need not wait for that.
    for (const Meaning* next = look_up(); out < full;) {
      if (in.is_far_past_end()) return Stop::kInvalid;
      in.refill();
      if (next->is_literal()) {
#pragma GCC unroll 4
        for (int i = 0; i < kLookUpsForRefill; ++i) {
          put(*next);
          next = look_up();
          if (!next->is_literal()) break;
        }
        continue;
      }
      const Meaning meaning = next->kind == Meaning::kLongCode ? literals_.look_up_long(in.peek()) : *next;
      if (meaning.is_literal()) {
        put(meaning);
        next = look_up();
        continue;
      }
      if (!meaning.is_number()) {
        in.drop(meaning.bits);
        return stop(meaning.kind == Meaning::kEndOfBlock ? Stop::kEndOfBlock : Stop::kInvalid);
      }
      const size_t length = in.take_number(meaning);
      const Meaning back = distances_.look_up(in.peek());
      const size_t distance = in.take_number(back);
      if (!back.is_number() || distance > std::min(static_cast<size_t>(out - begin), window))
        return Stop::kInvalid;
      next = look_up();
      copy_match(out, distance, length);
      out += length;
    }
    return stop(Stop::kBufferFull);
  }

  bool hand_over() {
    const Bytes piece(&buffer_[handed_over_], filled_ - handed_over_);
    adler_ = hash::adler32(adler_, piece);
    handed_over_ = filled_;
    return take_(piece);
  }

  // A smaller buffer was made for all that was expected.
  bool make_room() {
    if (room_ < kWindow + kPiece || !hand_over()) return false;
    std::memcpy(buffer_.get(), &buffer_[filled_ - kWindow], kWindow);
    filled_ = handed_over_ = kWindow;
    return true;
  }

  BitReader in_;
  size_t window_;
  const std::function<bool(Bytes)>& take_;
  unsigned table_bits_;
  size_t room_;
  std::unique_ptr<char[]> buffer_;
  size_t filled_ = 0;
  size_t handed_over_ = 0;
  uint32_t adler_ = 1;
  DeflateCode literals_;
  DeflateCode distances_;
  DeflateCode code_lengths_;
};

}  // namespace

bool inflate_strictly(Bytes stream, uint64_t expected_size, Route route,
                      const std::function<bool(Bytes)>& take) {
  constexpr unsigned kDeflate = 8;
  constexpr unsigned kHasDictionary = 0x20;
  if (stream.size() < 2) return false;
  const unsigned header = load<uint16_t>(stream, 0, std::endian::big);
  const size_t window = size_t{256} << (header >> 12);
  if (header % 31 != 0 || (header >> 8 & 15) != kDeflate || (header & kHasDictionary) != 0 ||
      window > kWindow)
    return false;
  return Inflater(stream.substr(2), window, expected_size, take).run(route);
}

}  // namespace dsverify::decode::fast
