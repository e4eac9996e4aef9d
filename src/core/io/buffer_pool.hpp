#pragma once

#include <cstdlib>
#include <list>
#include <memory>
#include <mutex>
#include <span>

namespace dsverify::io {

// What O_DIRECT asks of addresses, offsets and lengths.
constexpr size_t kAlignment = 4096;

// Recycles aligned read buffers: a fresh one costs more in page faults than the read that fills it.
// Thread-safe. Must outlive its leases.
class BufferPool {
  struct Buffer {
    std::unique_ptr<char, decltype(&std::free)> memory{nullptr, &std::free};
    size_t capacity = 0;
  };

 public:
  class Lease {
   public:
    Lease(BufferPool& pool, size_t size);
    Lease(Lease&&) noexcept = default;
    Lease& operator=(Lease&&) = delete;
    ~Lease();

    std::span<char> span() const { return {buffer_.memory.get(), size_}; }

   private:
    BufferPool* pool_;
    Buffer buffer_;
    size_t size_;
  };

 private:
  std::mutex mutex_;
  std::list<Buffer> idle_;
  size_t idle_bytes_ = 0;
};

}  // namespace dsverify::io
