// Every frame is decoded, a row at a time. The first is the image.
#include <gif_lib.h>

#include <memory>
#include <vector>

#include "decode/decoders.hpp"

namespace dsverify::decode {
namespace {

struct Input {
  Bytes rest;
  bool ran_out = false;
};

int read_input(GifFileType* gif, GifByteType* out, int size) {
  Input& input = *static_cast<Input*>(gif->UserData);
  const size_t got = input.rest.copy(reinterpret_cast<char*>(out), static_cast<size_t>(size));
  input.rest.remove_prefix(got);
  input.ran_out = input.ran_out || got < static_cast<size_t>(size);
  return static_cast<int>(got);
}

// The rows in the order of storage.
std::vector<size_t> row_order(const GifImageDesc& frame) {
  using Passes = std::vector<std::pair<int, int>>;
  std::vector<size_t> rows;
  for (const auto& [first, step] :
       frame.Interlace ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}}) {
    for (int y = first; y < frame.Height; y += step) rows.push_back(static_cast<size_t>(y));
  }
  return rows;
}

bool read_frame(GifFileType& gif, bool keep_pixels, Image& image) {
  if (DGifGetImageDesc(&gif) == GIF_ERROR) return false;
  const GifImageDesc& frame = gif.Image;
  const bool first = gif.ImageCount == 1;
  const Shape shape{3, static_cast<uint64_t>(frame.Height), static_cast<uint64_t>(frame.Width)};
  if (first && !declare_shape(image, shape)) return false;
  if (shape.elements() == 0) return image.fail("a frame has no pixels"), false;

  const ColorMapObject* colours = frame.ColorMap != nullptr ? frame.ColorMap : gif.SColorMap;
  const bool keep = first && keep_pixels;
  if (keep) image.pixels.resize(shape.elements());
  std::vector<GifPixelType> row(shape.width);
  for (const size_t y : row_order(frame)) {
    if (DGifGetLine(&gif, row.data(), frame.Width) == GIF_ERROR) return false;
    for (size_t x = 0; keep && colours != nullptr && x < row.size(); ++x) {
      if (row[x] < colours->ColorCount)
        raw_bytes(colours->Colors[row[x]]).copy(&image.pixels[3 * (y * shape.width + x)], 3);
    }
  }
  return true;
}

bool skip_extension(GifFileType& gif) {
  int code = 0;
  GifByteType* block = nullptr;
  int status = DGifGetExtension(&gif, &code, &block);
  while (status == GIF_OK && block != nullptr) status = DGifGetExtensionNext(&gif, &block);
  return status == GIF_OK;
}

bool read_records(GifFileType& gif, bool keep_pixels, Image& image) {
  for (GifRecordType type{}; DGifGetRecordType(&gif, &type) == GIF_OK;) {
    if (type == TERMINATE_RECORD_TYPE) return gif.ImageCount > 0;
    if (!(type == IMAGE_DESC_RECORD_TYPE ? read_frame(gif, keep_pixels, image) : skip_extension(gif))) break;
  }
  return false;
}

}  // namespace

Image load_gif(Bytes content, bool keep_pixels) {
  Input input{content};
  int error = 0;
  const auto close = [](GifFileType* open) { DGifCloseFile(open, nullptr); };
  const std::unique_ptr<GifFileType, decltype(close)> gif(DGifOpen(&input, read_input, &error), close);
  Image image;
  if (gif && read_records(*gif, keep_pixels, image)) return image;
  const char* reason = GifErrorString(gif ? gif->Error : error);
  image.fail(input.ran_out ? "it is cut short" : reason != nullptr ? reason : "it has no frame");
  return image;
}

}  // namespace dsverify::decode
