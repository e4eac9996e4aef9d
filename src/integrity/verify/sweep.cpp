#include "integrity/verify/sweep.hpp"

#include <algorithm>

#include "core/base/parallel.hpp"

namespace dsverify::verify {
namespace {

using hash::ExtentDigest;
using hash::kExtentSize;

bool same(const ExtentDigest& a, const ExtentDigest& b, Hash hash) {
  return hash == Hash::kSha256 ? a.sha256 == b.sha256 : a.xxh128 == b.xxh128;
}

hash::Algorithms algorithms_for(Hash hash) {
  return hash == Hash::kSha256 ? hash::Algorithms::kSha256 : hash::Algorithms::kXxh3;
}

// An extent at a time, so that it is hashed while it is still in the core's own cache. `on_extent`
// gets null for one that could not be read, and returns whether to go on.
void for_each_extent(const Runtime& runtime, const io::Source& file, uint64_t length,
                     const std::vector<bool>& ours, hash::Algorithms algorithms,
                     const std::function<bool(uint64_t, const ExtentDigest*)>& on_extent) {
  std::atomic<bool> stopped = false;
  uint64_t next = 0;
  parallel::drain(
      [&]() -> parallel::Task {
        while (next < length && !ours[next / kExtentSize]) next += kExtentSize;
        if (next >= length || stopped) return {};
        return [&, offset = std::exchange(next, next + kExtentSize)] {
          const io::Chunk chunk = file.read(offset, std::min(kExtentSize, length - offset));
          ExtentDigest digest;
          hash::hash_extents(runtime.kernel, algorithms, offset, chunk.bytes(), {&digest, 1});
          if (!on_extent(offset / kExtentSize, chunk.whole() ? &digest : nullptr)) stopped = true;
        };
      },
      {length > 8 * kExtentSize ? file.readers_in_order() : 0, io::kReadersOfASlowLink});
}

}  // namespace

ExtentMap::ExtentMap(uint64_t covered, uint64_t file_size)
    : covered_(covered), present_(std::min(covered, file_size)), differs_(hash::extent_count(covered)) {
  if (file_size >= covered) return;
  std::fill(differs_.begin() + static_cast<ptrdiff_t>(file_size / kExtentSize), differs_.end(), 1);
}

void ExtentMap::forget_marks_after(uint64_t extent) {
  std::fill(differs_.begin() + static_cast<ptrdiff_t>(extent + 1), differs_.end(), 0);
}

bool ExtentMap::matches(uint64_t offset, uint64_t size) const {
  if (offset + size > covered_) return false;
  for (uint64_t extent = offset / kExtentSize; extent < hash::extent_count(offset + size); ++extent) {
    if (differs_[extent] != 0) return false;
  }
  return true;
}

std::optional<uint64_t> ExtentMap::first_difference() const {
  const auto found = std::find(differs_.begin(), differs_.end(), 1);
  return found == differs_.end() ? std::nullopt
                                 : std::optional(static_cast<uint64_t>(found - differs_.begin()));
}

void ExtentMap::mark_range(uint64_t begin, uint64_t end) {
  for (uint64_t extent = begin / kExtentSize; extent < hash::extent_count(std::min(end, covered_)); ++extent)
    mark(extent);
}

std::string ExtentMap::draw() const {
  constexpr uint64_t kCells = 64;
  // The extent in which a file was cut differs for that reason alone.
  const uint64_t whole = present_ == covered_ ? differs_.size() : present_ / kExtentSize;
  const auto differs = [&](uint64_t extent) { return extent < whole && differs_[extent] != 0; };
  std::string map(kCells, '.');
  for (uint64_t cell = 0; cell < kCells; ++cell) {
    const uint64_t begin = covered_ * cell / kCells;
    const uint64_t end = covered_ * (cell + 1) / kCells;
    for (uint64_t extent = begin / kExtentSize; extent < hash::extent_count(end); ++extent) {
      if (!differs(extent)) continue;
      // A lone extent gets the one cell that has its middle.
      const uint64_t middle = (extent * kExtentSize + std::min((extent + 1) * kExtentSize, covered_)) / 2;
      if (differs(extent - 1) || differs(extent + 1)) map[cell] = '#';
      if (map[cell] == '.' && middle >= begin && middle < end) map[cell] = 'x';
    }
    if (end > present_) map[cell] = '_';
  }
  return map;
}

void ExtentMap::locate(Finding& finding) const {
  const std::optional<uint64_t> first = first_difference();
  if (!first) return;
  finding.map = draw();
  const auto end = static_cast<uint64_t>(differs_.rend() - std::find(differs_.rbegin(), differs_.rend(), 1));
  finding.offset = *first * kExtentSize;
  finding.length = std::min(end * kExtentSize, covered_) - *first * kExtentSize;
}

ListedExtents::ListedExtents(const Manifest& manifest, const manifest::Pages& pages, std::vector<bool> ours,
                             Hash hash)
    : covered_(pages.covered),
      ours_(std::move(ours)),
      hash_(hash),
      expected_(manifest.reader->extents(pages)) {}

ExtentMap ListedExtents::sweep(const Runtime& runtime, const io::Source& file, Until until) const {
  ExtentMap map(covered_, file.size());
  const uint64_t present = file.size() >= covered_ ? covered_ : round_down(file.size(), kExtentSize);
  for_each_extent(runtime, file, present, ours_, algorithms_for(hash_),
                  [&](uint64_t extent, const ExtentDigest* digest) {
                    if (digest != nullptr && same(*digest, expected_[extent], hash_)) return true;
                    map.mark(extent);
                    return until == Until::kEnd;
                  });
  const std::optional<uint64_t> first = map.first_difference();
  if (first && until == Until::kFirstDifference) map.forget_marks_after(*first);
  return map;
}

void ListedExtents::add_to(container::WalkPlan& plan) {
  walked_.resize(expected_.size());
  plan.extents = walked_;
  plan.extents_length = covered_;
  plan.extent_algorithms = algorithms_for(hash_);
}

ExtentMap ListedExtents::compare_with_walk() const {
  ExtentMap map(covered_, covered_);
  for (size_t i = 0; i < expected_.size(); ++i) {
    if (ours_[i] && !same(expected_[i], walked_[i], hash_)) map.mark(i);
  }
  return map;
}

std::vector<ExtentDigest> digest_extents(const Runtime& runtime, const io::Source& file, uint64_t covered) {
  std::vector<ExtentDigest> extents(hash::extent_count(covered));
  for_each_extent(runtime, file, covered, std::vector(extents.size(), true), hash::Algorithms::kBoth,
                  [&](uint64_t extent, const ExtentDigest* digest) {
                    if (digest != nullptr) extents[extent] = *digest;
                    return true;
                  });
  return extents;
}

}  // namespace dsverify::verify
