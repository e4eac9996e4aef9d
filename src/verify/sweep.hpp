// Holds a file's extents to the manifest's, in one parallel pass in storage order.
#pragma once

#include "hash/extent.hpp"
#include "verify/operation.hpp"

namespace dsverify::verify {

// Which of a file's first `covered` bytes are the manifest's.
class ExtentMap {
 public:
  ExtentMap() = default;
  // The extents that are not whole in a file of `file_size` bytes start out as differing.
  ExtentMap(uint64_t covered, uint64_t file_size);

  // Different extents may be marked from different threads.
  void mark(uint64_t extent) { differs_[extent] = 1; }
  void forget_marks_after(uint64_t extent);

  bool all_match() const { return !first_difference(); }
  bool matches(uint64_t offset, uint64_t size) const;
  std::optional<uint64_t> first_difference() const;
  std::vector<bool> differing() const { return {differs_.begin(), differs_.end()}; }
  void mark_range(uint64_t begin, uint64_t end);
  // As Finding::map has it.
  std::string draw() const;
  // Gives the finding its map, and the range from the first difference to the last.
  void locate(Finding& finding) const;

 private:
  uint64_t covered_ = 0;
  uint64_t present_ = 0;
  std::vector<char> differs_;
};

hash::Algorithms algorithms_for(Hash hash);

// With `stop_early`, only the first difference is marked, and what follows it may not have been read.
// Only the extents that are `ours` are compared.
ExtentMap sweep(Operation& operation, const io::Source& file, uint64_t covered, const std::vector<bool>& ours,
                std::span<const hash::ExtentDigest> expected, Hash hash, bool stop_early);

// For digests that a walk has computed.
ExtentMap compare_extents(uint64_t covered, const std::vector<bool>& ours,
                          std::span<const hash::ExtentDigest> expected,
                          std::span<const hash::ExtentDigest> found, Hash hash);

// For a file whose records cannot be read.
std::vector<hash::ExtentDigest> digest_extents(Operation& operation, const io::Source& file,
                                               uint64_t covered);

}  // namespace dsverify::verify
