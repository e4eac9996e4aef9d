// Decides on their pixels whether two images are the same picture.
#pragma once

#include "meaning/copies/filters.hpp"

namespace dsverify::copies {

// Each look shows more than the one before, and costs more. A glance is nearly free. For each of the others,
// an image has to be loaded again.
enum class Look { kGlance, kClose, kFine };

struct Picture {
  static decode::LumaPlan plan_glance(const Shape& image);
  // It has a twelfth of the image's pixels, but about as many as a square of 128 to 320, or all of a smaller
  // one.
  static decode::LumaPlan plan_close_look(const Shape& image);
  // It has up to a million pixels, at which one character on a page can be read.
  static decode::LumaPlan plan_fine_look(const Shape& image);

  Plane luma;
  Sides size;  // of the image
  decode::Traits traits;
  bool has_bare_ground;  // only small things may tell two such pictures apart
};

// If not, its pairs begin with a close look.
bool shows_enough_at_a_glance(const decode::Luma& glance, const Shape& image);

// A pair that is open needs the next look. A fine one leaves none open.
enum class Likeness : uint8_t { kOpen, kSame, kDifferent };

// An EXIF rotation may have been applied or dropped. Tiny digits and plain backgrounds have too few features
// for a match to be more than chance, and are always different.
Likeness likeness_of(const Picture& one, const Picture& other, Look look);

}  // namespace dsverify::copies
