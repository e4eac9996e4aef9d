// The decoders of AVIF, HEIF, JPEG XL and OpenEXR, which are loaded on first need.
#include <cstdio>
#include <mutex>

#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {
namespace {

// dav1d, libde265 and libjxl write their failures straight to stderr. While one of these exists, what its own
// thread writes there is dropped.
class Hush {
 public:
  Hush() {
    static FILE* const filter = open_filter();
    const std::lock_guard lock(mutex_);
    if (count_++ == 0) original_ = std::exchange(stderr, filter != nullptr ? filter : stderr);
    is_hushed_ = true;
  }
  Hush(const Hush&) = delete;
  Hush& operator=(const Hush&) = delete;
  ~Hush() {
    const std::lock_guard lock(mutex_);
    if (--count_ == 0) stderr = original_;
    is_hushed_ = false;
  }

 private:
  static FILE* open_filter() {
    const auto write = [](void*, const char* text, size_t size) {
      return static_cast<ssize_t>(is_hushed_ ? size : std::fwrite(text, 1, size, original_));
    };
    FILE* filter = ::fopencookie(nullptr, "w", {nullptr, write, nullptr, nullptr});
    if (filter != nullptr) std::setvbuf(filter, nullptr, _IONBF, 0);
    return filter;
  }

  static inline std::mutex mutex_;
  static inline size_t count_ = 0;
  static inline FILE* original_ = nullptr;
  static inline thread_local bool is_hushed_ = false;
};

// libheif and libavif read only the boxes and the items that they need.
bool ends_inside_a_box(Bytes rest) {
  while (rest.size() >= 16) {
    uint64_t size = load<uint32_t>(rest, 0, std::endian::big);
    if (size == 1) size = load<uint64_t>(rest, 8, std::endian::big);
    const Bytes type = rest.substr(4, 4);
    if (size < 8 || size > rest.size())
      return size > rest.size() && (type == "mdat" || type == "meta" || type == "moov");
    rest.remove_prefix(size);
  }
  return false;
}

Image load_newer(const Request& request) {
  if (request.format == Format::kJpegXl) return load_jpeg_xl(request);
  if (request.format == Format::kExr) return load_exr(request);
  if (ends_inside_a_box(request.content)) return failed_image("it is cut short");
  return request.format == Format::kAvif ? load_avif(request) : load_heif(request);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) ModuleDecoder dsverify_newer;

void dsverify_newer(const Request& request, Image& image) {
  const Hush hush;
  image = load_newer(request);
}

}  // namespace dsverify::decode
