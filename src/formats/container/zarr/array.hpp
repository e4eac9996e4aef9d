// What the header of an array says, in terms that both versions share.
#pragma once

#include <memory>
#include <vector>

#include "core/base/bytes.hpp"

namespace dsverify::zarr {

using Sides = std::vector<uint64_t>;

// How the bytes of a chunk were made.
struct Encoding {
  // kFramed is gzip, zstd, bzip2 or xz, whose streams say which they are.
  enum class Step { kFramed, kZlib, kBlosc, kLz4, kChecksum };

  // A chunk that is a shard has smaller ones, and an index of them.
  struct Sharding {
    Sides chunk{};
    uint64_t chunks = 0;
    bool has_index_first = false;
    bool has_checksum = false;
    std::unique_ptr<Encoding> inner{};
  };

  std::optional<uint64_t> size{};  // before the steps; unknown for strings and after most filters
  std::optional<Sharding> sharding{};
  std::vector<Step> steps{};  // in the order in which they were taken
};

struct Array {
  static constexpr uint64_t kLargestHeader = 64 * kMiB;

  // Null for a header of a group or of attributes. Throws container::Malformed.
  static std::optional<Array> parse(Bytes name, Bytes text);

  // Whether the key is that of a chunk within its shape.
  bool has_chunk(Bytes key) const;

  Sides shape{};
  Sides grid{};                  // how many chunks there are along each side
  uint64_t smallest_chunks = 0;  // how many it has, counting those inside shards
  std::string start_of_keys{};   // empty, or "c"
  Encoding encoding{};
  std::string unknown{};  // a codec or a grid that dsverify does not read, so that `encoding` means nothing
};

}  // namespace dsverify::zarr
