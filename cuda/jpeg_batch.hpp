// nvJPEG's batched decoding: in hardware where the GPU has a decoder that takes the file.
#pragma once

#include <nvjpeg.h>

#include <vector>

#include "formats/gpu/device.hpp"
#include "runtime.hpp"

namespace dsverify::cuda {

// Every method throws Error.
class JpegBatch {
 public:
  JpegBatch();

  enum class Route { kRefused, kGeneral, kHardware };

  // Empty if there is a decoder in hardware.
  const std::string& why_no_hardware() const { return why_no_hardware_; }

  void clear();
  // `output` takes interleaved RGB. The item's data has to last until the stream is synchronised.
  // A retry leaves the hardware out, in case it was what failed.
  Route add(const gpu::Item& item, unsigned char* output, bool first_try);
  void decode(cudaStream_t stream);

 private:
  struct Backend {
    Handle<nvjpegHandle_t, nvjpegDestroy> library;
    Handle<nvjpegJpegState_t, nvjpegJpegStateDestroy> state;
    std::vector<const unsigned char*> files{};
    std::vector<size_t> sizes{};
    std::vector<nvjpegImage_t> outputs{};

    explicit Backend(nvjpegBackend_t kind);
  };

  bool hardware_takes(const unsigned char* file, size_t size);

  std::vector<Backend> backends_;  // the general one, and then any in hardware
  Handle<nvjpegJpegStream_t, nvjpegJpegStreamDestroy> header_;
  std::string why_no_hardware_;
};

}  // namespace dsverify::cuda
