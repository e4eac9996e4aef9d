// OpenJPEG returns a picture for much that it complains of. So its complaints are the verdict.
#include <openjpeg.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {
namespace {

// The content of the first box of this type. Empty if there is none.
Bytes box_in(Bytes boxes, Bytes type) {
  constexpr size_t kBoxHeader = 8;
  while (boxes.size() >= kBoxHeader) {
    const size_t size = load<uint32_t>(boxes, 0, std::endian::big);
    if (size < kBoxHeader || size > boxes.size()) break;
    if (boxes.substr(4, 4) == type) return boxes.substr(kBoxHeader, size - kBoxHeader);
    boxes.remove_prefix(size);
  }
  return {};
}

Bytes header_box(Bytes file, Bytes type) { return box_in(box_in(file, "jp2h"), type); }

class Jpeg2000Decoder {
 public:
  explicit Jpeg2000Decoder(const Request& request)
      : request_(request),
        stream_(opj_stream_create(64 * kKiB, OPJ_TRUE), opj_stream_destroy),
        codec_(opj_create_decompress(request.content[0] == '\0' ? OPJ_CODEC_JP2 : OPJ_CODEC_J2K),
               opj_destroy_codec) {
    if (!stream_ || !codec_) throw std::bad_alloc();
    opj_stream_set_user_data(stream_.get(), this, nullptr);
    opj_stream_set_user_data_length(stream_.get(), request.content.size());
    opj_stream_set_read_function(stream_.get(), read);
    opj_stream_set_skip_function(stream_.get(), skip);
    opj_stream_set_seek_function(stream_.get(), seek);
    opj_set_error_handler(codec_.get(), on_error, this);
    opj_set_warning_handler(codec_.get(), on_warning, this);
  }

  Image run() {
    errno = 0;
    if (!decode()) image_.fail("it is cut short or corrupt");
    if (image_.state == Image::State::kFailed && errno == ENOMEM) throw std::bad_alloc();
    return std::move(image_);
  }

 private:
  static Jpeg2000Decoder& of(void* self) { return *static_cast<Jpeg2000Decoder*>(self); }

  static OPJ_SIZE_T read(void* out, OPJ_SIZE_T size, void* self) {
    const Bytes content = of(self).request_.content;
    size_t& position = of(self).position_;
    if (position >= content.size()) return static_cast<OPJ_SIZE_T>(-1);
    const size_t got = content.copy(static_cast<char*>(out), size, position);
    position += got;
    return got;
  }

  static OPJ_OFF_T skip(OPJ_OFF_T distance, void* self) {
    of(self).position_ += static_cast<size_t>(distance);
    return distance;
  }

  static OPJ_BOOL seek(OPJ_OFF_T position, void* self) {
    of(self).position_ = static_cast<size_t>(position);
    return OPJ_TRUE;
  }

  static void on_error(const char* message, void* self) {
    const Bytes text = message;
    of(self).image_.fail(std::string(text.substr(0, text.find('\n'))));
  }

  // Those about the header are of metadata.
  static void on_warning(const char* message, void* self) {
    if (of(self).in_pixels_) on_error(message, self);
  }

  bool decode() {
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    opj_image_t* read_image = nullptr;
    const bool has_header = opj_setup_decoder(codec_.get(), &parameters) != 0 &&
                            opj_read_header(stream_.get(), codec_.get(), &read_image) != 0;
    const std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)> picture(read_image, opj_image_destroy);
    if (!has_header ||
        !declare_shape(image_, {picture->numcomps, picture->y1 - picture->y0, picture->x1 - picture->x0}))
      return false;
    if (!is_consistent(*picture)) {
      image_.fail("its headers contradict each other");
      return false;
    }
    if (const Bytes palette = header_box(request_.content, "pclr"); palette.size() > 2)
      image_.shape.channels = load<uint8_t>(palette, 2);
    in_pixels_ = true;
    if (decode_tiles(picture->numcomps) != image_.shape.height * image_.shape.width) return false;
    in_pixels_ = false;
    return opj_end_decompress(codec_.get(), stream_.get()) != 0;
  }

  // Only colour differences are ever stored at a lower resolution.
  bool is_consistent(const opj_image_t& picture) const {
    for (uint32_t i = 0; i < picture.numcomps; ++i) {
      const uint32_t most = picture.numcomps >= 3 && (i == 1 || i == 2) ? 4 : 1;
      if (picture.comps[i].dx > most || picture.comps[i].dy > most) return false;
    }
    constexpr size_t kChannelsAt = 8;
    const Bytes header = header_box(request_.content, "ihdr");
    return header.size() < kChannelsAt + 2 ||
           load<uint16_t>(header, kChannelsAt, std::endian::big) == picture.numcomps;
  }

  // Returns how many pixels they cover, or zero if one fails. Unlike opj_decode(), it reads on to the end.
  uint64_t decode_tiles(uint32_t channels) {
    for (uint64_t pixels = 0;;) {
      OPJ_UINT32 index = 0;
      OPJ_UINT32 size = 0;
      std::array<OPJ_INT32, 4> box{};
      auto& [left, top, right, bottom] = box;
      OPJ_BOOL found = OPJ_FALSE;
      if (opj_read_tile_header(codec_.get(), stream_.get(), &index, &size, &left, &top, &right, &bottom,
                               &channels, &found) == 0)
        return 0;
      if (found == 0) return pixels;
      const uint64_t area = static_cast<uint64_t>(right - left) * static_cast<uint64_t>(bottom - top);
      request_.reserve(size + sizeof(OPJ_INT32) * area * channels);
      const auto tile = std::make_unique_for_overwrite<OPJ_BYTE[]>(size);
      if (opj_decode_tile_data(codec_.get(), index, tile.get(), size, stream_.get()) == 0) return 0;
      pixels += area;
    }
  }

  const Request& request_;
  size_t position_ = 0;
  bool in_pixels_ = false;
  std::unique_ptr<opj_stream_t, decltype(&opj_stream_destroy)> stream_;
  std::unique_ptr<opj_codec_t, decltype(&opj_destroy_codec)> codec_;
  Image image_;
};

}  // namespace

Image load_jpeg2000(const Request& request) { return Jpeg2000Decoder(request).run(); }

}  // namespace dsverify::decode
