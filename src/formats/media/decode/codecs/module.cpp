// The decoders of WebP, TIFF and JPEG 2000, which are loaded on first need.
#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {

extern "C" __attribute__((visibility("default"))) ModuleDecoder dsverify_codecs;

void dsverify_codecs(const Request& request, Image& image) {
  image = request.format == Format::kWebp   ? load_webp(request)
          : request.format == Format::kTiff ? load_tiff(request)
                                            : load_jpeg2000(request);
}

}  // namespace dsverify::decode
