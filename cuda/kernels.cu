// Each row of the grid takes one sample, and strides through it.
#include <algorithm>

#include "kernels.hpp"

namespace dsverify::cuda {
namespace {

constexpr unsigned kThreads = 256;
constexpr uint64_t kMostBlocksPerSample = 128;

__device__ uint64_t first_index() { return uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ uint64_t stride() { return uint64_t{gridDim.x} * blockDim.x; }

// Every thread of the warp has to call it.
__device__ void add_across_warp(unsigned long long* total, unsigned long long value) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    value += __shfl_down_sync(0xFFFFFFFF, value, distance);
  if (threadIdx.x % warpSize == 0 && value != 0) atomicAdd(total, value);
}

__global__ void prefill(Slot* slots) {
  const Slot& slot = slots[blockIdx.y];
  const uint64_t bytes = slot.is_jpeg ? slot.storage.channels * slot.storage.pixels : 0;
  for (uint64_t i = first_index(); i < bytes; i += stride()) slot.stored[i] = gpu::prefill(i);
}

__global__ void convert(Slot* slots) {
  Slot& slot = slots[blockIdx.y];
  const gpu::Storage storage = slot.storage;
  unsigned long long untouched = 0;
  unsigned long long colour_sums[3] = {};
  for (uint64_t i = first_index(); i < storage.channels * storage.pixels; i += stride()) {
    slot.tensor[i] = gpu::element(storage, slot.stored, i / storage.pixels, i % storage.pixels);
    if (!slot.is_jpeg) continue;
    if (slot.stored[i] == gpu::prefill(i)) ++untouched;
    colour_sums[i % 3] += slot.stored[i];
  }
  add_across_warp(&slot.untouched, untouched);
  for (int colour = 0; colour < 3; ++colour) add_across_warp(&slot.colour_sums[colour], colour_sums[colour]);
}

// A kernel of its own, so that it sums what memory holds and not what a register did.
__global__ void checksum(Slot* slots) {
  Slot& slot = slots[blockIdx.y];
  unsigned long long sum = 0;
  for (uint64_t i = first_index(); i < slot.storage.channels * slot.storage.pixels; i += stride())
    sum += gpu::checksum_term(i, slot.tensor[i]);
  add_across_warp(&slot.checksum, sum);
}

cudaError_t launch(void (*kernel)(Slot*), Slot* slots, unsigned count, uint64_t most_elements,
                   cudaStream_t stream) {
  const auto blocks =
      static_cast<unsigned>(std::min(most_elements / (8 * kThreads) + 1, kMostBlocksPerSample));
  kernel<<<dim3(blocks, count), kThreads, 0, stream>>>(slots);
  return cudaGetLastError();
}

}  // namespace

cudaError_t probe_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, convert);
}

cudaError_t launch_prefill(Slot* slots, unsigned count, uint64_t most_elements, cudaStream_t stream) {
  return launch(prefill, slots, count, most_elements, stream);
}

cudaError_t launch_convert(Slot* slots, unsigned count, uint64_t most_elements, cudaStream_t stream) {
  return launch(convert, slots, count, most_elements, stream);
}

cudaError_t launch_checksum(Slot* slots, unsigned count, uint64_t most_elements, cudaStream_t stream) {
  return launch(checksum, slots, count, most_elements, stream);
}

}  // namespace dsverify::cuda
