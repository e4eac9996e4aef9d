// giflib makes pixels of codes that are not in its table. So every frame's codes are checked here, and it
// decodes only the first frame, which is the image.
#include <gif_lib.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {
namespace {

constexpr size_t kMostCodes = 4096;

class GifReader {
 public:
  explicit GifReader(Bytes content)
      : content_(content),
        rest_(content),
        gif_(DGifOpen(this, read, &error_), [](GifFileType* gif) { DGifCloseFile(gif, nullptr); }) {}
  GifReader(const GifReader&) = delete;
  GifReader& operator=(const GifReader&) = delete;

  Image judge() {
    Image image;
    while (image.state == Image::State::kLoaded && find_frame()) {
      if (gif_->ImageCount == 1 && !declare_shape(image, shape())) break;
      if (shape().elements() == 0) {
        image.fail("a frame has no pixels");
      } else if (!codes_fill_frame()) {
        image.fail(why_it_failed("its compressed data is corrupt"));
      }
    }
    if (!ended_ || gif_->ImageCount == 0) image.fail(why_it_failed("it has no frame"));
    return image;
  }

  // As much of the first frame as there is.
  std::string draw() {
    if (!find_frame()) return {};
    const GifImageDesc& frame = gif_->Image;
    const ColorMapObject* colours = frame.ColorMap != nullptr ? frame.ColorMap : gif_->SColorMap;
    std::string pixels(shape().elements(), '\0');
    std::vector<GifPixelType> row(shape().width);
    for (const size_t y : row_order()) {
      if (colours == nullptr || DGifGetLine(gif_.get(), row.data(), frame.Width) == GIF_ERROR) break;
      for (size_t x = 0; x < row.size(); ++x) {
        if (row[x] < colours->ColorCount)
          raw_bytes(colours->Colors[row[x]]).copy(&pixels[3 * (y * row.size() + x)], 3);
      }
    }
    return pixels;
  }

 private:
  static int read(GifFileType* gif, GifByteType* out, int size) {
    GifReader& self = *static_cast<GifReader*>(gif->UserData);
    const size_t got = self.rest_.copy(reinterpret_cast<char*>(out), static_cast<size_t>(size));
    self.rest_.remove_prefix(got);
    self.ran_out_ = self.ran_out_ || got < static_cast<size_t>(size);
    return static_cast<int>(got);
  }

  Shape shape() const {
    return {3, static_cast<uint64_t>(gif_->Image.Height), static_cast<uint64_t>(gif_->Image.Width)};
  }

  const char* why_it_failed(const char* otherwise) const {
    const char* reason = GifErrorString(gif_ ? gif_->Error : error_);
    return ran_out_ ? "it is cut short" : reason != nullptr ? reason : otherwise;
  }

  // False at the end, and at damage.
  bool find_frame() {
    for (GifRecordType type{}; gif_ && DGifGetRecordType(gif_.get(), &type) == GIF_OK;) {
      if (type == IMAGE_DESC_RECORD_TYPE) return DGifGetImageDesc(gif_.get()) == GIF_OK;
      ended_ = type == TERMINATE_RECORD_TYPE;
      if (ended_ || !skip_extension()) break;
    }
    return false;
  }

  bool skip_extension() {
    int code = 0;
    GifByteType* block = nullptr;
    int status = DGifGetExtension(gif_.get(), &code, &block);
    while (status == GIF_OK && block != nullptr) status = DGifGetExtensionNext(gif_.get(), &block);
    return status == GIF_OK;
  }

  // Of each entry in LZW's table, only its length matters here.
  bool codes_fill_frame() {
    // A frame's descriptor ends with the size of its codes.
    const size_t clear = size_t{1} << load<uint8_t>(content_, content_.size() - rest_.size() - 1);
    std::vector<uint32_t> lengths(clear + 2, 1);
    uint32_t previous_length = 0;
    for (uint64_t pixels = 0; pixels < shape().height * shape().width;) {
      int read_code = 0;
      if (DGifGetLZCodes(gif_.get(), &read_code) == GIF_ERROR || read_code < 0) return false;
      const auto code = static_cast<size_t>(read_code);
      if (code == clear) {
        lengths.resize(clear + 2);
        previous_length = 0;
        continue;
      }
      if (previous_length != 0 && lengths.size() < kMostCodes) lengths.push_back(previous_length + 1);
      if (code >= lengths.size()) return false;
      previous_length = lengths[code];
      pixels += previous_length;
    }
    GifByteType* block = nullptr;
    while (DGifGetCodeNext(gif_.get(), &block) == GIF_OK) {
      if (block == nullptr) return true;
    }
    return false;
  }

  // The rows in the order of storage.
  std::vector<size_t> row_order() const {
    using Passes = std::vector<std::pair<int, int>>;
    std::vector<size_t> rows;
    for (const auto& [first, step] :
         gif_->Image.Interlace ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}}) {
      for (int y = first; y < gif_->Image.Height; y += step) rows.push_back(static_cast<size_t>(y));
    }
    return rows;
  }

  Bytes content_;
  Bytes rest_;
  bool ran_out_ = false;
  bool ended_ = false;
  int error_ = 0;
  std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif_;
};

}  // namespace

Image load_gif(const Request& request) {
  Image image = GifReader(request.content).judge();
  if (!request.needs_pixels(image.shape) || image.shape.elements() == 0 ||
      image.shape.height * image.shape.width > kMaxPixels)
    return image;
  request.reserve(image.shape.elements());
  image.pixels = GifReader(request.content).draw();
  return image;
}

}  // namespace dsverify::decode
