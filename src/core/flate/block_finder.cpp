#include "core/flate/block_finder.hpp"

#include <bit>

#include "core/flate/inflater.hpp"

namespace dsverify::flate {
namespace {

// Encoders end a block well within this.
constexpr size_t kLongestSearch = 256 * kKiB;
constexpr size_t kLongestFixedPartOfHeader = 24;
// Bits that are no block soon break a rule, or end the stream.
constexpr size_t kProofOfNextBlock = kKiB;
// Bytes that were made to look like many blocks must not take long.
constexpr unsigned kMostTrials = 1000;

// 57 bits at least.
uint64_t bits_at(Bytes bytes, uint64_t bit) { return load<uint64_t>(bytes, bit / 8) >> bit % 8; }

// How much of a code of up to 7 bits, in 128ths, is taken by three symbols whose lengths have 3 bits each.
constexpr auto kShareOfThree = [] {
  std::array<uint8_t, 512> shares{};
  for (unsigned lengths = 0; lengths < shares.size(); ++lengths) {
    unsigned share = 0;
    for (unsigned rest = lengths; rest != 0; rest >>= 3) share += rest % 8 == 0 ? 0 : 128U >> rest % 8;
    shares[lengths] = static_cast<uint8_t>(share);
  }
  return shares;
}();

// Whether the code in which a block's header gives its other codes is complete. That of most bits is not.
bool has_complete_code(Bytes bytes, uint64_t header) {
  const uint64_t count = 4 + bits_at(bytes, header + 13) % 16;
  const uint64_t lengths = bits_at(bytes, header + 17) & ((uint64_t{1} << 3 * count) - 1);
  unsigned share = 0;
  for (unsigned shift = 0; shift < 63; shift += 9) share += kShareOfThree[(lengths >> shift) % 512];
  return share == 128;
}

class Finder {
 public:
  explicit Finder(Bytes bytes) : bytes_(bytes) {}

  std::optional<BlockStart> find() {
    constexpr size_t kStep = 4;
    for (size_t at = 2; at < kLongestSearch && at + kLongestFixedPartOfHeader <= bytes_.size(); at += kStep) {
      for (size_t size_at = at; size_at < at + kStep; ++size_at) {
        if (const std::optional<BlockStart> stored = stored_block_before(size_at)) return stored;
      }
      // The header of a dynamic block that is not the last starts with the bits 0, 0 and 1.
      const uint64_t bits = bits_at(bytes_, 8 * at);
      for (auto places = static_cast<uint32_t>(~bits & ~bits >> 1 & bits >> 2); places != 0;
           places &= places - 1) {
        const uint64_t header = 8 * at + static_cast<unsigned>(std::countr_zero(places));
        if (has_complete_code(bytes_, header) && can_be_read_from(header)) return BlockStart{header, header};
      }
    }
    return std::nullopt;
  }

 private:
  // Its header is three zeros, and its size is followed by the complement of that.
  std::optional<BlockStart> stored_block_before(size_t size_at) {
    constexpr unsigned kHeader = 3;
    constexpr unsigned kMostPadding = 7;
    if ((load<uint16_t>(bytes_, size_at) ^ load<uint16_t>(bytes_, size_at + 2)) != 0xFFFF)
      return std::nullopt;
    const auto zeros = static_cast<unsigned>(std::countl_zero(load<uint16_t>(bytes_, size_at - 2)));
    const BlockStart start{8 * size_at - std::min(zeros, kHeader + kMostPadding), 8 * size_at - kHeader};
    return zeros >= kHeader && can_be_read_from(start.last) ? std::optional(start) : std::nullopt;
  }

  bool can_be_read_from(uint64_t bit) {
    if (++trials_ > kMostTrials) return false;
    Bytes rest = bytes_.substr(bit / 8);
    inflater_.resume(Seam::take(rest, bit % 8), any_window_);
    Status status = Status::kHasMore;
    do status = inflater_.inflate_block(rest).status;
    while (status == Status::kHasMore && !inflater_.seam());
    rest = rest.substr(0, kProofOfNextBlock);
    while (status == Status::kHasMore) status = inflater_.inflate(rest).status;
    return status == Status::kNeedsInput;
  }

  Bytes bytes_;
  Inflater inflater_;
  std::string any_window_ = std::string(kLargestWindow, '\0');
  unsigned trials_ = 0;
};

}  // namespace

std::optional<BlockStart> find_block(Bytes bytes) { return Finder(bytes).find(); }

}  // namespace dsverify::flate
