// Decides on their pixels whether two images are the same picture.
#pragma once

#include "meaning/copies/filters.hpp"

namespace dsverify::copies {

// An image is seen at two sizes. A glance at each is nearly free, and settles most true copies of
// photographs. A close look needs it to be loaded again.
struct Picture {
  static constexpr Sides kGlance{32, 32};
  static decode::LumaPlan plan_glance(const Shape& image);
  // It has a twelfth of the image's pixels, but about as many as a square of 128 to 320, or all of a smaller
  // one.
  static decode::LumaPlan plan_close_look(const Shape& image);

  Plane luma;
  Sides size;  // of the image
  decode::Traits traits;
};

// A glance misses small things. Those are all that tells apart two pages, or two objects on a bare ground.
bool shows_enough_at_a_glance(const Plane& glance, const Shape& image);

// For close looks. Whether they differ nowhere by more than saving, resizing, brightening and mirroring can
// explain. An EXIF rotation may have been applied or dropped. Masks, single digits and plain backgrounds have
// too few features for a match to be more than chance, and never match.
bool are_same_picture(const Picture& one, const Picture& other);
// The same for glances that show enough, but false says nothing.
bool are_clearly_same_picture(const Picture& one, const Picture& other);

}  // namespace dsverify::copies
