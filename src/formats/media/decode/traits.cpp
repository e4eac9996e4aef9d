#include "formats/media/decode/traits.hpp"

#include <zlib.h>

#include <memory>

#include "formats/media/decode/image.hpp"

namespace dsverify::decode {
namespace {

constexpr Bytes kExifMark("Exif\0\0", 6);
// Pillow's MAX_TEXT_CHUNK and MAX_TEXT_MEMORY.
constexpr uint64_t kLargestUnpackedChunk = kMiB;
constexpr uint64_t kMostText = 64 * kMiB;

// From a TIFF file's first directory. EXIF is such a file, whose other tags describe no image.
void read_tiff_tags(Bytes tiff, bool is_image, Traits& traits) {
  enum Tag : uint16_t { kBitsPerSample = 258, kPhotometric = 262, kOrientation = 274 };
  constexpr uint16_t kShort = 3;
  constexpr uint16_t kPaletted = 3;
  constexpr size_t kEntrySize = 12;
  if (tiff.starts_with(kExifMark)) tiff.remove_prefix(kExifMark.size());
  const std::endian order = tiff.starts_with("MM") ? std::endian::big : std::endian::little;
  const auto short_at = [&](uint64_t at) {
    return at + 2 <= tiff.size() ? load<uint16_t>(tiff, at, order) : uint16_t{0};
  };
  if (tiff.size() < 8 || short_at(2) != 42) return;
  const uint64_t directory = load<uint32_t>(tiff, 4, order);
  for (uint64_t i = 0, at = directory + 2; i < short_at(directory) && at + kEntrySize <= tiff.size();
       ++i, at += kEntrySize) {
    if (short_at(at + 2) != kShort) continue;
    const bool inline_value = load<uint32_t>(tiff, at + 4, order) <= 2;
    const uint16_t value = short_at(inline_value ? at + 8 : load<uint32_t>(tiff, at + 8, order));
    if (short_at(at) == kOrientation && value >= 1 && value <= 8)
      traits.orientation = static_cast<uint8_t>(value);
    if (is_image && short_at(at) == kBitsPerSample) traits.deep = value > 8;
    if (is_image && short_at(at) == kPhotometric) traits.palette = value == kPaletted;
  }
}

void read_jpeg_segments(Bytes rest, Traits& traits) {
  constexpr char kApp1 = '\xE1';
  constexpr char kProgressiveFrame = '\xC2';
  constexpr char kRestartInterval = '\xDD';
  constexpr char kStartOfScan = '\xDA';
  bool has_exif = false;
  for (rest.remove_prefix(2); rest.size() >= 4 && rest[0] == '\xFF' && rest[1] != kStartOfScan;) {
    const Bytes segment = rest.substr(0, 2U + load<uint16_t>(rest, 2, std::endian::big));
    const Bytes body = segment.substr(std::min<size_t>(segment.size(), 4));
    if (rest[1] == kApp1 && body.starts_with(kExifMark) && !std::exchange(has_exif, true))
      read_tiff_tags(body, false, traits);
    if (rest[1] == kProgressiveFrame) traits.progressive = true;
    if (rest[1] == kRestartInterval) traits.has_restarts = !all_zero(body);
    rest.remove_prefix(segment.size());
  }
}

// Up to one more than Pillow's limit.
uint64_t unpacked_size(Bytes packed) {
  // Deflate shrinks nothing by more than this.
  if (packed.size() * 1032 <= kLargestUnpackedChunk) return packed.size();
  uLongf size = kLargestUnpackedChunk + 1;
  const auto room = std::make_unique_for_overwrite<Bytef[]>(size);
  uncompress(room.get(), &size, reinterpret_cast<const Bytef*>(packed.data()), packed.size());
  return size;
}

// The zlib stream of a chunk that has one. Each starts with a name.
std::optional<Bytes> packed_part(Bytes type, Bytes body) {
  const auto skip_text = [&] { body.remove_prefix(std::min(body.find('\0'), body.size() - 1) + 1); };
  if (body.empty() || (type != "iCCP" && type != "zTXt" && type != "iTXt")) return std::nullopt;
  skip_text();
  if (body.size() < 4 || (type == "iTXt" && body[0] == 0)) return std::nullopt;
  if (type != "iTXt") return body.substr(1);
  // A flag and a method; then a language, and the name in it.
  body.remove_prefix(2);
  for (int text = 0; text < 2 && !body.empty(); ++text) skip_text();
  return body;
}

void read_png_chunks(Bytes rest, Traits& traits) {
  constexpr size_t kFrame = 12;
  uint64_t text = 0;
  for (rest.remove_prefix(std::min<size_t>(rest.size(), 8));
       rest.size() >= kFrame && !traits.oversized_chunk;) {
    const Bytes type = rest.substr(4, 4);
    const Bytes body = rest.substr(8, load<uint32_t>(rest, 0, std::endian::big));
    rest.remove_prefix(std::min(rest.size(), kFrame + body.size()));
    if (type == "IHDR" && body.size() > 9) {
      traits.deep = body[8] == 16;
      traits.palette = body[9] == 3;
    }
    if (type == "eXIf") read_tiff_tags(body, false, traits);
    const std::optional<Bytes> packed = packed_part(type, body);
    const uint64_t size = packed ? unpacked_size(*packed) : body.size();
    if (type.ends_with("Xt")) text += size;
    traits.oversized_chunk = (packed && size > kLargestUnpackedChunk) || text > kMostText;
  }
}

void read_webp_chunks(Bytes rest, Traits& traits) {
  for (rest.remove_prefix(12); rest.size() >= 8;) {
    const Bytes body = rest.substr(8, load<uint32_t>(rest, 4));
    if (rest.starts_with("EXIF")) return read_tiff_tags(body, false, traits);
    rest.remove_prefix(std::min<size_t>(rest.size(), 8 + round_up(body.size(), 2)));
  }
}

}  // namespace

void read_traits(Format format, Bytes content, Traits& traits) {
  if (format == Format::kJpeg) read_jpeg_segments(content, traits);
  if (format == Format::kPng) read_png_chunks(content, traits);
  if (format == Format::kWebp) read_webp_chunks(content, traits);
  if (format == Format::kTiff) read_tiff_tags(content, true, traits);
  if (format == Format::kGif) traits.palette = true;
  traits.lossy = traits.palette || format == Format::kJpeg || format == Format::kWebp ||
                 format == Format::kJpeg2000 || format == Format::kHeif || format == Format::kAvif ||
                 format == Format::kJpegXl;
}

}  // namespace dsverify::decode
