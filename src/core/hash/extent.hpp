// Extents are one level of the fs-verity Merkle tree: 128 blocks of 4 KiB under one digest.
#pragma once

#include <span>
#include <vector>

#include "core/hash/batch.hpp"

namespace dsverify::hash {

constexpr uint64_t kBlockSize = 4 * kKiB;
constexpr uint64_t kBlocksPerExtent = kBlockSize / sizeof(Sha256);
constexpr uint64_t kExtentSize = kBlocksPerExtent * kBlockSize;

constexpr uint64_t extent_count(uint64_t length) { return divide_up(length, kExtentSize); }

struct ExtentDigest {
  Sha256 sha256{};
  Xxh128 xxh128{};
  bool operator==(const ExtentDigest&) const = default;
};

enum class Algorithms { kSha256, kXxh3, kBoth };

// Hashes `bytes`, which start at `offset` in their file, on an extent boundary, and end on one or
// with the covered length. `out` takes one digest an extent. The `riders` are hashed in the same
// batch: blocks of equal length keep the lanes full around messages of mixed length.
void hash_extents(const Kernel& kernel, Algorithms algorithms, uint64_t offset, Bytes bytes,
                  std::span<ExtentDigest> out, std::vector<Job> riders = {});

// The fs-verity digest (SHA-256, 4 KiB blocks, no salt) of `length` bytes with these extents.
Sha256 page_digest(std::span<const ExtentDigest> extents, uint64_t length);

}  // namespace dsverify::hash
