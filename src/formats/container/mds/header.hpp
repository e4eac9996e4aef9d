// The start of a Mosaic shard: a count, the offsets of its samples, and its columns as JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/container/stream.hpp"
#include "formats/media/sample/cells.hpp"

namespace dsverify::mds {

struct Column {
  std::string name;
  std::optional<uint32_t> size;  // null if each sample gives its own
  sample::Role role;
  bool is_signed;  // if it is a label
};

struct Columns {
  // How many bytes at the start of a sample give the sizes of its values.
  size_t size_of_sizes() const;
  // How long a sample is that starts with these.
  uint64_t size_of_sample(Bytes sizes) const;
  // Of a sample that has that length.
  std::vector<sample::Cell> cells_of(Bytes sample) const;

  std::vector<Column> all;
};

struct Header {
  static constexpr uint32_t kMostSamples = 1 << 26;
  static constexpr uint32_t kLongestConfiguration = 16 * kMiB;

  // Whether the count and the first offset, which `start` has, leave room for a configuration.
  static bool is_plausible(Bytes start);
  // Null if the stream ends first. Throws container::Malformed.
  static std::optional<Header> read(container::Stream& stream);

  size_t samples() const { return offsets.size() - 1; }

  std::vector<uint32_t> offsets;  // of each sample, and of the end
  Columns columns;
};

}  // namespace dsverify::mds
