// The decoders that are loaded on first need. OpenCV brings over a hundred libraries with it.
#include <algorithm>

#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {
namespace {

// OpenCV does not tell a size before it decodes. Only a BMP can be much larger than its file.
uint64_t likely_size(const Request& request) {
  constexpr size_t kWidthAt = 18;
  constexpr size_t kHeightAt = 22;
  const Bytes content = request.content;
  const uint64_t in_proportion = 4 * content.size();
  if (request.format != Format::kBmp || content.size() < kHeightAt + 4) return in_proportion;
  const auto side = [&](size_t at) {
    return static_cast<uint64_t>(std::abs(int64_t{static_cast<int32_t>(load<uint32_t>(content, at))}));
  };
  return std::min(3 * side(kWidthAt) * side(kHeightAt), 256 * in_proportion);
}

// The format's own library gives the verdict, and OpenCV the pixels.
Image with_pixels(const Request& request, Image judged) {
  if (!request.wanted.pixels || judged.shape.elements() == 0 ||
      judged.shape.height * judged.shape.width > kMaxPixels)
    return judged;
  request.reserve(8 * judged.shape.elements());
  Image drawn = load_with_opencv(request);
  if (judged.state != Image::State::kFailed)
    return drawn.state == Image::State::kLoaded ? drawn : Image{Image::State::kUnsupported};
  drawn.state = judged.state;
  drawn.remark = std::move(judged.remark);
  return drawn;
}

Image load_any(const Request& request) {
  if (request.format == Format::kWebp) return load_webp(request);
  if (request.format == Format::kTiff) return with_pixels(request, load_tiff(request));
  if (request.format == Format::kJpeg2000) return with_pixels(request, load_jpeg2000(request));
  request.reserve(likely_size(request));
  return load_with_opencv(request);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) ModuleDecoder dsverify_opencv;

void dsverify_opencv(const Request& request, Image& image) { image = load_any(request); }

}  // namespace dsverify::decode
