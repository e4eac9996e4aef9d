// TGA has no signature and no checksum: a header, any palette, and pixels that may be in runs.
#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {
namespace {

class TgaReader {
 public:
  static constexpr size_t kHeaderSize = 18;

  explicit TgaReader(Bytes content)
      : kind_(load<uint8_t>(content, 2) & 7U),
        has_runs_((load<uint8_t>(content, 2) & 8U) != 0),
        first_colour_(load<uint16_t>(content, 3)),
        colour_size_(divide_up(load<uint8_t>(content, 7), 8)),
        bits_(load<uint8_t>(content, 16)),
        pixel_size_(divide_up(bits_, 8)),
        flags_(load<uint8_t>(content, 17)),
        shape_{kind_ == kGrey ? pixel_size_
               : bits_ == 32  ? 4U
                              : 3U,
               load<uint16_t>(content, 14), load<uint16_t>(content, 12)},
        has_sound_header_(load<uint8_t>(content, 1) <= 1 && load<uint8_t>(content, 2) < 12 &&
                          shape_.elements() != 0),
        rest_(content.substr(kHeaderSize)) {
    take(load<uint8_t>(content, 0));
    if (content[1] != 0) palette_ = take(load<uint16_t>(content, 5) * colour_size_);
  }

  Image read(const Request& request) {
    if (!has_sound_header_ || !has_known_pixels()) return failed_image("its header is damaged");
    if (bits_ == 1) return {Image::State::kUnsupported};
    Image image{.traits = {.palette = kind_ == kPaletted}};
    if (!declare_shape(image, shape_)) return image;
    const uint64_t pixels = shape_.height * shape_.width;
    // A run stands for at most 128 pixels, so a cut file reserves no more than that.
    const bool draws = request.needs_pixels(shape_) && pixels <= 128 * rest_.size();
    request.reserve(draws ? shape_.elements() : 0);
    image.pixels.resize(draws ? shape_.elements() : 0);
    for (uint64_t place = 0; place < pixels && !ran_out_;) {
      const Bytes head = take(has_runs_ ? 1 : 0);
      const bool repeats = !head.empty() && (head[0] & 0x80) != 0;
      const uint64_t count =
          std::min(head.empty() ? pixels : 1 + (load<uint8_t>(head, 0) & 0x7FU), pixels - place);
      // Pillow stops at such a run, which only the first version of TGA allowed.
      if (repeats && place % shape_.width + 1 + (load<uint8_t>(head, 0) & 0x7FU) > shape_.width)
        return failed_image("a run goes past the end of its row");
      const Bytes stored = take(pixel_size_ * (repeats ? 1 : count));
      for (uint64_t i = 0; draws && !ran_out_ && i < count; ++i)
        draw(stored.substr(repeats ? 0 : i * pixel_size_, pixel_size_), place + i, image.pixels);
      place += count;
    }
    if (ran_out_) image.fail("it is cut short");
    return image;
  }

 private:
  enum : unsigned { kPaletted = 1, kColour, kGrey };

  bool has_known_pixels() const {
    if (kind_ == kColour) return pixel_size_ >= 2 && pixel_size_ <= 4;
    if (kind_ == kGrey) return bits_ == 1 || bits_ == 8 || bits_ == 16;
    return kind_ == kPaletted && bits_ == 8 && colour_size_ >= 2 && colour_size_ <= 4;
  }

  Bytes take(uint64_t size) {
    ran_out_ = ran_out_ || size > rest_.size();
    return std::exchange(rest_, rest_.substr(std::min(size, rest_.size()))).substr(0, size);
  }

  // Rows go upwards, and blue comes first, unless the flags say otherwise.
  void draw(Bytes pixel, uint64_t place, std::string& pixels) const {
    constexpr unsigned kFromRight = 0x10;
    constexpr unsigned kFromTop = 0x20;
    const uint64_t x =
        (flags_ & kFromRight) != 0 ? shape_.width - 1 - place % shape_.width : place % shape_.width;
    const uint64_t y =
        (flags_ & kFromTop) != 0 ? place / shape_.width : shape_.height - 1 - place / shape_.width;
    char* out = &pixels[(y * shape_.width + x) * shape_.channels];
    if (kind_ == kPaletted) {
      const uint64_t index = load<uint8_t>(pixel, 0) - first_colour_;
      if (index >= palette_.size() / colour_size_) return;
      pixel = palette_.substr(index * colour_size_, colour_size_);
    }
    if (kind_ == kGrey || pixel.size() > 2) pixel.copy(out, shape_.channels);
    for (unsigned i = 0; kind_ != kGrey && pixel.size() == 2 && i < 3; ++i)
      out[i] = static_cast<char>((load<uint16_t>(pixel, 0) >> 5 * i & 31) * 255 / 31);
    if (kind_ != kGrey) std::swap(out[0], out[2]);
  }

  unsigned kind_;
  bool has_runs_;
  uint64_t first_colour_;
  uint64_t colour_size_;
  unsigned bits_;
  uint64_t pixel_size_;
  unsigned flags_;
  Shape shape_;
  bool has_sound_header_;
  Bytes rest_;
  Bytes palette_;
  bool ran_out_ = false;
};

}  // namespace

Image load_tga(const Request& request) {
  if (request.content.size() < TgaReader::kHeaderSize) return failed_image("it is cut short");
  return TgaReader(request.content).read(request);
}

}  // namespace dsverify::decode
