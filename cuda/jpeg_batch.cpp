#include "jpeg_batch.hpp"

#include <dlfcn.h>

#include <array>

namespace dsverify::cuda {
namespace {

void require_nvjpeg(nvjpegStatus_t status, const char* call) {
  // In the order of nvjpegStatus_t.
  constexpr std::array kReasons = {"success",          "not initialised",     "invalid parameter",
                                   "bad JPEG",         "JPEG not supported",  "out of memory",
                                   "execution failed", "wrong architecture",  "internal error",
                                   "not implemented",  "incomplete bitstream"};
  if (status == NVJPEG_STATUS_SUCCESS) return;
  const auto index = static_cast<size_t>(status);
  throw Error(
      std::string(call) + ": " + (index < kReasons.size() ? kReasons.at(index) : std::to_string(index)),
      status == NVJPEG_STATUS_ALLOCATOR_FAILURE);
}

// nvJPEG reaches the hardware through this part of the driver, and does not say when it is absent.
bool has_video_library() {
  const Handle<void*, dlclose> library(::dlopen("libnvcuvid.so.1", RTLD_LAZY));
  return library != nullptr;
}

}  // namespace

JpegBatch::Backend::Backend(nvjpegBackend_t kind) {
  nvjpegHandle_t created = nullptr;
  require_nvjpeg(nvjpegCreateEx(kind, nullptr, nullptr, NVJPEG_FLAGS_DEFAULT, &created), "nvjpegCreateEx");
  library.reset(created);
  nvjpegJpegState_t created_state = nullptr;
  require_nvjpeg(nvjpegJpegStateCreate(created, &created_state), "nvjpegJpegStateCreate");
  state.reset(created_state);
}

JpegBatch::JpegBatch() {
  backends_.emplace_back(NVJPEG_BACKEND_GPU_HYBRID);
  try {
    backends_.emplace_back(NVJPEG_BACKEND_HARDWARE);
  } catch (const Error& error) {
    why_no_hardware_ = has_video_library()
                           ? std::string("most GPUs have none (") + error.what() + ")"
                           : "the driver's libnvcuvid.so.1 is absent; a container needs `video` in "
                             "NVIDIA_DRIVER_CAPABILITIES";
    return;
  }
  nvjpegJpegStream_t header = nullptr;
  require_nvjpeg(nvjpegJpegStreamCreate(backends_.back().library.get(), &header), "nvjpegJpegStreamCreate");
  header_.reset(header);
}

void JpegBatch::clear() {
  for (Backend& backend : backends_) {
    backend.files.clear();
    backend.sizes.clear();
    backend.outputs.clear();
  }
}

bool JpegBatch::hardware_takes(const unsigned char* file, size_t size) {
  nvjpegHandle_t library = backends_.back().library.get();
  int unsupported = 1;
  return header_ &&
         nvjpegJpegStreamParseHeader(library, file, size, header_.get()) == NVJPEG_STATUS_SUCCESS &&
         nvjpegDecodeBatchedSupported(library, header_.get(), &unsupported) == NVJPEG_STATUS_SUCCESS &&
         unsupported == 0;
}

JpegBatch::Route JpegBatch::add(const gpu::Item& item, unsigned char* output, bool first_try) {
  const auto* file = reinterpret_cast<const unsigned char*>(item.data.data());
  int components = 0;
  nvjpegChromaSubsampling_t subsampling{};
  std::array<int, NVJPEG_MAX_COMPONENT> widths{};
  std::array<int, NVJPEG_MAX_COMPONENT> heights{};
  require_nvjpeg(nvjpegGetImageInfo(backends_[0].library.get(), file, item.data.size(), &components,
                                    &subsampling, widths.data(), heights.data()),
                 "nvjpegGetImageInfo");
  // With another size it would write past the output. An unknown subsampling would fail the whole batch.
  if (subsampling == NVJPEG_CSS_UNKNOWN || static_cast<uint64_t>(widths[0]) != item.jpeg_width ||
      static_cast<uint64_t>(heights[0]) != item.storage.pixels / item.jpeg_width) {
    return Route::kRefused;
  }
  const bool in_hardware = first_try && hardware_takes(file, item.data.size());
  Backend& backend = in_hardware ? backends_.back() : backends_.front();
  backend.files.push_back(file);
  backend.sizes.push_back(item.data.size());
  nvjpegImage_t& image = backend.outputs.emplace_back();
  image.channel[0] = output;
  image.pitch[0] = 3 * item.jpeg_width;
  return in_hardware ? Route::kHardware : Route::kGeneral;
}

void JpegBatch::decode(cudaStream_t stream) {
  for (Backend& backend : backends_) {
    if (backend.files.empty()) continue;
    // This also resets it after a batch that failed.
    require_nvjpeg(
        nvjpegDecodeBatchedInitialize(backend.library.get(), backend.state.get(),
                                      static_cast<int>(backend.files.size()), 1, NVJPEG_OUTPUT_RGBI),
        "nvjpegDecodeBatchedInitialize");
    require_nvjpeg(nvjpegDecodeBatched(backend.library.get(), backend.state.get(), backend.files.data(),
                                       backend.sizes.data(), backend.outputs.data(), stream),
                   "nvjpegDecodeBatched");
  }
}

}  // namespace dsverify::cuda
