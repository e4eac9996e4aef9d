#include "formats/media/decode/image.hpp"

#include <algorithm>

#include "core/base/module.hpp"
#include "core/base/parallel.hpp"
#include "formats/media/decode/decoders.hpp"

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
    {kJpegXl, 0, "\0\0\0\x0CJXL "sv},
    {kJpegXl, 0, "\xFF\x0A"},
});

// The first box lists the brands that a file is of. AVIF is a kind of HEIF.
std::optional<Format> format_of_brands(Bytes content) {
  if (content.size() < 12 || content.substr(4, 4) != "ftyp") return std::nullopt;
  const Bytes brands = content.substr(0, std::min(load<uint32_t>(content, 0, std::endian::big), 256U));
  const auto has = [&](Bytes brand) { return brands.find(brand) != Bytes::npos; };
  if (has("avif") || has("avis")) return kAvif;
  return has("heic") || has("heix") || has("mif1") || has("msf1") ? std::optional(kHeif) : std::nullopt;
}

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

// OpenCV takes any byte for the end of a number.
bool has_sound_netpbm_header(Bytes content) {
  constexpr Bytes kSpaces = " \t\r\n\v\f";
  const bool bilevel = content[1] == '1' || content[1] == '4';
  size_t at = 2;
  for (int number = 0; number < (bilevel ? 2 : 3); ++number) {
    at = content.find_first_not_of(kSpaces, at);
    while (at != Bytes::npos && content[at] == '#')
      at = content.find_first_not_of(kSpaces, content.find_first_of("\r\n", at));
    const size_t end = content.find_first_not_of("0123456789", at);
    if (end == Bytes::npos || end == at || (kSpaces.find(content[end]) == Bytes::npos && content[end] != '#'))
      return false;
    at = end;
  }
  return true;
}

// Less than this is not worth waiting for.
constexpr uint64_t kLeastReserved = 64 * kKiB;

Image load_with(const ModuleEntry& module, const Request& request) {
  if (module.address == nullptr) return {.state = Image::State::kNoDecoder, .remark = module.failure};
  Image image;
  reinterpret_cast<ModuleDecoder*>(module.address)(request, image);
  return image;
}

Image load_with_codecs(const Request& request) {
  static const ModuleEntry module = load_module("codecs");
  return load_with(module, request);
}

Image load_with_newer(const Request& request) {
  static const ModuleEntry module = load_module("newer");
  return load_with(module, request);
}

// It is a module of its own, since it brings over a hundred libraries with it.
Image load_with_opencv(const Request& request, uint64_t bytes) {
  static const ModuleEntry module = load_module("opencv");
  request.reserve(bytes);
  return load_with(module, request);
}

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

Luma luma_of(const Image& image, LumaPlanner plan) {
  return Luma::of({image.pixels, image.shape}, plan(image.shape));
}

// The format's own library gives the verdict, and OpenCV the pixels.
Image with_pixels(const Request& request, Image judged) {
  if (!request.needs_pixels(judged.shape) || judged.shape.elements() == 0 ||
      judged.shape.height * judged.shape.width > kMaxPixels)
    return judged;
  Image drawn = load_with_opencv(request, 8 * judged.shape.elements());
  // Not every image has a luma, so its verdict stands without one.
  if (!request.wanted.pixels && drawn.state != Image::State::kNoDecoder) {
    if (drawn.state == Image::State::kLoaded) judged.luma = luma_of(drawn, request.wanted.luma);
    return judged;
  }
  if (judged.state != Image::State::kFailed)
    return drawn.state == Image::State::kFailed ? Image{Image::State::kUnsupported} : drawn;
  drawn.state = judged.state;
  drawn.remark = std::move(judged.remark);
  return drawn;
}

Image load_by_format(const Request& request) {
  switch (request.format) {
    case kJpeg: return load_jpeg(request);
    case kPng: return load_png(request);
    case kGif: return load_gif(request);
    case kWebp: return load_with_codecs(request);
    case kTiff:
    case kJpeg2000: return with_pixels(request, load_with_codecs(request));
    case kTga: return load_tga(request);
    case kExr:
    case kHeif:
    case kAvif:
    case kJpegXl: return load_with_newer(request);
    case kNetpbm:
      if (!has_sound_netpbm_header(request.content)) return failed_image("its header is damaged");
      break;
    case kBmp:
    case kSunRaster:
    case kRadiance: break;
  }
  return load_with_opencv(request, likely_size(request));
}

}  // namespace

std::optional<Format> format_of(Bytes content) {
  for (const auto& [format, offset, bytes] : kSignatures) {
    if (content.size() > offset && content.substr(offset).starts_with(bytes)) return format;
  }
  if (is_bmp(content)) return kBmp;
  return is_netpbm(content) ? std::optional(kNetpbm) : format_of_brands(content);
}

bool has_weak_signature(Format format, Bytes content) { return format == kJpegXl && content[0] != 0; }

Bytes name_of(Format format) {
  constexpr std::array kNames = {"JPEG",    "PNG",    "GIF",       "WebP",       "TIFF",
                                 "BMP",     "Netpbm", "JPEG 2000", "Sun raster", "Radiance",
                                 "OpenEXR", "HEIF",   "AVIF",      "JPEG XL",    "TGA"};
  return kNames.at(static_cast<size_t>(format));
}

Image load_image(Format format, Bytes content, const Wanted& wanted) {
  std::optional<parallel::Reservation> reserved;
  const auto reserve = [&](uint64_t bytes) {
    reserved.reset();
    if (bytes >= kLeastReserved) reserved.emplace(parallel::Memory::kPixels, bytes);
  };
  const Request request{format, content, wanted, reserve, fast::all_unpack};
  Image image = load_by_format(request);
  if (wanted.luma != nullptr && !image.luma && image.state == Image::State::kLoaded)
    image.luma = luma_of(image, wanted.luma);
  if (!wanted.pixels) std::string().swap(image.pixels);
  return image;
}

}  // namespace dsverify::decode
