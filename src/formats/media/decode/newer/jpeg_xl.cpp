#include <jxl/decode_cxx.h>

#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {

// libjxl turns it upright, and the first frame of an animation is the image.
Image load_jpeg_xl(const Request& request) {
  const JxlDecoderPtr owner = JxlDecoderMake(nullptr);
  JxlDecoder* decoder = owner.get();
  JxlDecoderSubscribeEvents(decoder, JXL_DEC_BASIC_INFO | JXL_DEC_FULL_IMAGE);
  JxlDecoderSetInput(decoder, reinterpret_cast<const uint8_t*>(request.content.data()),
                     request.content.size());
  Image image;
  for (size_t frames = 0; image.state == Image::State::kLoaded;) {
    const JxlPixelFormat form{static_cast<uint32_t>(image.shape.channels), JXL_TYPE_UINT8, JXL_NATIVE_ENDIAN,
                              0};
    switch (JxlBasicInfo info; JxlDecoderProcessInput(decoder)) {
      case JXL_DEC_BASIC_INFO:
        JxlDecoderGetBasicInfo(decoder, &info);
        image.traits.deep = info.bits_per_sample > 8;
        if (declare_shape(
                image, {info.num_color_channels + (info.alpha_bits != 0 ? 1U : 0U), info.ysize, info.xsize}))
          request.reserve(8 * image.shape.elements());
        break;
      case JXL_DEC_NEED_IMAGE_OUT_BUFFER: {
        const bool draws = frames == 0 && request.needs_pixels(image.shape);
        if (draws) image.pixels.resize(image.shape.elements());
        if ((draws ? JxlDecoderSetImageOutBuffer(decoder, &form, image.pixels.data(), image.pixels.size())
                   : JxlDecoderSetImageOutCallback(
                         decoder, &form, [](void*, size_t, size_t, size_t, const void*) {}, nullptr)) !=
            JXL_DEC_SUCCESS)
          return {Image::State::kUnsupported};
        break;
      }
      case JXL_DEC_FULL_IMAGE: ++frames; break;
      case JXL_DEC_SUCCESS: return frames != 0 ? image : failed_image("it has no frame");
      case JXL_DEC_NEED_MORE_INPUT: image.fail("it is cut short"); break;
      default: image.fail("it is corrupt");
    }
  }
  return image;
}

}  // namespace dsverify::decode
