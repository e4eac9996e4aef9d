// One function for each decoder behind load_image().
#pragma once

#include <functional>

#include "formats/media/decode/fast/tiff_judge.hpp"
#include "formats/media/decode/image.hpp"

namespace dsverify::decode {

// The fast judges of JPEG and PNG work on a copy of the coded data. The libraries need none.
constexpr uint64_t kLargestForFastJudge = 64 * kMiB;

// A decoder that has no quicker way to the luma gives its pixels instead, unless they are too many.
struct Request {
  bool needs_pixels(const Shape& shape) const {
    return wanted.pixels || (wanted.luma != nullptr && shape.height * shape.width <= kMostPixelsForPillow);
  }
  bool may_judge_fast() const { return wanted.route != Route::kReference && !wanted.pixels; }
  bool may_judge_a_copy() const { return may_judge_fast() && content.size() <= kLargestForFastJudge; }

  Format format;
  Bytes content;
  Wanted wanted;
  // Called before a decoder allocates much. It waits until the images in flight leave room.
  std::function<void(uint64_t bytes)> reserve;
  // A module cannot link to the judge.
  decltype(&fast::all_unpack) all_unpack;
};

Image load_jpeg(const Request& request);
Image load_png(const Request& request);
Image load_gif(const Request& request);
Image load_tga(const Request& request);

// The entry of a module.
using ModuleDecoder = void(const Request& request, Image& image);
// These are in the module `codecs`.
Image load_webp(const Request& request);
Image load_tiff(const Request& request);
Image load_jpeg2000(const Request& request);
// These are in the module `newer`.
Image load_avif(const Request& request);
Image load_heif(const Request& request);
Image load_jpeg_xl(const Request& request);
Image load_exr(const Request& request);

// For a PNG that has loaded. Empty if it is a still, or if they are sound.
std::string flaw_in_later_frames(const Request& request);
// Null if those of the first page are sound.
const char* flaw_in_tiff_tags(Bytes content);
// Whether it is a JPEG of 12 bits or a lossless one, and is whole as far as its markers show.
bool is_rare_jpeg(Bytes content);

// Sets the shape that a header declares. Fails the image, and returns false, if it is past the limit.
inline bool declare_shape(Image& image, const Shape& shape) {
  image.shape = shape;
  if (shape.height * shape.width <= kMaxPixels) return true;
  image.fail("it declares " + std::to_string(shape.width) + "x" + std::to_string(shape.height) +
             " pixels, and the limit is 2^30");
  return false;
}

inline Image failed_image(std::string why) {
  return {.state = Image::State::kFailed, .remark = std::move(why)};
}

}  // namespace dsverify::decode
