// Small grey pictures, by which images of any format and size can be compared.
#pragma once

#include <vector>

#include "core/base/bytes.hpp"
#include "dsverify/profile.hpp"
#include "formats/media/decode/traits.hpp"

namespace dsverify::decode {

struct Sides {
  size_t area() const { return width * height; }
  bool operator==(const Sides&) const = default;

  size_t width = 0;
  size_t height = 0;
};

// One number for each pixel, row by row.
struct Plane {
  // Each new pixel is a weighted mean of those that it covers. The two sides may change by different factors.
  Plane resized(Sides wanted) const;
  Plane upright(const Traits& traits) const;

  Sides sides{};
  std::vector<float> values{};
};

// One byte an element.
struct Pixels {
  enum class Layout { kInterleaved, kPlanar, kInvertedCmyk };

  Bytes data;
  Shape shape;  // of the image at its full size
  Layout layout = Layout::kInterleaved;
  size_t reduction = 1;  // or else the plan's, if it has been done
};

// How an image's luma is to be made.
struct LumaPlan {
  // The largest of 8, 4, 2 and 1 that leaves at least these sides. The first step is to take the mean of each
  // square of so many pixels a side. libjpeg can do that itself, and at 8 the DC terms are those means.
  size_t reduction_for(const Shape& image) const;

  Sides sides;
  Sides least_before{};
};
using LumaPlanner = LumaPlan (*)(const Shape& image);

// An image's brightness from 0 to 255, as Pillow and OpenCV compute it. Like them, it ignores transparency.
struct Luma {
  // It is empty if they are too few for their shape, or have over four channels.
  static Luma of(const Pixels& pixels, const LumaPlan& plan);
  explicit operator bool() const { return !plane.values.empty(); }

  Plane plane{};
  uint8_t contrast = 0;  // between the darkest and the lightest of the squares
  // Many of the squares have one brightness, as those of a page, a chart or a screen do.
  bool has_bare_ground = false;
};

}  // namespace dsverify::decode
