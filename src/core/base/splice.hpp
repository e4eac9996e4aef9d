#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dsverify {

// One edit of a file: these bytes give way to `text`.
struct Splice {
  uint64_t begin = 0;
  uint64_t end = 0;
  std::string text{};
};

// In order, and none overlaps another.
using Splices = std::vector<Splice>;

}  // namespace dsverify
