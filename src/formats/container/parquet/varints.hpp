// What Thrift, the runs and the deltas all read. Each throws container::Malformed with the `complaint`.
#pragma once

#include <utility>

#include "formats/container/ranges.hpp"

namespace dsverify::parquet {

inline Bytes take_front(Bytes& rest, uint64_t size, const char* complaint) {
  container::require(size <= rest.size(), complaint);
  return std::exchange(rest, rest.substr(size)).substr(0, size);
}

// Seven bits come in each byte, and no byte may start at or past `most_bits`.
inline uint64_t take_varint(Bytes& rest, const char* complaint, unsigned most_bits = 64) {
  uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    container::require(shift < most_bits, complaint);
    const auto byte = load<uint8_t>(take_front(rest, 1, complaint), 0);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
}

inline int64_t unzigzag(uint64_t value) {
  return static_cast<int64_t>(value >> 1) ^ -static_cast<int64_t>(value & 1);
}

}  // namespace dsverify::parquet
