// 256 bytes that stay much the same when a picture is saved again, resized, brightened or mirrored. Many
// different pictures have similar ones too, so they only propose pairs.
#pragma once

#include <array>

#include "meaning/copies/filters.hpp"

namespace dsverify::copies {

class Sketch {
 public:
  static constexpr size_t kSide = 16;
  // Sketches that are less alike are not of one picture.
  static constexpr float kLeastLikeness = 0.85F;

  static Sketch of(const Plane& luma);

  // The correlation of their details, up to 1, with the other mirrored if that fits better. Below
  // kLeastLikeness it is not exact.
  float likeness_to(const Sketch& other) const;
  // It is higher the more this resembles `one` rather than `other`. Mirroring does not change it.
  float leaning_between(const Sketch& one, const Sketch& other) const;
  // Starts to load what that needs.
  void prefetch() const {
    for (const void* part : std::array<const void*, 4>{&sum_.front(), &sum_[64], &sum_.back(), &scale_})
      __builtin_prefetch(part);
  }

 private:
  // The sum and the difference of the left half and the mirrored right half. Mirroring negates the
  // difference.
  using Half = std::array<int8_t, kSide * kSide / 2>;

  Half sum_{};
  Half difference_{};
  float scale_ = 0;                 // it makes the two a vector of length 1
  float length_of_difference_ = 0;  // at that scale
};

}  // namespace dsverify::copies
