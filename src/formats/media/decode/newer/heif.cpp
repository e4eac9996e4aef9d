#include <libheif/heif.h>

#include <memory>
#include <vector>

#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {
namespace {

// The message lasts only as long as its context.
struct HeifFailure {
  heif_error_code code;
  heif_suberror_code detail;
  std::string message;
};

void require_heif(const heif_error& error) {
  if (error.code != heif_error_Ok) throw HeifFailure{error.code, error.subcode, error.message};
}

// libheif has turned it upright.
void decode_heif_image(heif_context* context, heif_item_id id, const Request& request, Image* first) {
  heif_image_handle* got_handle = nullptr;
  require_heif(heif_context_get_image_handle(context, id, &got_handle));
  const std::unique_ptr<heif_image_handle, decltype(&heif_image_handle_release)> handle(
      got_handle, heif_image_handle_release);
  const bool has_alpha = heif_image_handle_has_alpha_channel(got_handle) != 0;
  Shape shape{has_alpha ? 4U : 3U, static_cast<uint32_t>(heif_image_handle_get_height(got_handle)),
              static_cast<uint32_t>(heif_image_handle_get_width(got_handle))};
  request.reserve(4 * shape.elements());
  const bool draws = first != nullptr && request.needs_pixels(shape);
  const std::unique_ptr<heif_decoding_options, decltype(&heif_decoding_options_free)> options(
      heif_decoding_options_alloc(), heif_decoding_options_free);
  options->convert_hdr_to_8bit = draws ? 1 : 0;
  heif_image* got_image = nullptr;
  const heif_chroma interleaved = has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
  require_heif(heif_decode_image(got_handle, &got_image,
                                 draws ? heif_colorspace_RGB : heif_colorspace_undefined,
                                 draws ? interleaved : heif_chroma_undefined, options.get()));
  const std::unique_ptr<heif_image, decltype(&heif_image_release)> decoded(got_image, heif_image_release);
  if (first == nullptr) return;
  first->shape = shape;
  first->traits.deep = heif_image_handle_get_luma_bits_per_pixel(got_handle) > 8;
  if (!draws) return;
  first->shape.height = static_cast<uint32_t>(heif_image_get_height(got_image, heif_channel_interleaved));
  first->shape.width = static_cast<uint32_t>(heif_image_get_width(got_image, heif_channel_interleaved));
  int stride = 0;
  const uint8_t* row = heif_image_get_plane_readonly(got_image, heif_channel_interleaved, &stride);
  for (uint64_t y = 0; y < first->shape.height; ++y, row += stride)
    first->pixels.append(reinterpret_cast<const char*>(row), first->shape.width * shape.channels);
}

// libheif before 1.18 says these of the photographs of iOS 18, and has no reader for a bare sequence.
bool is_beyond_libheif(const HeifFailure& failure, Bytes content) {
  const auto says = [&](Bytes words) { return failure.message.find(words) != Bytes::npos; };
  const bool is_sequence =
      content.substr(0, 64).find("msf1") != Bytes::npos && content.find("moov") != Bytes::npos;
  return failure.detail == heif_suberror_Unsupported_codec ||
         failure.detail == heif_suberror_Unsupported_image_type ||
         failure.detail == heif_suberror_Unsupported_color_conversion ||
         says("Metadata not correctly assigned") || says("Too many auxiliary image references") ||
         (is_sequence &&
          (failure.code == heif_error_Unsupported_filetype || failure.detail == heif_suberror_No_meta_box));
}

}  // namespace

Image load_heif(const Request& request) {
  // Its plugins are registered once, and that is not thread-safe.
  static const bool is_ready = heif_init(nullptr).code == heif_error_Ok;
  const std::unique_ptr<heif_context, decltype(&heif_context_free)> context(
      is_ready ? heif_context_alloc() : nullptr, heif_context_free);
  if (!context) return {Image::State::kUnsupported};
  heif_context_set_max_decoding_threads(context.get(), 0);
  try {
    require_heif(heif_context_read_from_memory_without_copy(context.get(), request.content.data(),
                                                            request.content.size(), nullptr));
    heif_item_id primary = 0;
    require_heif(heif_context_get_primary_image_ID(context.get(), &primary));
    Image image;
    decode_heif_image(context.get(), primary, request, &image);
    const int count = heif_context_get_number_of_top_level_images(context.get());
    std::vector<heif_item_id> all(static_cast<size_t>(count));
    heif_context_get_list_of_top_level_image_IDs(context.get(), all.data(), count);
    for (const heif_item_id id : all) {
      if (id != primary) decode_heif_image(context.get(), id, request, nullptr);
    }
    return image;
  } catch (const HeifFailure& failure) {
    return is_beyond_libheif(failure, request.content)
               ? Image{Image::State::kUnsupported}
               : failed_image(failure.message.substr(0, failure.message.find('\n')));
  }
}

}  // namespace dsverify::decode
