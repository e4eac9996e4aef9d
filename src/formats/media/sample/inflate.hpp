#pragma once

#include <string>

#include "core/base/bytes.hpp"

namespace dsverify::sample {

constexpr uint64_t kMaxInflatedSize = kGiB;

struct Inflated {
  std::string bytes;
  std::string failure{};  // empty if the stream is whole
  bool too_large = false;
  uint64_t size = 0;  // of all that came out, kept or not
};

bool starts_as_gzip(Bytes input);
// Two bytes only: one random value in 2,000 starts so.
bool starts_as_zlib(Bytes input);
// Either kind; gzip may have several members. Gives up once the output passes `limit`.
Inflated inflate_all(Bytes input, uint64_t limit);

}  // namespace dsverify::sample
