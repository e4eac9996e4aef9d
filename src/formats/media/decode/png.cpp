#include <png.h>

#include <array>
#include <bit>
#include <memory>
#include <new>

#include "formats/media/decode/decoders.hpp"
#include "formats/media/decode/fast/png_judge.hpp"

namespace dsverify::decode {
namespace {

// Medical images and masks of 16 bits often use only the lowest few. So the highest 8 that are in use are
// kept.
void narrow_to_bytes(std::string& pixels, size_t channels) {
  const auto is_alpha = [&](size_t at) { return channels % 2 == 0 && at % channels == channels - 1; };
  const auto value_at = [&](size_t at) { return unsigned{load<uint16_t>(pixels, 2 * at, std::endian::big)}; };
  unsigned used = UINT8_MAX;
  for (size_t at = 0; at < pixels.size() / 2; ++at) used |= is_alpha(at) ? 0 : value_at(at);
  const auto shift = std::bit_width(used) - 8;
  for (size_t at = 0; at < pixels.size() / 2; ++at)
    pixels[at] = static_cast<char>(value_at(at) >> (is_alpha(at) ? 8 : shift));
  pixels.resize(pixels.size() / 2);
}

// libpng reports by longjmp, so whatever has a destructor is a member.
class PngDecoder {
 public:
  // With `as_indices`, the pixels of an image that has a palette are not looked up in that.
  explicit PngDecoder(const Request& request, bool as_indices = false)
      : request_(request),
        as_indices_(as_indices),
        rest_(request.content),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning)),
        info_(png_create_info_struct(png_)) {}
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Image run() {
    if (info_ == nullptr) throw std::bad_alloc();
    if (setjmp(png_jmpbuf(png_)) == 0) decode();
    if (image_.pixels.size() > image_.shape.elements()) narrow_to_bytes(image_.pixels, image_.shape.channels);
    return std::move(image_);
  }

 private:
  static PngDecoder& of(png_structp png) { return *static_cast<PngDecoder*>(png_get_error_ptr(png)); }

  static void on_error(png_structp png, const char* message) {
    of(png).image_.fail(message);
    png_longjmp(png, 1);
  }

  // A wrong checksum after the last row is only a warning to libpng.
  static void on_warning(png_structp png, const char* message) {
    const Bytes text = message;
    if (text.ends_with("incorrect data check") || text.ends_with("checksum mismatch")) on_error(png, message);
  }

  static void read(png_structp png, png_bytep out, size_t size) {
    Bytes& rest = of(png).rest_;
    if (size > rest.size()) png_error(png, "it is cut short");
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(out), size));
  }

  void decode() {
    png_set_read_fn(png_, nullptr, read);
    png_set_crc_action(png_, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    // Text and colour profiles of any size are held to their CRC, and not unpacked.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_chunk_malloc_max(png_, 0);
    png_read_info(png_, info_);

    const bool palette = png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE;
    const unsigned palette_channels = png_get_valid(png_, info_, PNG_INFO_tRNS) != 0 ? 4 : 3;
    const Shape shape{palette ? palette_channels : png_get_channels(png_, info_),
                      png_get_image_height(png_, info_), png_get_image_width(png_, info_)};
    if (!declare_shape(image_, shape)) return;
    keep_pixels_ = request_.needs_pixels(shape);
    const bool is_deep = png_get_bit_depth(png_, info_) == 16;
    if (keep_pixels_) {
      request_.reserve(shape.elements() * (is_deep ? 2 : 1));
      (!palette      ? png_set_expand_gray_1_2_4_to_8
       : as_indices_ ? png_set_packing
                     : png_set_palette_to_rgb)(png_);
    }
    const bool tallies = request_.wanted.values && !keep_pixels_ && png_get_channels(png_, info_) == 1 &&
                         png_get_bit_depth(png_, info_) <= 8;
    image_.judged_fast = !tallies && request_.may_judge_a_copy() && passes_fast_judge();
    if (image_.judged_fast) return;
    // Each value is then a byte. A palette's colours are not looked up.
    if (tallies) png_set_packing(png_);
    const int passes = tallies ? 1 : png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    const size_t row_size = png_get_rowbytes(png_, info_);
    if (keep_pixels_) image_.pixels.resize(row_size * shape.height);
    if (tallies) return tally_values(shape);
    for (int pass = 0; pass < passes; ++pass) {
      for (uint64_t y = 0; y < shape.height; ++y) {
        png_read_row(png_, keep_pixels_ ? reinterpret_cast<png_bytep>(&image_.pixels[y * row_size]) : nullptr,
                     nullptr);
      }
    }
    png_read_end(png_, nullptr);
  }

  // For when libpng has just read the length and the type of the first chunk of image data.
  bool passes_fast_judge() {
    const fast::PngHeader header{png_get_image_width(png_, info_), png_get_image_height(png_, info_),
                                 unsigned{png_get_channels(png_, info_)} * png_get_bit_depth(png_, info_),
                                 png_get_interlace_type(png_, info_) != PNG_INTERLACE_NONE};
    const bool is_plain = !header.interlaced && png_get_bit_depth(png_, info_) == 8 &&
                          png_get_color_type(png_, info_) != PNG_COLOR_TYPE_PALETTE;
    if (keep_pixels_ && !is_plain) return false;
    const uint64_t kept = keep_pixels_ ? image_.shape.elements() : 0;
    request_.reserve(rest_.size() + kept);
    image_.pixels.reserve(kept);
    const auto unfilter =
        keep_pixels_ ? std::make_unique<fast::Unfilter>(header.width, image_.shape.channels, image_.pixels)
                     : nullptr;
    return fast::has_sound_image_data(
        header, request_.content.substr(request_.content.size() - rest_.size() - 8), unfilter.get());
  }

  // An interlaced image is read as the seven small ones that it is stored as.
  void tally_values(const Shape& shape) {
    const bool interlaced = png_get_interlace_type(png_, info_) != PNG_INTERLACE_NONE;
    const auto [width, height] =
        std::pair(static_cast<png_uint_32>(shape.width), static_cast<png_uint_32>(shape.height));
    row_.resize(width + sizeof(uint64_t));
    for (png_uint_32 pass = 0; pass < (interlaced ? PNG_INTERLACE_ADAM7_PASSES : 1); ++pass) {
      const size_t columns = interlaced ? PNG_PASS_COLS(width, pass) : width;
      for (png_uint_32 rows = interlaced ? PNG_PASS_ROWS(height, pass) : height; rows != 0 && columns != 0;
           --rows) {
        png_read_row(png_, reinterpret_cast<png_bytep>(row_.data()), nullptr);
        tally(Bytes(row_).substr(0, columns));
      }
    }
    for (size_t value = 0; value < seen_.size(); ++value) image_.traits.values[value] = seen_[value];
    png_read_end(png_, nullptr);
  }

  // Masks are mostly runs, which are passed over eight values at a time.
  void tally(Bytes row) {
    constexpr size_t kStep = sizeof(uint64_t);
    for (size_t at = 0; at < row.size(); at += kStep) {
      if (at != 0 && at + kStep <= row.size() && load<uint64_t>(row, at) == load<uint64_t>(row, at - kStep))
        continue;
      for (const char value : row.substr(at, kStep)) seen_[static_cast<uint8_t>(value)] = true;
    }
  }

  const Request& request_;
  bool as_indices_;
  Bytes rest_;
  bool keep_pixels_ = false;
  Image image_;
  std::string row_;
  std::array<bool, 256> seen_{};
  png_structp png_;
  png_infop info_;
};

}  // namespace

Image load_png(const Request& request) {
  Image image = PngDecoder(request).run();
  if (std::string flaw = image.state == Image::State::kLoaded ? flaw_in_later_frames(request) : "";
      !flaw.empty()) {
    image.fail(std::move(flaw));
    image.judged_fast = false;
  }
  // Pixels are colours, and values are as they are stored.
  if (request.needs_pixels(image.shape) && request.wanted.values) {
    Request without_pixels = request;
    without_pixels.wanted = {.values = true, .route = request.wanted.route};
    image.traits.values = PngDecoder(without_pixels).run().traits.values;
  }
  if (request.wanted.indices && image.traits.values.any() && image.shape.channels > 1)
    image.traits.indices = PngDecoder(request, /*as_indices=*/true).run().pixels;
  return image;
}

}  // namespace dsverify::decode
