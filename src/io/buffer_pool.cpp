#include "io/buffer_pool.hpp"

#include "base/bytes.hpp"

namespace dsverify::io {
namespace {

// malloc recycles smaller buffers itself, and larger ones are too rare to be worth their memory.
bool worth_keeping(size_t size) { return size >= 64 * kKiB && size <= 16 * kMiB; }

}  // namespace

BufferPool::Lease::Lease(BufferPool& pool, size_t size) : pool_(&pool), size_(size) {
  if (worth_keeping(size)) {
    const std::lock_guard lock(pool.mutex_);
    if (!pool.idle_.empty()) {
      buffer_ = std::move(pool.idle_.back());
      pool.idle_.pop_back();
    }
  }
  if (buffer_.memory && buffer_.capacity >= size) return;
  buffer_.capacity = worth_keeping(size) ? std::bit_ceil(size) : round_up(size + 1, kAlignment);
  buffer_.memory.reset(static_cast<char*>(std::aligned_alloc(kAlignment, buffer_.capacity)));
  if (!buffer_.memory) throw std::bad_alloc();
}

BufferPool::Lease::~Lease() {
  if (!buffer_.memory || !worth_keeping(size_)) return;
  const std::lock_guard lock(pool_->mutex_);
  pool_->idle_.push_back(std::move(buffer_));
}

}  // namespace dsverify::io
