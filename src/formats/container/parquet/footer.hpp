// A Parquet file's footer: its schema, and where each row group keeps each column.
#pragma once

#include <vector>

#include "core/io/source.hpp"
#include "formats/container/table.hpp"

namespace dsverify::parquet {

constexpr Bytes kMagic = "PAR1";
constexpr Bytes kEncryptedMagic = "PARE";

// How a column's values are stored.
struct Leaf {
  enum Type { kBoolean, kInt32, kInt64, kInt96, kFloat, kDouble, kByteArray, kFixedBytes };

  int64_t type = kBoolean;
  uint64_t width = 0;           // in bytes; zero for booleans and byte arrays
  uint32_t max_definition = 0;  // a value at a lower level is null
  uint32_t max_repetition = 0;  // zero unless it lies in a list
};

// One column of one row group.
struct Chunk {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t values = 0;  // nulls too
  int64_t codec = 0;
};

struct Group {
  uint64_t rows = 0;
  std::vector<Chunk> chunks{};
};

struct Footer {
  static constexpr uint64_t kLongest = 256 * kMiB;

  // Of a file that ends with the magic. Throws container::Malformed.
  static Footer read(const io::Source& file);

  uint64_t offset = 0;
  std::vector<container::Column> columns{};
  std::vector<Leaf> leaves{};  // one for each column
  std::vector<Group> groups{};
  uint64_t rows = 0;
  bool encrypted = false;
  bool refers_elsewhere = false;  // as Spark's _metadata does
};

}  // namespace dsverify::parquet
