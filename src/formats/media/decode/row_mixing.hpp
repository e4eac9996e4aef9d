// One pass of a resize, whatever its weights.
#pragma once

#include <algorithm>

#include "formats/media/decode/luma.hpp"

namespace dsverify::decode {

// Makes each new row from old rows, and stores it as a column. Whole rows suit SIMD, so a second call resizes
// the other side. `weigh(new_row, add)` calls `add(old_row, weight)` for each old row that has a part in it.
template <class Number, class Weigh>
Plane mixed_and_turned(const Number* values, size_t width, size_t new_rows, Weigh weigh) {
  Plane turned{{new_rows, width}, std::vector<float>(new_rows * width)};
  std::vector<float> sums(width);
  for (size_t y = 0; y < new_rows; ++y) {
    std::ranges::fill(sums, 0.0F);
    weigh(y, [&](size_t old_row, float weight) {
      const Number* row = values + old_row * width;
      for (size_t x = 0; x < width; ++x) sums[x] += weight * static_cast<float>(row[x]);
    });
    for (size_t x = 0; x < width; ++x) turned.values[x * new_rows + y] = sums[x];
  }
  return turned;
}

}  // namespace dsverify::decode
