#include "formats/media/sample/impostor.hpp"

#include <algorithm>
#include <array>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "formats/media/decode/image.hpp"

namespace dsverify::sample {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  Bytes bytes;
  Reason what;
};

constexpr std::array kSignatures = {
    Signature{0, "version https://git-lfs", Reason::kLfsPointer},
    Signature{0, "/annex/objects/", Reason::kAnnexPointer},
    Signature{0, "\x00\x05\x16\x07"sv, Reason::kAppleDouble},
    Signature{21, "\x11\x4C\xEF\xBD\x9D\x65\x59", Reason::kLibmdbx},
    Signature{0, "PK\x03\x04", Reason::kZip},
    Signature{257, "ustar", Reason::kTar},
    Signature{0, "\x1F\x8B\x08", Reason::kGzip},
    Signature{4, "1AY&SY", Reason::kBzip2},
    Signature{0, "\xFD\x37zXZ", Reason::kXz},
    Signature{0, "\x28\xB5\x2F\xFD", Reason::kZstd},
    Signature{0, "7z\xBC\xAF", Reason::kSevenZip},
    Signature{0, "Rar!\x1A", Reason::kRar},
};

// In order.
constexpr auto kImageExtensions =
    std::to_array<Bytes>({"apng", "avif", "bmp", "exr",  "gif", "heic", "heif", "hif", "j2c", "j2k",
                          "jfif", "jp2",  "jpe", "jpeg", "jpf", "jpg",  "jpx",  "jxl", "mpo", "pbm",
                          "pgm",  "png",  "pnm", "ppm",  "tga", "tif",  "tiff", "webp"});

}  // namespace

std::optional<Reason> impostor(Bytes content) {
  if (content.empty()) return Reason::kEmpty;
  for (const auto& [offset, bytes, what] : kSignatures) {
    if (content.size() > offset && content.substr(offset).starts_with(bytes)) return what;
  }
  if (content.starts_with("bplist00") && content.find("NSURLNameKey") != Bytes::npos)
    return Reason::kPlaceholder;
  if (all_zero(content)) return Reason::kZeros;
  if (content.starts_with("\xEF\xBB\xBF")) content.remove_prefix(3);
  const std::string start = ascii_lower(trimmed(content.substr(0, 256)));
  const auto has = [&](Bytes tag) { return start.find(tag) != Bytes::npos; };
  if (start.starts_with('<') &&
      (has("<!doctype html") || has("<html") || start.starts_with("<head") || start.starts_with("<h1")))
    return Reason::kWebPage;
  if (start.starts_with("<?xml") && has("<error>")) {
    return Reason::kXmlError;
  }
  return std::nullopt;
}

bool is_stand_in(Reason what) {
  using enum Reason;
  constexpr std::array kStandIns = {kEmpty,      kZeros,        kWebPage,    kXmlError,
                                    kLfsPointer, kAnnexPointer, kPlaceholder};
  return std::ranges::count(kStandIns, what) != 0;
}

bool is_text(Bytes value) {
  const auto control = [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; };
  return std::none_of(value.begin(), value.end(), control) && is_utf8(value);
}

std::optional<Reason> impostor_of_image(Bytes start) {
  if (decode::format_of(start)) return std::nullopt;
  if (const std::optional<Reason> what = impostor(start)) return what;
  // Servers also answer in plain words, or in JSON.
  return is_text(start.substr(0, 256)) ? std::optional(Reason::kNoKnownImage) : std::nullopt;
}

bool has_image_extension(Bytes path) {
  return std::ranges::binary_search(kImageExtensions, Bytes(io::extension_of(path)));
}

bool may_be_image(Bytes path) {
  const std::string extension = io::extension_of(path);
  return has_image_extension(path) || extension == "hdr" || extension == "ras";
}

bool is_no_image_after_all(Bytes path, Bytes start) {
  return may_be_image(path) && !has_image_extension(path) &&
         decode::format_of(start) != decode::Format::kRadiance &&
         !is_stand_in(impostor(start).value_or(Reason::kNone));
}

}  // namespace dsverify::sample
