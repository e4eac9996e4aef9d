// The values in a page. Everything here throws container::Malformed.
#pragma once

#include <vector>

#include "formats/container/parquet/deltas.hpp"
#include "formats/container/parquet/page_header.hpp"
#include "formats/container/stream.hpp"

namespace dsverify::parquet {

// Numbers of one width in bits, in runs that are either repeated or packed.
class Runs {
 public:
  Runs() = default;
  Runs(Bytes bytes, unsigned width) : rest_(bytes), width_(width) {}

  uint32_t next();

 private:
  void begin_run();

  Bytes rest_;
  unsigned width_ = 0;
  uint64_t left_ = 0;  // in this run
  bool packed_ = false;
  Bytes run_;
  uint64_t bit_ = 0;
};

// Whether dsverify can decompress the chunk's pages.
bool has_known_codec(const Chunk& chunk);

// The values that a chunk's pages refer to by number.
struct Dictionary {
  static Dictionary read(const io::Source& file, const PageHeader& header, const Chunk& chunk,
                         const Leaf& leaf);

  uint64_t size = 0;
  std::vector<Bytes> values{};  // empty if they were not read
  container::Piece page{};
  bool fails_checksum = false;
};

// A value, or the place of a null or an empty list.
struct Slot {
  enum class Kind { kValue, kNull, kUnread };

  Kind kind = Kind::kValue;
  Bytes value{};
};

class DataPage {
 public:
  // The dictionary has to outlive it.
  DataPage(const io::Source& file, const PageHeader& header, const Chunk& chunk, const Leaf& leaf,
           const Dictionary& dictionary);

  bool fails_checksum() const { return fails_checksum_; }
  // Whether it can tell where rows start. If not, it has no slots.
  bool has_levels() const { return has_levels_; }

  bool done() const { return left_ == 0; }
  bool next_starts_row() const { return next_repetition_ == 0; }
  // Its value lasts until the next call.
  Slot next();

 private:
  Runs take_levels(uint32_t highest, uint64_t size);
  void read_v1(const io::Source& file, const PageHeader& header, const Chunk& chunk);
  void read_v2(const io::Source& file, const PageHeader& header, const Chunk& chunk);
  Slot next_value();

  Leaf leaf_;
  const Dictionary& dictionary_;
  container::Piece stored_;
  container::Piece plain_;
  Bytes rest_;
  int64_t encoding_;
  bool fails_checksum_;
  bool has_levels_ = true;
  uint64_t left_;
  Runs repetitions_;
  Runs definitions_;
  std::optional<Runs> indexes_;
  std::optional<DeltaBytes> deltas_;
  std::optional<DeltaIntegers> integers_;
  std::array<char, sizeof(uint64_t)> integer_{};
  uint32_t next_repetition_ = 0;
};

}  // namespace dsverify::parquet
