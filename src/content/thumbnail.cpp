#include "content/thumbnail.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>

// After <cstdio>.
#include <jpeglib.h>

#include "gpu/arithmetic.hpp"

namespace dsverify::content {
namespace {

constexpr uint64_t kLongestSide = 160;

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

}  // namespace

std::string thumbnail_of(const sample::Tensor& tensor) {
  const Shape& shape = tensor.shape;
  const gpu::Storage storage{shape.channels, shape.height * shape.width,
                             tensor.form == sample::Tensor::Form::kInterleavedBytes,
                             tensor.form == sample::Tensor::Form::kPlanarFloats};
  if (shape.elements() == 0 || tensor.data.size() < shape.elements()) return "";
  const uint64_t step = divide_up(std::max(shape.height, shape.width), kLongestSide);
  const uint64_t height = divide_up(shape.height, step);
  const uint64_t width = divide_up(shape.width, step);

  std::vector<float> means(3 * height * width);
  for (size_t i = 0; i < means.size(); ++i) {
    const uint64_t top = i / 3 / width * step;
    const uint64_t left = i / 3 % width * step;
    const uint64_t rows = std::min(step, shape.height - top);
    const uint64_t columns = std::min(step, shape.width - left);
    for (uint64_t at = 0; at < rows * columns; ++at) {
      const float value = gpu::element(storage, reinterpret_cast<const unsigned char*>(tensor.data.data()),
                                       shape.channels < 3 ? 0 : i % 3,
                                       (top + at / columns) * shape.width + left + at % columns);
      means[i] += std::isfinite(value) ? value / static_cast<float>(rows * columns) : 0;
    }
  }
  // Floats have no set range.
  const auto [lowest, highest] = std::minmax_element(means.begin(), means.end());
  const double black = storage.floats ? *lowest : 0;
  const double range = storage.floats ? std::max(*highest - black, 1e-30) : 1;
  std::string rgb;
  for (const float mean : means)
    rgb += static_cast<char>(std::lround(255 * std::min((mean - black) / range, 1.0)));
  return encode_jpeg(rgb, width, height);
}

}  // namespace dsverify::content
