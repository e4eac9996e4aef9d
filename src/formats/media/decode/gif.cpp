// Every code of every frame is checked, and only the first frame, which is the image, is drawn. giflib makes
// pixels of codes that are not in its table, and refuses the wide codes that Pillow and browsers take.
#include <algorithm>
#include <vector>

#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {
namespace {

constexpr unsigned kWidestCode = 12;
constexpr size_t kMostCodes = 1 << kWidestCode;

// An entry of LZW's table is an earlier one, and one more index.
struct LzwEntry {
  uint16_t before = 0;
  uint16_t first = 0;
  uint16_t last = 0;
  uint16_t length = 1;
};

// Says whether the codes stand for at least so many pixels. It appends their indices, if `indices` is given.
bool lzw_fills(Bytes data, unsigned width_of_index, uint64_t pixels, std::vector<uint16_t>* indices) {
  const size_t clear = size_t{1} << width_of_index;
  std::vector<LzwEntry> table(clear + 2);
  for (uint16_t index = 0; index < clear; ++index) table[index].first = table[index].last = index;
  size_t previous = clear;
  unsigned width = width_of_index + 1;
  for (uint64_t bit = 0, filled = 0; filled < pixels;) {
    if (bit + width > 8 * data.size()) return false;
    std::array<char, 4> word{};
    data.copy(word.data(), word.size(), bit / 8);
    const auto code = static_cast<uint16_t>(load<uint32_t>(view(word), 0) >> bit % 8 & ((1U << width) - 1));
    bit += width;
    if (code == clear) {
      table.resize(clear + 2);
      previous = clear;
      width = width_of_index + 1;
      continue;
    }
    if (code == clear + 1 || code >= table.size() + (previous != clear ? 1 : 0)) return false;
    if (previous != clear && table.size() < kMostCodes) {
      const LzwEntry before = table[previous];
      table.push_back({static_cast<uint16_t>(previous), before.first,
                       code < table.size() ? table[code].first : before.first,
                       static_cast<uint16_t>(before.length + 1)});
    }
    if (table.size() >= size_t{1} << width && width < kWidestCode) ++width;
    previous = code;
    const uint64_t begin = std::exchange(filled, filled + table[code].length);
    if (indices == nullptr) continue;
    indices->resize(filled);
    for (uint64_t at = filled, entry = code; at-- != begin; entry = table[entry].before)
      (*indices)[at] = table[entry].last;
  }
  return true;
}

class GifReader {
 public:
  explicit GifReader(const Request& request) : request_(request), rest_(request.content) {}

  Image read() {
    constexpr size_t kHeaderSize = 13;
    const Bytes header = take(kHeaderSize);
    shared_colours_ = take_colours(ran_out_ ? '\0' : header[10]);
    for (Bytes mark; image_.state == Image::State::kLoaded && (mark = take(1)) != ";" && !ran_out_;) {
      if (mark == ",") {
        read_frame();
      } else if (mark == "!") {
        take(1);
        take_blocks();
      } else {
        image_.fail("it has a block of no known kind");
      }
    }
    if (ran_out_) image_.fail("it is cut short");
    if (frames_ == 0) image_.fail("it has no frame");
    return std::move(image_);
  }

 private:
  Bytes take(size_t size) {
    ran_out_ = ran_out_ || size > rest_.size();
    return std::exchange(rest_, rest_.substr(std::min(size, rest_.size()))).substr(0, size);
  }

  Bytes take_colours(char flags) { return take((flags & 0x80) != 0 ? size_t{6} << (flags & 7) : 0); }

  // Each follows its length, and an empty one ends them.
  std::string take_blocks() {
    std::string data;
    for (Bytes length; !(length = take(1)).empty() && length[0] != 0;) data += take(load<uint8_t>(length, 0));
    return data;
  }

  void read_frame() {
    constexpr size_t kDescriptorSize = 9;
    const Bytes descriptor = take(kDescriptorSize);
    const Bytes own_colours = take_colours(ran_out_ ? '\0' : descriptor[8]);
    const Bytes width_of_index = take(1);
    if (ran_out_) return;
    const Shape shape{3, load<uint16_t>(descriptor, 6), load<uint16_t>(descriptor, 4)};
    const bool is_first = frames_++ == 0;
    if (is_first && !declare_shape(image_, shape)) return;
    if (shape.elements() == 0) return image_.fail("a frame has no pixels");
    const bool draws = is_first && request_.needs_pixels(shape);
    if (draws) request_.reserve(2 * shape.elements());
    std::vector<uint16_t> indices;
    const std::string data = take_blocks();
    const bool is_filled = load<uint8_t>(width_of_index, 0) < kWidestCode &&
                           lzw_fills(data, load<uint8_t>(width_of_index, 0), shape.height * shape.width,
                                     draws ? &indices : nullptr);
    if (!is_filled && !ran_out_) image_.fail("its compressed data is corrupt");
    if (draws)
      draw(indices, own_colours.empty() ? shared_colours_ : own_colours, (descriptor[8] & 0x40) != 0);
  }

  // As much of it as there is.
  void draw(const std::vector<uint16_t>& indices, Bytes colours, bool is_interlaced) {
    using Passes = std::vector<std::pair<size_t, size_t>>;
    const auto [channels, height, width] = image_.shape;
    image_.pixels.resize(image_.shape.elements());
    auto index = indices.begin();
    for (const auto& [first_row, step] :
         is_interlaced ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}}) {
      for (size_t y = first_row; y < height; y += step) {
        for (size_t x = 0; x < width && index != indices.end(); ++x, ++index)
          colours.copy(&image_.pixels[channels * (y * width + x)], channels,
                       std::min(channels * *index, colours.size()));
      }
    }
  }

  const Request& request_;
  Bytes rest_;
  bool ran_out_ = false;
  Bytes shared_colours_;
  size_t frames_ = 0;
  Image image_;
};

}  // namespace

Image load_gif(const Request& request) { return GifReader(request).read(); }

}  // namespace dsverify::decode
