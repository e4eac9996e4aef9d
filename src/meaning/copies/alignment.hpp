// Undoes a resize and a mirroring, so that two pictures can be compared pixel by pixel.
#pragma once

#include "meaning/copies/picture.hpp"

namespace dsverify::copies {

// Small images are mostly crops of text, in which a blur or a shift would pass for another letter.
bool is_small(Sides size);

// Two pictures at one size, which face the same way. The larger has been resized in the way that comes
// nearest to the smaller.
struct Aligned {
  static Aligned from(const Picture& one, const Picture& other);
  // Noise averages out in this, and a broad change does not.
  Aligned reduced_by(size_t factor) const;

  Plane darker;
  Plane lighter;
  bool is_mirrored;
  float resizing;         // from 0 for one size or a small image, to 1 for twice the size or more
  float share_of_pixels;  // how many the planes have, for each of the smaller image's
};

}  // namespace dsverify::copies
