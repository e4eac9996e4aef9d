#include "decode/image.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/module.hpp"
#include "decode/decoders.hpp"

namespace dsverify::decode {
namespace {

using namespace std::string_view_literals;
using enum Format;

struct Signature {
  Format format;
  size_t offset;
  Bytes bytes;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {kJpeg, 0, "\xFF\xD8\xFF"},
    {kPng, 0, "\x89PNG"},
    {kGif, 0, "GIF87a"},
    {kGif, 0, "GIF89a"},
    {kWebp, 8, "WEBPVP8"},
    {kTiff, 0, "II*\0"sv},
    {kTiff, 0, "MM\0*"sv},
    {kTiff, 0, "II+\0\x08\0"sv},
    {kTiff, 0, "MM\0+\0\x08"sv},
    {kJpeg2000, 0, "\0\0\0\x0CjP  "sv},
    {kJpeg2000, 0, "\xFF\x4F\xFF\x51"},
    {kSunRaster, 0, "\x59\xA6\x6A\x95"},
    {kRadiance, 0, "#?RADIANCE"},
    {kRadiance, 0, "#?RGBE"},
    {kExr, 0, "\x76\x2F\x31\x01"},
    {kHeif, 4, "ftypavi"},
    {kHeif, 4, "ftyphei"},
    {kHeif, 4, "ftypmif1"},
});

// These two signatures are short enough to start a word, so more of the header has to fit.
bool is_bmp(Bytes content) {
  constexpr std::array kHeaderSizes = {12U, 40U, 52U, 56U, 64U, 108U, 124U};
  return content.size() >= 18 && content.starts_with("BM") &&
         std::count(kHeaderSizes.begin(), kHeaderSizes.end(), load<uint32_t>(content, 14)) != 0;
}

bool is_netpbm(Bytes content) {
  if (content.size() < 8 || content[0] != 'P' || content[1] < '1' || content[1] > '6') return false;
  const size_t next = content.find_first_not_of(" \t\r\n", 2);
  return next != 2 && next != Bytes::npos && "#0123456789"sv.find(content[next]) != Bytes::npos &&
         content.substr(0, 256).find_first_of("\r\n") != Bytes::npos;
}

// OpenCV refuses gray with alpha, and other valid forms. Only the lack of an end marker proves damage.
Image load_jpeg2000(Bytes content, bool keep_pixels) {
  Image image = load_with_opencv(content, keep_pixels);
  const bool whole =
      content.find("\xFF\xD9", content.size() - std::min<size_t>(content.size(), 64)) != Bytes::npos;
  return image.state == Image::State::kFailed && whole ? Image{Image::State::kUnsupported} : image;
}

}  // namespace

std::optional<Format> format_of(Bytes content) {
  for (const auto& [format, offset, bytes] : kSignatures) {
    if (content.size() > offset && content.substr(offset).starts_with(bytes)) return format;
  }
  if (is_bmp(content)) return kBmp;
  return is_netpbm(content) ? std::optional(kNetpbm) : std::nullopt;
}

Bytes name_of(Format format) {
  constexpr std::array kNames = {"JPEG",   "PNG",       "GIF",        "WebP",     "TIFF",    "BMP",
                                 "Netpbm", "JPEG 2000", "Sun raster", "Radiance", "OpenEXR", "HEIF or AVIF"};
  return kNames.at(static_cast<size_t>(format));
}

bool declare_shape(Image& image, const Shape& shape) {
  image.shape = shape;
  if (shape.height * shape.width <= kMaxPixels) return true;
  image.fail(fmt::format("it declares {}x{} pixels, and the limit is 2^30", shape.width, shape.height));
  return false;
}

Image load_with_opencv(Bytes content, bool keep_pixels) {
  static const ModuleEntry module = load_module("opencv");
  if (module.address == nullptr) return {.state = Image::State::kNoDecoder, .remark = module.failure};
  Image image;
  reinterpret_cast<OpenCvEntry*>(module.address)(content, keep_pixels, image);
  return image;
}

Image load_image(Format format, Bytes content, bool keep_pixels) {
  switch (format) {
    case kJpeg: return load_jpeg(content, keep_pixels);
    case kPng: return load_png(content, keep_pixels);
    case kGif: return load_gif(content, keep_pixels);
    case kWebp: return load_webp(content, keep_pixels);
    case kTiff: return load_tiff(content, keep_pixels);
    case kJpeg2000: return load_jpeg2000(content, keep_pixels);
    case kExr:
    case kHeif: return {Image::State::kUnsupported};
    default: return load_with_opencv(content, keep_pixels);
  }
}

}  // namespace dsverify::decode
