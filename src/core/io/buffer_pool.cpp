#include "core/io/buffer_pool.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "core/base/bytes.hpp"

namespace dsverify::io {
namespace {

constexpr size_t kMostIdleBytes = 32 * kMiB;

// malloc recycles smaller buffers itself, and larger ones are too rare to be worth their memory.
bool worth_keeping(size_t size) { return size >= 64 * kKiB && size <= 16 * kMiB; }

}  // namespace

BufferPool::Lease::Lease(BufferPool& pool, size_t size) : pool_(&pool), size_(size) {
  buffer_.capacity = worth_keeping(size) ? std::bit_ceil(size) : round_up(size + 1, kAlignment);
  if (worth_keeping(size)) {
    const std::lock_guard lock(pool.mutex_);
    const auto fits = [&](const Buffer& idle) { return idle.capacity == buffer_.capacity; };
    // The one that was given back last is the likeliest to be in a CPU's cache.
    if (const auto idle = std::find_if(pool.idle_.rbegin(), pool.idle_.rend(), fits);
        idle != pool.idle_.rend()) {
      buffer_ = std::move(*idle);
      pool.idle_.erase(std::next(idle).base());
      pool.idle_bytes_ -= buffer_.capacity;
      return;
    }
  }
  buffer_.memory.reset(static_cast<char*>(std::aligned_alloc(kAlignment, buffer_.capacity)));
  if (!buffer_.memory) throw std::bad_alloc();
}

BufferPool::Lease::~Lease() {
  if (!buffer_.memory || !worth_keeping(size_)) return;
  const std::lock_guard lock(pool_->mutex_);
  pool_->idle_bytes_ += buffer_.capacity;
  pool_->idle_.push_back(std::move(buffer_));
  for (; pool_->idle_bytes_ > kMostIdleBytes; pool_->idle_.pop_front()) {
    const Buffer& oldest = pool_->idle_.front();
    pool_->idle_bytes_ -= oldest.capacity;
    // malloc would keep its pages, and seldom finds room for another aligned buffer in them.
    madvise(oldest.memory.get(), oldest.capacity, MADV_DONTNEED);
  }
}

}  // namespace dsverify::io
