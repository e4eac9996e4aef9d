// libwebp's decoder of animations, which Pillow uses for stills too. It alone checks every chunk.
#include <webp/decode.h>
#include <webp/demux.h>

#include <cerrno>
#include <memory>

#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {
namespace {

constexpr size_t kRgba = 4;
// Each frame costs a copy of the whole canvas, however small it is.
constexpr uint64_t kMostPixelsInAllFrames = 16 * kMaxPixels;

std::string pixels_of(const uint8_t* canvas, const Shape& shape) {
  const Bytes rgba(reinterpret_cast<const char*>(canvas), kRgba * shape.height * shape.width);
  std::string pixels;
  pixels.reserve(shape.elements());
  for (size_t at = 0; at < rgba.size(); at += kRgba) pixels += rgba.substr(at, shape.channels);
  return pixels;
}

// Decodes a still for the sake of its last pixel, which takes all its coded data. Nothing that is left out
// can fail: the loop filter, and the other pixels' conversion to RGB. False says nothing.
bool is_certainly_sound(const WebPDemuxer* still) {
  WebPIterator frame{};
  WebPDecoderConfig config{};
  if (WebPInitDecoderConfig(&config) == 0 || WebPDemuxGetFrame(still, 1, &frame) == 0) return false;
  config.output.colorspace = MODE_RGBA;
  WebPDecoderOptions& options = config.options;
  options.bypass_filtering = options.no_fancy_upsampling = options.use_cropping = 1;
  // libwebp rounds the corner down to even numbers.
  options.crop_left = (frame.width - 1) & ~1;
  options.crop_top = (frame.height - 1) & ~1;
  options.crop_width = frame.width - options.crop_left;
  options.crop_height = frame.height - options.crop_top;
  const bool sound = WebPDecode(frame.fragment.bytes, frame.fragment.size, &config) == VP8_STATUS_OK;
  WebPFreeDecBuffer(&config.output);
  WebPDemuxReleaseIterator(&frame);
  return sound;
}

// libwebp says only that it has failed.
Image refusal(const char* why) {
  if (errno == ENOMEM) throw std::bad_alloc();
  return failed_image(why);
}

}  // namespace

Image load_webp(const Request& request) {
  const Bytes content = request.content;
  if (uint64_t{load<uint32_t>(content, 4)} + 8 > content.size()) return failed_image("it is cut short");
  const WebPData data{reinterpret_cast<const uint8_t*>(content.data()), content.size()};
  WebPBitstreamFeatures features{};
  if (WebPGetFeatures(data.bytes, data.size, &features) != VP8_STATUS_OK)
    return failed_image("its header is damaged");
  Image image;
  if (!declare_shape(image, {features.has_alpha != 0 ? 4U : 3U, static_cast<uint64_t>(features.height),
                             static_cast<uint64_t>(features.width)}))
    return image;
  const uint64_t pixels = image.shape.height * image.shape.width;
  // Two canvases, and what a lossless frame is decoded into.
  request.reserve(3 * kRgba * pixels);

  errno = 0;
  const std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)> decoder(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  WebPAnimInfo info{};
  if (!decoder || WebPAnimDecoderGetInfo(decoder.get(), &info) == 0 || info.frame_count == 0)
    return refusal("its chunks are damaged");
  if (info.frame_count * pixels > kMostPixelsInAllFrames) return {Image::State::kUnsupported};
  image.judged_fast = request.may_judge_fast() && !request.needs_pixels(image.shape) &&
                      features.has_animation == 0 && info.frame_count == 1 &&
                      is_certainly_sound(WebPAnimDecoderGetDemuxer(decoder.get()));
  if (image.judged_fast) return image;
  for (uint32_t frame = 0; frame < info.frame_count; ++frame) {
    uint8_t* canvas = nullptr;
    int time = 0;
    if (WebPAnimDecoderGetNext(decoder.get(), &canvas, &time) == 0)
      return refusal("its compressed data is corrupt");
    if (frame == 0 && request.needs_pixels(image.shape)) image.pixels = pixels_of(canvas, image.shape);
  }
  return image;
}

}  // namespace dsverify::decode
