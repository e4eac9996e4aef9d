// Decides on their pixels whether two images are the same picture.
#pragma once

#include "meaning/copies/filters.hpp"

namespace dsverify::copies {

// A fine look shows more than a close one, and costs more.
enum class Look { kClose, kFine };

struct Picture {
  // It is nearly free, and shows enough to propose a pair, but never to confirm one.
  static decode::LumaPlan plan_glance(const Shape& image);
  // It has a twelfth of the image's pixels, but about as many as a square of 128 to 320, or all of a smaller
  // one.
  static decode::LumaPlan plan_close_look(const Shape& image);
  // It has up to a million pixels, at which one character on a page can be read.
  static decode::LumaPlan plan_fine_look(const Shape& image);

  // It has every pixel of its image.
  bool is_whole() const { return luma.sides == size; }

  Plane luma;
  Sides size;  // of the image
  decode::Traits traits;
  bool has_bare_ground;  // only small things may tell two such pictures apart
};

// A pair that is open needs the next look. A fine one leaves none open.
enum class Likeness : uint8_t { kOpen, kSame, kDifferent };

// An EXIF rotation may have been applied or dropped. Tiny digits and plain backgrounds have too few features
// for a match to be more than chance, and are always different.
Likeness likeness_of(const Picture& one, const Picture& other, Look look);

}  // namespace dsverify::copies
