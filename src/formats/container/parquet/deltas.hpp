// The delta encodings. Everything here throws container::Malformed.
#pragma once

#include <string>

#include "core/base/bytes.hpp"

namespace dsverify::parquet {

// DELTA_BINARY_PACKED has blocks of the differences from one to the next. Those of 32 bits wrap around.
class DeltaIntegers {
 public:
  DeltaIntegers() = default;
  // It takes them off the front of `rest`.
  explicit DeltaIntegers(Bytes& rest);

  uint64_t next();

 private:
  uint64_t take_signed();
  void begin_run();

  Bytes rest_;
  uint64_t runs_in_block_ = 0;
  uint64_t values_in_run_ = 0;
  uint64_t left_ = 0;
  bool has_begun_ = false;
  uint64_t value_ = 0;

  uint64_t least_difference_ = 0;  // in this block
  Bytes widths_;                   // of its runs that are to come
  Bytes run_;
  unsigned width_ = 0;
  uint64_t left_in_run_ = 0;
};

// DELTA_LENGTH_BYTE_ARRAY has all lengths, and then all bytes. DELTA_BYTE_ARRAY has before those how much
// each value shares with the start of the one before it.
class DeltaBytes {
 public:
  DeltaBytes(Bytes page, bool shares_starts);

  // It is valid until the next call.
  Bytes next();

 private:
  bool shares_starts_;
  DeltaIntegers shared_;
  DeltaIntegers lengths_;
  Bytes rest_;
  std::string latest_;
};

}  // namespace dsverify::parquet
