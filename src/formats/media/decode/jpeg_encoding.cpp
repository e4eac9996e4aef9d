#include "formats/media/decode/jpeg_encoding.hpp"

#include <cstdio>
#include <cstdlib>
#include <memory>
// After <cstdio>.
#include <jpeglib.h>

namespace dsverify::decode {

std::string encode_jpeg(std::string rgb, uint64_t width, uint64_t height) {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  // With sound pixels, only memory can be lacking.
  errors.error_exit = [](j_common_ptr) { throw std::bad_alloc(); };
  jpeg_create_compress(&info);
  const std::unique_ptr<jpeg_compress_struct, decltype(&jpeg_destroy_compress)> guard(&info,
                                                                                      jpeg_destroy_compress);
  unsigned char* out = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&info, &out, &size);
  info.image_width = static_cast<JDIMENSION>(width);
  info.image_height = static_cast<JDIMENSION>(height);
  info.input_components = 3;
  info.in_color_space = JCS_RGB;
  jpeg_set_defaults(&info);
  jpeg_start_compress(&info, TRUE);
  for (uint64_t y = 0; y < height; ++y) {
    auto* row = reinterpret_cast<JSAMPROW>(&rgb[3 * width * y]);
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owned(out, std::free);
  return {reinterpret_cast<const char*>(out), size};
}

}  // namespace dsverify::decode
