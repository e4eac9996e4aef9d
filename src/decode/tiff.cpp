// OpenCV fails alike on a damaged TIFF and on a valid one of 13 bands. The first directory tells which it
// was.
#include <algorithm>
#include <map>
#include <vector>

#include "decode/decoders.hpp"

namespace dsverify::decode {
namespace {

enum Tag : uint16_t {
  kWidth = 256,
  kHeight = 257,
  kBitsPerSample = 258,
  kCompression = 259,
  kStripOffsets = 273,
  kSamplesPerPixel = 277,
  kStripSizes = 279,
  kPlanarLayout = 284,
  kTileOffsets = 324,
  kTileSizes = 325,
  kSampleFormat = 339,
};

class Directory {
 public:
  explicit Directory(Bytes file)
      : file_(file),
        order_(file[0] == 'I' ? std::endian::little : std::endian::big),
        word_(integer(2, 2) == '+' ? 8 : 4) {
    const uint64_t start = integer(word_, word_);
    const size_t count_size = word_ == 8 ? 8 : 2;
    uint64_t entry = start + count_size;
    for (uint64_t count = integer(start, count_size); count > 0 && !cut_; --count, entry += 4 + 2 * word_)
      entries_.emplace(static_cast<uint16_t>(integer(entry, 2)), entry);
  }

  // Whether the directory, or the pixels that it points to, run past the end of the file.
  bool cut() {
    for (const auto& [offsets, sizes] : {std::pair{kStripOffsets, kStripSizes}, {kTileOffsets, kTileSizes}}) {
      for (uint64_t i = 0; i < count(offsets) && !cut_; ++i) {
        if (value(offsets, 0, i) + value(sizes, 0, i) > file_.size()) cut_ = true;
      }
    }
    return cut_;
  }

  uint64_t value(Tag tag, uint64_t fallback, uint64_t index = 0) {
    if (index >= count(tag)) return fallback;
    const uint64_t entry = entries_.at(tag);
    const uint64_t type = integer(entry + 2, 2);
    const size_t size = type == 3 ? 2 : type == 4 ? 4 : type == 16 ? 8 : 1;
    const uint64_t field = entry + 4 + word_;
    return integer((count(tag) * size <= word_ ? field : integer(field, word_)) + index * size, size);
  }

 private:
  uint64_t count(Tag tag) { return entries_.contains(tag) ? integer(entries_.at(tag) + 4, word_) : 0; }

  uint64_t integer(uint64_t at, size_t size) {
    if (at > file_.size() || size > file_.size() - at) return cut_ = true, 0;
    uint64_t result = 0;
    for (size_t i = 0; i < size; ++i)
      result = result << 8 | load<uint8_t>(file_, at + (order_ == std::endian::big ? i : size - 1 - i));
    return result;
  }

  Bytes file_;
  bool cut_ = false;
  std::endian order_;
  size_t word_;
  std::map<uint16_t, uint64_t> entries_;
};

// Whether every build of OpenCV reads it: 8 or 16 unsigned bits, interleaved, and a common compression.
bool is_ordinary(Directory& directory) {
  constexpr std::array<uint64_t, 7> kCompressions = {1, 3, 4, 5, 7, 8, 32773};
  const uint64_t bits = directory.value(kBitsPerSample, 1);
  const uint64_t samples = directory.value(kSamplesPerPixel, 1);
  return (bits == 1 || bits == 8 || bits == 16) && samples <= 4 && samples != 2 &&
         directory.value(kSampleFormat, 1) == 1 && directory.value(kPlanarLayout, 1) == 1 &&
         std::count(kCompressions.begin(), kCompressions.end(), directory.value(kCompression, 1)) != 0;
}

}  // namespace

Image load_tiff(Bytes content, bool keep_pixels) {
  Directory directory(content);
  Image image;
  if (directory.cut()) return image.fail("it is cut short"), image;
  const auto side = [&](Tag tag) { return std::min<uint64_t>(directory.value(tag, 0), UINT32_MAX); };
  if (!declare_shape(image, {1, side(kHeight), side(kWidth)})) return image;
  image = load_with_opencv(content, keep_pixels);
  const bool refused = image.state == Image::State::kFailed && image.shape.elements() == 0;
  return refused && !is_ordinary(directory) ? Image{Image::State::kUnsupported} : image;
}

}  // namespace dsverify::decode
