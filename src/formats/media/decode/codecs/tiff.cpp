// Every strip or tile of every page is read, by the fast judge or by libtiff. The first page is the image.
#include <tiffio.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <memory>
#include <vector>

#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {
namespace {

constexpr uint64_t kLargestPiece = 4 * kGiB;

// A file in memory, and what libtiff has said of it.
struct TiffInput {
  Bytes content;
  uint64_t position = 0;
  bool ran_out = false;
  bool in_pixels = false;
  bool lost_palette = false;  // libtiff then takes the page for gray
  std::string error{};
  std::string complaint_about_pixels{};
};

// libtiff's handlers are global, and are also called for files that are not ours.
thread_local TiffInput* current_input = nullptr;

std::string formatted(const char* format, va_list values) {
  std::array<char, 200> text{};
  std::vsnprintf(text.data(), text.size(), format, values);
  return text.data();
}

// These say that a writer was old or lax, and not that pixels are lost.
bool is_harmless(Bytes warning) {
  constexpr auto kHarmless = std::to_array<Bytes>(
      {"Old-style LZW", "Deprec", "exceeds expected dimensions", "progressive mode", "ubsampling"});
  return std::any_of(kHarmless.begin(), kHarmless.end(),
                     [&](Bytes words) { return warning.find(words) != Bytes::npos; });
}

void on_tiff_warning(thandle_t, const char*, const char* format, va_list values) {
  if (current_input == nullptr) return;
  TiffInput& input = *current_input;
  const std::string warning = formatted(format, values);
  if (warning.find("\"ColorMap\"") != Bytes::npos) input.lost_palette = true;
  if (input.in_pixels && input.complaint_about_pixels.empty() && !is_harmless(warning))
    input.complaint_about_pixels = warning;
}

void on_tiff_error(thandle_t, const char*, const char* format, va_list values) {
  if (current_input == nullptr) return;
  std::string& first =
      current_input->in_pixels ? current_input->complaint_about_pixels : current_input->error;
  if (first.empty()) first = formatted(format, values);
}

tmsize_t read_tiff(thandle_t handle, void* out, tmsize_t size) {
  TiffInput& input = *static_cast<TiffInput*>(handle);
  const size_t got = input.content.copy(static_cast<char*>(out), static_cast<size_t>(size),
                                        std::min(input.position, input.content.size()));
  input.position += got;
  input.ran_out = input.ran_out || got < static_cast<size_t>(size);
  return static_cast<tmsize_t>(got);
}

toff_t seek_tiff(thandle_t handle, toff_t offset, int from) {
  TiffInput& input = *static_cast<TiffInput*>(handle);
  return input.position = offset + (from == SEEK_CUR   ? input.position
                                    : from == SEEK_END ? input.content.size()
                                                       : 0);
}

TIFF* open_tiff(TiffInput& input) {
  [[maybe_unused]] static const bool handled = [] {
    TIFFSetErrorHandler(nullptr);
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandlerExt(on_tiff_error);
    TIFFSetWarningHandlerExt(on_tiff_warning);
    return true;
  }();
  const auto size = [](thandle_t handle) -> toff_t {
    return static_cast<TiffInput*>(handle)->content.size();
  };
  // "c" leaves a single strip whole, so that its stated size can be judged.
  return TIFFClientOpen(
      "TIFF", "rmc", &input, read_tiff, read_tiff, seek_tiff, [](thandle_t) { return 0; }, size, nullptr,
      nullptr);
}

template <class Float>
bool all_finite(Bytes bytes) {
  for (size_t at = 0; at + sizeof(Float) <= bytes.size(); at += sizeof(Float)) {
    if (!std::isfinite(from_raw_bytes<Float>(bytes.substr(at)))) return false;
  }
  return true;
}

class TiffPage {
 public:
  TiffPage(TIFF* tiff, TiffInput& input) : tiff_(tiff), input_(input) {}

  Shape shape() const {
    const bool palette = field<uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_PALETTE;
    return {palette ? 3U : samples(), field<uint32_t>(TIFFTAG_IMAGELENGTH),
            field<uint32_t>(TIFFTAG_IMAGEWIDTH)};
  }

  bool has_decoder() const { return TIFFIsCODECConfigured(field<uint16_t>(TIFFTAG_COMPRESSION)) != 0; }

  // Tags that contradict each other, or have a value that nobody has defined.
  const char* flaw() const {
    const auto compression = field<uint16_t>(TIFFTAG_COMPRESSION);
    if (TIFFFindCODEC(compression) == nullptr && !is_registered(compression))
      return "its compression is unknown";
    uint16_t photometric = 0;
    if (samples() > 1 && TIFFGetField(tiff_, TIFFTAG_PHOTOMETRIC, &photometric) == 0)
      return "it does not say what its channels are";
    const unsigned colours = colours_of(field<uint16_t>(TIFFTAG_PHOTOMETRIC));
    if (colours == 0 || samples() < colours)
      return "its colour model is unknown, or has more channels than it does";
    if (bits() > 64 || (is_float() && bits() < 16)) return "its samples have an impossible size";
    return nullptr;
  }

  // Whether libtiff's reading stands for a loader's: one that takes the usual samples and colour models.
  bool is_usual() const {
    const auto model = field<uint16_t>(TIFFTAG_PHOTOMETRIC);
    const auto format = field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
    if (!std::has_single_bit(bits()) || format > SAMPLEFORMAT_IEEEFP || model == PHOTOMETRIC_ICCLAB ||
        model == PHOTOMETRIC_ITULAB)
      return false;
    const bool has_signed_bytes = bits() == 8 && format == SAMPLEFORMAT_INT;
    return samples() == 1 || (bits() >= 8 && !has_signed_bytes && model != PHOTOMETRIC_MINISWHITE);
  }

  // False says nothing.
  bool is_certainly_sound(const Request& request) const {
    const auto compression = field<uint16_t>(TIFFTAG_COMPRESSION);
    const bool lzw = compression == COMPRESSION_LZW;
    if (!lzw && compression != COMPRESSION_ADOBE_DEFLATE && compression != COMPRESSION_DEFLATE) return false;
    if (!request.may_judge_fast() || is_float() ||
        field<uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR ||
        field<uint16_t>(TIFFTAG_FILLORDER) != FILLORDER_MSB2LSB)
      return false;
    const std::vector<fast::TiffPiece> pieces = packed_pieces();
    return !pieces.empty() &&
           request.all_unpack(lzw ? fast::TiffPacking::kLzw : fast::TiffPacking::kDeflate, pieces) &&
           reads_first_row(request);
  }

  // Empty if every strip or tile is whole.
  std::string read_pixels(const Request& request) const {
    if (field<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
        field<uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR)
      TIFFSetField(tiff_, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    const uint64_t size = piece_size();
    if (size == 0 || size > kLargestPiece) return "its strips or tiles have an impossible size";
    // libtiff gives this place to those that the page does not list, and takes the header for their pixels.
    if (TIFFGetStrileOffset(tiff_, piece_count() - 1) == 0)
      return "it has too few strips or tiles for its size";
    request.reserve(size);
    // Not cleared, so that a size which is damaged costs no memory.
    const auto buffer = std::make_unique_for_overwrite<char[]>(size);
    input_.in_pixels = true;
    std::string& complaint = input_.complaint_about_pixels;
    for (uint32_t piece = 0; piece < piece_count() && complaint.empty(); ++piece) {
      const tmsize_t got = read_piece(piece, {buffer.get(), size});
      if (got < 0 || !complaint.empty())
        complaint = complaint.empty() ? "its pixel data is corrupt"
                                      : complaint.insert(0, "its pixel data is corrupt (") + ")";
      if (got > 0 && !is_finite({buffer.get(), static_cast<size_t>(got)}))
        complaint = "it has a NaN or infinite value";
    }
    input_.in_pixels = false;
    return complaint;
  }

 private:
  template <class T>
  T field(uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(tiff_, tag, &value);
    return value;
  }

  unsigned samples() const { return field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL); }
  unsigned bits() const { return field<uint16_t>(TIFFTAG_BITSPERSAMPLE); }
  bool is_float() const { return field<uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP; }

  bool is_tiled() const { return TIFFIsTiled(tiff_) != 0; }
  uint32_t piece_count() const { return is_tiled() ? TIFFNumberOfTiles(tiff_) : TIFFNumberOfStrips(tiff_); }
  uint64_t piece_size() const { return is_tiled() ? TIFFTileSize64(tiff_) : TIFFStripSize64(tiff_); }
  uint64_t row_size() const { return is_tiled() ? TIFFTileRowSize64(tiff_) : TIFFScanlineSize64(tiff_); }

  tmsize_t read_piece(uint32_t piece, std::span<char> room) const {
    return (is_tiled() ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff_, piece, room.data(),
                                                                     std::ssize(room));
  }

  // Empty if libtiff might object to where one lies, or to its size.
  std::vector<fast::TiffPiece> packed_pieces() const {
    const uint64_t full_size = piece_size();
    const uint64_t plane_size = row_size() * field<uint32_t>(TIFFTAG_IMAGELENGTH);
    if (full_size == 0 || full_size > kLargestPiece || plane_size == 0) return {};
    const uint64_t strips_in_plane = divide_up(plane_size, full_size);
    const Bytes file = input_.content;
    std::vector<fast::TiffPiece> pieces;
    for (uint32_t piece = 0, count = piece_count(); piece < count; ++piece) {
      const uint64_t size =
          is_tiled() ? full_size : std::min(full_size, plane_size - piece % strips_in_plane * full_size);
      const uint64_t offset = TIFFGetStrileOffset(tiff_, piece);
      const uint64_t packed = TIFFGetStrileByteCount(tiff_, piece);
      if (packed == 0 || packed > 2 * size + kKiB || offset > file.size() || packed > file.size() - offset)
        return {};
      pieces.push_back({file.substr(offset, packed), size});
    }
    return pieces;
  }

  // libtiff refuses a predictor that does not suit the samples only once it decodes some.
  bool reads_first_row(const Request& request) const {
    request.reserve(row_size());
    std::string row(row_size(), '\0');
    input_.in_pixels = true;
    const bool is_read = read_piece(0, row) == std::ssize(row);
    input_.in_pixels = false;
    return std::exchange(input_.complaint_about_pixels, {}).empty() && is_read;
  }

  // Scientific images of many bands mark what was not measured with NaNs.
  bool is_finite(Bytes piece) const {
    if (!is_float() || samples() > 4) return true;
    return bits() == 32 ? all_finite<float>(piece) : bits() != 64 || all_finite<double>(piece);
  }

  // JPEG 2000, JPEG XL and others have numbers in these ranges, and no decoder in libtiff.
  static bool is_registered(unsigned compression) {
    return (compression >= 33003 && compression <= 33005) || (compression >= 34712 && compression <= 34934) ||
           (compression >= 50000 && compression <= 50002) || compression == 52546;
  }

  // Zero for a model that is not defined.
  static unsigned colours_of(unsigned photometric) {
    constexpr unsigned kLinearRaw = 34892;
    switch (photometric) {
      case PHOTOMETRIC_SEPARATED: return 4;
      case PHOTOMETRIC_RGB:
      case PHOTOMETRIC_LOGLUV: return 3;
      case PHOTOMETRIC_MINISWHITE:
      case PHOTOMETRIC_MINISBLACK:
      case PHOTOMETRIC_PALETTE:
      case PHOTOMETRIC_MASK:
      case PHOTOMETRIC_YCBCR:
      case PHOTOMETRIC_CIELAB:
      case PHOTOMETRIC_ICCLAB:
      case PHOTOMETRIC_ITULAB:
      case PHOTOMETRIC_CFA:
      case PHOTOMETRIC_LOGL:
      case kLinearRaw: return 1;
      default: return 0;
    }
  }

  TIFF* tiff_;
  TiffInput& input_;
};

// Says whether there is another. A loader that cannot reach one stops, or takes a stack for a shorter one.
bool turn_page(TIFF* tiff, TiffInput& input, Image& image) {
  if (TIFFLastDirectory(tiff) != 0) return false;
  input.ran_out = false;
  if (TIFFReadDirectory(tiff) != 0) return true;
  image.fail(input.ran_out ? "it is cut short" : "a page after its first is damaged");
  return false;
}

Image read_pages(TIFF* tiff, TiffInput& input, const Request& request) {
  const TiffPage page(tiff, input);
  Image image;
  if (!declare_shape(image, page.shape())) return image;
  if (const char* flaw = page.flaw()) return failed_image(flaw);
  if (input.lost_palette) return failed_image("its palette is cut short or damaged");
  if (!page.has_decoder()) return {Image::State::kUnsupported};
  const bool usual = page.is_usual();
  do {
    if (page.flaw() != nullptr || !page.has_decoder()) continue;
    image.judged_fast = page.is_certainly_sound(request);
    if (image.judged_fast) continue;
    input.ran_out = false;
    const std::string complaint = page.read_pixels(request);
    if (!complaint.empty()) image.fail(input.ran_out ? "it is cut short" : complaint);
  } while (image.state == Image::State::kLoaded && turn_page(tiff, input, image));
  return usual || image.state == Image::State::kFailed ? image : Image{Image::State::kUnsupported};
}

}  // namespace

Image load_tiff(const Request& request) {
  if (const char* flaw = flaw_in_tiff_tags(request.content)) return failed_image(flaw);
  TiffInput input{request.content};
  const std::unique_ptr<TiffInput*, void (*)(TiffInput**)> scope(
      &(current_input = &input), [](TiffInput** current) { *current = nullptr; });
  errno = 0;
  const std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(open_tiff(input), TIFFClose);
  Image image = tiff ? read_pages(tiff.get(), input, request)
                     : failed_image(input.ran_out ? "it is cut short" : input.error);
  if (image.state == Image::State::kFailed && errno == ENOMEM) throw std::bad_alloc();
  return image;
}

}  // namespace dsverify::decode
