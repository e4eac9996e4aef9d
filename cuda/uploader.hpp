// Copies to the device through two pinned buffers: one fills while the other is on its way.
#pragma once

#include <array>

#include "core/base/bytes.hpp"
#include "runtime.hpp"

namespace dsverify::cuda {

class Uploader {
 public:
  explicit Uploader(cudaStream_t stream);

  // Until flush(), destinations rise. Small ones travel together, and what lies between them is overwritten.
  void add(unsigned char* destination, Bytes bytes);
  void flush();
  // Drops what was added and not sent.
  void reset() { filled_ = 0; }

 private:
  struct Buffer {
    PinnedMemory memory;
    Event sent;
  };

  cudaStream_t stream_;
  std::array<Buffer, 2> buffers_;  // the first is being filled
  unsigned char* destination_ = nullptr;
  size_t filled_ = 0;
};

}  // namespace dsverify::cuda
