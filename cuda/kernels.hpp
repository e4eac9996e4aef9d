#pragma once

#include <cuda_runtime_api.h>

#include "formats/gpu/arithmetic.hpp"

namespace dsverify::cuda {

// One sample in device memory. The kernels add to the last three fields.
struct Slot {
  gpu::Storage storage;
  unsigned char* stored = nullptr;
  float* tensor = nullptr;
  bool is_jpeg = false;
  unsigned long long checksum = 0;
  unsigned long long untouched = 0;
  unsigned long long colour_sums[3] =
      {};  // NOLINT(modernize-avoid-c-arrays): kernels cannot index a std::array
};

// Fails if this build has no code for the current device.
cudaError_t probe_kernels();

// `slots` is in device memory, and the largest has `most_elements`. Each returns the status of its launch.
cudaError_t launch_prefill(Slot* slots, unsigned count, uint64_t most_elements, cudaStream_t stream);
cudaError_t launch_convert(Slot* slots, unsigned count, uint64_t most_elements, cudaStream_t stream);
cudaError_t launch_checksum(Slot* slots, unsigned count, uint64_t most_elements, cudaStream_t stream);

}  // namespace dsverify::cuda
