#include "core/hash/extent.hpp"

#include <linux/fsverity.h>

#include <algorithm>

namespace dsverify::hash {
namespace {

// The `index`th block of a tree level, which is padded to whole blocks.
Bytes block_of(const std::vector<Sha256>& level, size_t index) {
  return {reinterpret_cast<const char*>(&level[index * kBlocksPerExtent]), kBlockSize};
}

}  // namespace

void hash_extents(const Kernel& kernel, Algorithms algorithms, uint64_t offset, Bytes bytes,
                  std::span<ExtentDigest> out, std::vector<Job> riders) {
  const size_t extents = extent_count(bytes.size());
  if (algorithms != Algorithms::kSha256) {
    for (size_t i = 0; i < extents; ++i) out[i].xxh128 = xxh128(bytes.substr(i * kExtentSize, kExtentSize));
  }
  if (algorithms == Algorithms::kXxh3) return kernel.run(riders);

  std::vector<Job> jobs = std::move(riders);
  std::vector<Sha256> blocks(extents * kBlocksPerExtent);
  std::string last_block;
  for (size_t at = 0; at < bytes.size(); at += kBlockSize) {
    Bytes block = bytes.substr(at, kBlockSize);
    if (block.size() < kBlockSize) block = last_block.assign(block).append(kBlockSize - block.size(), '\0');
    jobs.push_back({block, &blocks[at / kBlockSize]});
  }
  kernel.run(jobs);

  // fs-verity builds no tree over a file of one block.
  if (offset == 0 && extents == 1 && bytes.size() <= kBlockSize) {
    out[0].sha256 = blocks[0];
    return;
  }
  jobs.clear();
  for (size_t i = 0; i < extents; ++i) jobs.push_back({block_of(blocks, i), &out[i].sha256});
  kernel.run(jobs);
}

Sha256 page_digest(std::span<const ExtentDigest> extents, uint64_t length) {
  std::vector<Sha256> level;
  for (const ExtentDigest& extent : extents) level.push_back(extent.sha256);
  while (level.size() > 1) {
    level.resize(round_up(level.size(), kBlocksPerExtent));
    std::vector<Sha256> above(level.size() / kBlocksPerExtent);
    for (size_t i = 0; i < above.size(); ++i) above[i] = sha256(block_of(level, i));
    level = std::move(above);
  }
  // struct fsverity_descriptor: version, algorithm, log2 of the block size, salt size, four
  // reserved bytes, the length, the root, and zeros.
  std::string descriptor = {1, FS_VERITY_HASH_ALG_SHA256, std::countr_zero(kBlockSize), 0, 0, 0, 0, 0};
  append(descriptor, length);
  if (!level.empty()) descriptor += view(level[0]);
  descriptor.resize(256);
  return sha256(descriptor);
}

}  // namespace dsverify::hash
