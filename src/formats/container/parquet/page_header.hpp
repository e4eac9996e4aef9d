// The headers of the pages that make up a column chunk.
#pragma once

#include <optional>

#include "formats/container/parquet/footer.hpp"

namespace dsverify::parquet {

struct PageHeader {
  static constexpr uint64_t kLongest = 16 * kMiB;
  enum Type { kData = 0, kDictionary = 2, kDataV2 = 3 };
  enum Encoding {
    kPlain = 0,
    kPlainDictionary = 2,
    kRuns = 3,
    kDeltaIntegers = 5,
    kDeltaLengths = 6,
    kDeltaBytes = 7,
    kRunsDictionary = 8
  };

  bool has_data() const { return type == kData || type == kDataV2; }
  // How much memory it takes to read the page.
  uint64_t memory() const { return stored_size + (size != stored_size ? size : 0); }

  uint64_t offset = 0;  // of the body, in the file
  int64_t type = kData;
  uint64_t size = 0;
  uint64_t stored_size = 0;
  std::optional<uint32_t> crc{};
  uint64_t values = 0;  // nulls too
  int64_t encoding = kPlain;
  // Version 1 has these two.
  int64_t definition_encoding = kRuns;
  int64_t repetition_encoding = kRuns;
  // Version 2 has these three.
  uint64_t definition_size = 0;
  uint64_t repetition_size = 0;
  bool compressed = true;
};

// Gives a chunk's dictionary, if it has one, and then its pages of data. Throws container::Malformed.
class PageHeaders {
 public:
  PageHeaders(const io::Source& file, const Chunk& chunk) : file_(file), chunk_(chunk), next_(chunk.offset) {}

  // Null once the pages have had as many values as the chunk has.
  std::optional<PageHeader> next();

 private:
  PageHeader read();

  const io::Source& file_;
  Chunk chunk_;
  uint64_t next_;
  uint64_t values_ = 0;
};

}  // namespace dsverify::parquet
