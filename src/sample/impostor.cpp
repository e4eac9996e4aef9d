#include "sample/impostor.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "io/path.hpp"

namespace dsverify::sample {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  Bytes bytes;
  Bytes what;
};

constexpr std::array kSignatures = {
    Signature{0, "version https://git-lfs", "a Git LFS pointer, which `git lfs pull` replaces with the data"},
    Signature{0, "/annex/objects/", "a git-annex pointer, which `git annex get` replaces with the data"},
    Signature{0, "\x00\x05\x16\x07"sv, "macOS metadata (AppleDouble), which `dot_clean` removes"},
    Signature{21, "\x11\x4C\xEF\xBD\x9D\x65\x59", "a libmdbx database, which liblmdb cannot read"},
    Signature{0, "PK\x03\x04", "a zip archive that is still to be unpacked"},
    Signature{257, "ustar", "a tar archive that is still to be unpacked"},
    Signature{0, "\x1F\x8B\x08", "a gzip archive that is still to be unpacked"},
    Signature{4, "1AY&SY", "a bzip2 archive that is still to be unpacked"},
    Signature{0, "\xFD\x37zXZ", "an xz archive that is still to be unpacked"},
    Signature{0, "\x28\xB5\x2F\xFD", "a zstd archive that is still to be unpacked"},
    Signature{0, "7z\xBC\xAF", "a 7z archive that is still to be unpacked"},
    Signature{0, "Rar!\x1A", "a RAR archive that is still to be unpacked"},
};

constexpr std::array<Bytes, 18> kImageExtensions = {"avif", "bmp",  "gif", "heic", "jfif", "jp2",
                                                    "jpe",  "jpeg", "jpg", "mpo",  "pbm",  "pgm",
                                                    "png",  "pnm",  "ppm", "tif",  "tiff", "webp"};

}  // namespace

std::optional<Bytes> impostor(Bytes content) {
  if (content.empty()) return "empty";
  for (const auto& [offset, bytes, what] : kSignatures) {
    if (content.size() > offset && content.substr(offset).starts_with(bytes)) return what;
  }
  if (all_zero(content)) return "filled with zeros, as when space was reserved and the data never came";
  if (content.starts_with("\xEF\xBB\xBF")) content.remove_prefix(3);
  const std::string start = ascii_lower(trimmed(content.substr(0, 256)));
  if (start.starts_with("<!doctype html") || start.starts_with("<html") || start.starts_with("<head")) {
    return "an HTML page, saved in place of a download";
  }
  if (start.starts_with("<?xml") && start.find("<error>") != Bytes::npos) {
    return "an XML error message, saved in place of a download";
  }
  return std::nullopt;
}

bool has_image_extension(Bytes path) {
  return std::find(kImageExtensions.begin(), kImageExtensions.end(), io::extension_of(path)) !=
         kImageExtensions.end();
}

}  // namespace dsverify::sample
