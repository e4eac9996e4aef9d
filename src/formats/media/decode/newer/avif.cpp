#include <avif/avif.h>

#include <memory>

#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {
namespace {

avifResult draw_avif(const avifImage& frame, Image& image) {
  avifRGBImage rgb;
  avifRGBImageSetDefaults(&rgb, &frame);
  rgb.depth = 8;
  rgb.format = image.shape.channels == 4 ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
  image.pixels.resize(uint64_t{frame.width} * frame.height * image.shape.channels);
  rgb.pixels = reinterpret_cast<uint8_t*>(image.pixels.data());
  rgb.rowBytes = static_cast<uint32_t>(frame.width * image.shape.channels);
  return avifImageYUVToRGB(&frame, &rgb);
}

// Returns AVIF_RESULT_NO_IMAGES_REMAINING if all are sound.
avifResult decode_frames(avifDecoder& decoder, const Request& request, Image& image) {
  // As EXIF has them, for each quarter turn against the clock.
  constexpr std::array<uint8_t, 4> kOrientations = {1, 8, 3, 6};
  const avifImage& frame = *decoder.image;
  request.reserve(uint64_t{16} * frame.width * frame.height);
  avifResult result = avifDecoderNextImage(&decoder);
  image.shape = {decoder.alphaPresent != 0 ? 4U : 3U, frame.height, frame.width};
  image.traits.deep = frame.depth > 8;
  if ((frame.transformFlags & AVIF_TRANSFORM_IROT) != 0)
    image.traits.orientation = kOrientations.at(frame.irot.angle % 4);
  // Not every colour model can be drawn, and the verdict stands without.
  if (result == AVIF_RESULT_OK && request.needs_pixels(image.shape) &&
      draw_avif(frame, image) != AVIF_RESULT_OK) {
    image.pixels.clear();
    if (request.wanted.pixels) return AVIF_RESULT_NOT_IMPLEMENTED;
  }
  if (result == AVIF_RESULT_NO_IMAGES_REMAINING) return AVIF_RESULT_NO_CONTENT;
  while (result == AVIF_RESULT_OK) result = avifDecoderNextImage(&decoder);
  return result;
}

}  // namespace

Image load_avif(const Request& request) {
  const std::unique_ptr<avifDecoder, decltype(&avifDecoderDestroy)> decoder(avifDecoderCreate(),
                                                                            avifDecoderDestroy);
  // Only libaom holds each tile to end where its data does. Older versions of dav1d make a picture of damage
  // that the version in Pillow refuses.
  decoder->codecChoice = AVIF_CODEC_CHOICE_AOM;
  // Pillow lets files off these rules too, which older writers break.
  decoder->strictFlags = AVIF_STRICT_DISABLED;
  decoder->ignoreExif = decoder->ignoreXMP = AVIF_TRUE;
  avifResult result = avifDecoderSetIOMemory(
      decoder.get(), reinterpret_cast<const uint8_t*>(request.content.data()), request.content.size());
  if (result == AVIF_RESULT_OK) result = avifDecoderParse(decoder.get());
  Image image;
  if (result == AVIF_RESULT_OK) result = decode_frames(*decoder, request, image);
  if (result == AVIF_RESULT_NO_IMAGES_REMAINING) return image;
  if (result == AVIF_RESULT_NOT_IMPLEMENTED || result == AVIF_RESULT_NO_CODEC_AVAILABLE)
    return {Image::State::kUnsupported};
  return failed_image(result == AVIF_RESULT_TRUNCATED_DATA ? "it is cut short" : avifResultToString(result));
}

}  // namespace dsverify::decode
