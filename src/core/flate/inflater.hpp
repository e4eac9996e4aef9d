// Inflates a deflate stream (RFC 1951), and accepts just what zlib does, since loaders inflate with that.
//
// The fast libraries cannot stand in for it. libdeflate and ISA-L both accept damaged block headers that
// zlib refuses, and where the output stays the same, no checksum shows it.
#pragma once

#include <memory>
#include <optional>

#include "core/flate/bit_reader.hpp"
#include "core/flate/codes.hpp"

namespace dsverify::flate {

constexpr size_t kLargestWindow = 32 * kKiB;

enum class Status { kNeedsInput, kHasMore, kDone, kInvalid };

// Each unit of its output is a byte. One that is wider can also be whatever the caller has put in its window.
template <class Unit>
class BasicInflater {
 public:
  using Units = std::basic_string_view<Unit>;
  struct Result {
    Status status;
    Units output;  // it lasts until the next call
  };

  // No match may reach further back than `window`.
  explicit BasicInflater(size_t window = kLargestWindow);
  BasicInflater(const BasicInflater&) = delete;
  BasicInflater& operator=(const BasicInflater&) = delete;
  ~BasicInflater() = default;

  // Takes what it uses from the front of `input`. Not for after kDone or kInvalid.
  Result inflate(Bytes& input) { return run(input, false); }
  // The same, but it goes no further than to the end of a block.
  Result inflate_block(Bytes& input) { return run(input, true); }

  // Null unless the last call has ended a block, and another follows.
  std::optional<Seam> seam() const;
  // The end of the output so far, as far back as a match can reach.
  Units window() const;
  // Goes on from another place between two blocks.
  void resume(Seam seam, Units window);

 private:
  enum class Phase { kBlockStart, kStoredSize, kStored, kCounts, kOwnLengths, kLengths, kSymbols, kDone };
  // Null to go on.
  using Stop = std::optional<Status>;

  Result run(Bytes& input, bool to_end_of_block);
  Stop step();
  bool can_take(int bits);
  Stop start_block();
  Stop read_stored_size();
  Stop copy_stored();
  Stop read_counts();
  Stop read_own_lengths();
  Stop read_lengths();

  Stop read_many_symbols();
  Stop read_one_symbol();
  Stop end_block();

  size_t window_;
  BitReader in_;
  Phase phase_ = Phase::kBlockStart;
  bool is_last_block_ = false;
  bool is_at_seam_ = false;
  // Large tables pay only for a long block, and a block is likely to be as long as the one before.
  std::optional<size_t> previous_block_size_;

  std::unique_ptr<Unit[]> buffer_;  // the window, and then the new output
  size_t filled_ = 0;
  uint64_t dropped_ = 0;      // from its front
  uint64_t block_start_ = 0;  // in all the output

  size_t stored_left_ = 0;
  // A block's header gives the lengths of its codes, in a code of their own whose lengths come first.
  size_t literal_count_ = 0;
  size_t distance_count_ = 0;
  size_t own_count_ = 0;
  size_t lengths_read_ = 0;
  std::array<uint8_t, Code::kMostSymbols + 30> lengths_{};
  Code own_code_;
  BlockCodes dynamic_codes_;
  const BlockCodes* codes_ = nullptr;
};

using Inflater = BasicInflater<char>;
using WideInflater = BasicInflater<char16_t>;

}  // namespace dsverify::flate
