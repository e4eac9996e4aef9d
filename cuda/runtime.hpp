// CUDA's resources as handles, and its errors as exceptions, which never leave the module.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace dsverify::cuda {

class Error : public std::runtime_error {
 public:
  Error(const std::string& message, bool memory) : std::runtime_error(message), out_of_memory(memory) {}

  bool out_of_memory;
};

inline void require(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  throw Error(std::string(call) + ": " + cudaGetErrorString(status) + " (" + std::to_string(status) + ")",
              status == cudaErrorMemoryAllocation);
}

// Releasing can only fail with a sticky error, which the next call reports again.
template <auto release>
struct Releaser {
  void operator()(auto* resource) const { static_cast<void>(release(resource)); }
};
template <class Pointer, auto release>
using Handle = std::unique_ptr<std::remove_pointer_t<Pointer>, Releaser<release>>;

using Stream = Handle<cudaStream_t, cudaStreamDestroy>;
using Event = Handle<cudaEvent_t, cudaEventDestroy>;
using DeviceMemory = Handle<unsigned char*, cudaFree>;
using PinnedMemory = Handle<char*, cudaFreeHost>;

inline Stream make_stream() {
  cudaStream_t stream = nullptr;
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
  return Stream(stream);
}

inline Event make_event() {
  cudaEvent_t event = nullptr;
  require(cudaEventCreateWithFlags(&event, cudaEventBlockingSync), "cudaEventCreate");
  return Event(event);
}

inline void record(const Event& event, cudaStream_t stream) {
  require(cudaEventRecord(event.get(), stream), "cudaEventRecord");
}

inline DeviceMemory allocate(size_t bytes) {
  void* memory = nullptr;
  require(cudaMalloc(&memory, bytes), "cudaMalloc");
  return DeviceMemory(static_cast<unsigned char*>(memory));
}

inline PinnedMemory allocate_pinned(size_t bytes) {
  void* memory = nullptr;
  require(cudaMallocHost(&memory, bytes), "cudaMallocHost");
  return PinnedMemory(static_cast<char*>(memory));
}

}  // namespace dsverify::cuda
