#include "meaning/model/areas.hpp"

#include <algorithm>

namespace dsverify::model {

Areas areas_of(Size size, const std::function<uint32_t(uint32_t x, uint32_t y)>& value_at) {
  constexpr uint64_t kFinestGrid = 240;
  constexpr size_t kMostPatches = 3000;
  const uint64_t width = size.width;
  const uint64_t height = size.height;
  for (uint64_t step = divide_up(std::max({width, height, uint64_t{1}}), kFinestGrid);; step *= 2) {
    Areas areas;
    size_t patches = 0;
    for (uint64_t top = 0; top < height; top += step) {
      const auto value_from = [&](uint64_t left) {
        return value_at(static_cast<uint32_t>(std::min(left + step / 2, width - 1)),
                        static_cast<uint32_t>(std::min(top + step / 2, height - 1)));
      };
      for (uint64_t left = 0, right = 0; left < width; left = right) {
        const uint32_t value = value_from(left);
        while (right < width && value_from(right) == value) right = std::min(right + step, width);
        if (value == 0) continue;
        areas[value].push_back({static_cast<double>(left), static_cast<double>(top),
                                static_cast<double>(right - left),
                                static_cast<double>(std::min(step, height - top))});
        ++patches;
      }
    }
    if (patches <= kMostPatches) return areas;
  }
}

}  // namespace dsverify::model
