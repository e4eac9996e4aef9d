#include "uploader.hpp"

namespace dsverify::cuda {
namespace {

constexpr size_t kBufferSize = 8 * kMiB;

}  // namespace

Uploader::Uploader(cudaStream_t stream) : stream_(stream) {
  for (Buffer& buffer : buffers_) buffer = {allocate_pinned(kBufferSize), make_event()};
}

void Uploader::add(unsigned char* destination, Bytes bytes) {
  while (!bytes.empty()) {
    if (filled_ != 0 && static_cast<size_t>(destination - destination_) >= kBufferSize) flush();
    if (filled_ == 0) destination_ = destination;
    const auto offset = static_cast<size_t>(destination - destination_);
    const size_t copied = bytes.copy(buffers_[0].memory.get() + offset, kBufferSize - offset);
    filled_ = offset + copied;
    bytes.remove_prefix(copied);
    destination += copied;
  }
}

void Uploader::flush() {
  if (filled_ == 0) return;
  require(cudaMemcpyAsync(destination_, buffers_[0].memory.get(), filled_, cudaMemcpyHostToDevice, stream_),
          "cudaMemcpyAsync");
  record(buffers_[0].sent, stream_);
  filled_ = 0;
  std::swap(buffers_[0], buffers_[1]);
  require(cudaEventSynchronize(buffers_[0].sent.get()), "cudaEventSynchronize");
}

}  // namespace dsverify::cuda
