// Holds a file's extents to the manifest's, in one parallel pass in storage order.
#pragma once

#include "core/hash/extent.hpp"
#include "integrity/verify/subject.hpp"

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

// After kFirstDifference, only that one is marked, and what follows it may not have been read.
enum class Until { kEnd, kFirstDifference };

inline Until until(bool stops) { return stops ? Until::kFirstDifference : Until::kEnd; }

// The extents that a manifest lists for a file. Only those that are `ours` are compared.
class ListedExtents {
 public:
  // Both throw manifest::Damaged and manifest::Unreadable.
  ListedExtents(const Manifest& manifest, const manifest::Pages& pages, std::vector<bool> ours, Hash hash);
  ListedExtents(const Subject& subject, Hash hash)
      : ListedExtents(*subject.item.manifest, *subject.item.expected->pages, subject.ours, hash) {}

  const hash::ExtentDigest& operator[](uint64_t extent) const { return expected_[extent]; }

  ExtentMap sweep(const Runtime& runtime, const io::Source& file, Until until) const;

  // In place of a sweep, has a walk hash the extents as it reads them. The file is not short.
  void add_to(container::WalkPlan& plan);
  ExtentMap compare_with_walk() const;

 private:
  uint64_t covered_;
  std::vector<bool> ours_;
  Hash hash_;
  std::vector<hash::ExtentDigest> expected_;
  std::vector<hash::ExtentDigest> walked_;
};

// For a file whose records cannot be read.
std::vector<hash::ExtentDigest> digest_extents(const Runtime& runtime, const io::Source& file,
                                               uint64_t covered);

}  // namespace dsverify::verify
