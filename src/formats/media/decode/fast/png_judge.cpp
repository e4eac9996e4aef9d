#include "formats/media/decode/fast/png_judge.hpp"

#include <png.h>

#include <optional>
#include <utility>
#include <vector>

#include "core/flate/zlib_stream.hpp"
#include "core/hash/crc.hpp"

namespace dsverify::decode::fast {
namespace {

struct PngChunk {
  // From the front of `rest`. Null unless it is whole, and has its checksum.
  static std::optional<PngChunk> take(Bytes& rest) {
    constexpr size_t kFrame = 12;
    if (rest.size() < kFrame) return std::nullopt;
    const size_t size = load<uint32_t>(rest, 0, std::endian::big);
    if (size > rest.size() - kFrame) return std::nullopt;
    const Bytes summed = rest.substr(4, 4 + size);
    if (hash::crc32(0, summed) != load<uint32_t>(rest, 8 + size, std::endian::big)) return std::nullopt;
    rest.remove_prefix(kFrame + size);
    return PngChunk{summed.substr(0, 4), summed.substr(4)};
  }

  // The case of each letter is a flag. Of the ancillary chunks, libpng is told to read only the transparency.
  bool is_ignored() const {
    const auto lower = [](char c) { return c >= 'a' && c <= 'z'; };
    const auto upper = [](char c) { return c >= 'A' && c <= 'Z'; };
    const auto letter = [&](char c) { return lower(c) || upper(c); };
    return lower(type[0]) && letter(type[1]) && upper(type[2]) && letter(type[3]) && type != "tRNS";
  }

  Bytes type;
  Bytes body;
};

// Follows the inflated data from row to row, each of which starts with the number of its filter.
class Rows {
 public:
  explicit Rows(const PngHeader& header) {
    for (uint32_t pass = 0; pass < (header.interlaced ? PNG_INTERLACE_ADAM7_PASSES : 1); ++pass) {
      const uint64_t columns = header.interlaced ? PNG_PASS_COLS(header.width, pass) : header.width;
      const uint64_t rows = header.interlaced ? PNG_PASS_ROWS(header.height, pass) : header.height;
      if (columns == 0 || rows == 0) continue;
      const uint64_t row_size = 1 + divide_up(columns * header.bits_per_pixel, 8);
      size_ += rows * row_size;
      passes_.push_back({row_size, size_});
    }
  }

  bool are_complete() const { return taken_ == size_; }

  bool take(Bytes piece) {
    const uint64_t begin = std::exchange(taken_, taken_ + piece.size());
    if (taken_ > size_) return false;
    for (; next_row_ < taken_; next_row_ += passes_[pass_].row_size) {
      if (load<uint8_t>(piece, next_row_ - begin) >= PNG_FILTER_VALUE_LAST) return false;
      if (next_row_ == passes_[pass_].end) ++pass_;
    }
    return true;
  }

 private:
  struct Pass {
    uint64_t row_size;
    uint64_t end;
  };

  std::vector<Pass> passes_;
  uint64_t size_ = 0;
  size_t pass_ = 0;
  uint64_t next_row_ = 0;
  uint64_t taken_ = 0;
};

}  // namespace

bool has_sound_image_data(const PngHeader& header, Bytes rest, Unfilter* unfilter) {
  std::string stream;
  stream.reserve(rest.size());
  std::optional<PngChunk> chunk = PngChunk::take(rest);
  for (; chunk && chunk->type == "IDAT"; chunk = PngChunk::take(rest)) stream += chunk->body;
  while (chunk && chunk->is_ignored()) chunk = PngChunk::take(rest);
  if (!chunk || chunk->type != "IEND" || !chunk->body.empty()) return false;

  Rows rows(header);
  const auto take = [&](Bytes piece) {
    if (!rows.take(piece)) return false;
    if (unfilter != nullptr) unfilter->take(piece);
    return true;
  };
  return flate::inflate_zlib_stream(stream, take) && rows.are_complete();
}

}  // namespace dsverify::decode::fast
