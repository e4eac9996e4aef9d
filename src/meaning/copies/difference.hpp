// Measures how two pictures differ, against what saving, resizing, brightening and mirroring can explain.
#pragma once

#include <optional>

#include "meaning/copies/alignment.hpp"

namespace dsverify::copies {

// The signs of what may have been done to one of two images.
struct Edits {
  float resizing;     // from 0 for one size, to 1 for twice the size or more
  float aliasing;     // the share of the finest detail that an unknown resizer has turned into noise
  float brightening;  // the share by which one is lighter, up to a fifth
  bool keeps_tone;    // neither brightness nor contrast has changed
  bool is_realigned;  // it is mirrored or resized, so JPEG's blocks lie elsewhere
  bool is_lossy;
  bool has_palette;       // its few colours leave bands, which do not average out
  float share_of_pixels;  // how many are compared, for each of the smaller image's
};

// Each amount is a multiple of what the edits allow.
struct Difference {
  // Null if their contrasts are too unlike.
  static std::optional<Difference> between(const Picture& one, const Picture& other, Aligned aligned);

  // The noise of an edit is spread over a picture, and a changed character or a moved object is not.
  bool stands_out_by(float times, float margin) const {
    return elsewhere && in_worst_patch > times * *elsewhere + margin;
  }

  Edits edits;
  float overall;
  // The same, against how much their finest detail differs. Noise shows in that, and another slice hardly
  // does.
  float beside_noise;
  float in_worst_patch;
  // The most in other places that have about as much contrast as that patch. Null if there are too few.
  std::optional<float> elsewhere;
};

}  // namespace dsverify::copies
