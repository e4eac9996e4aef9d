#include "integrity/remote/headway.hpp"

#include <algorithm>

namespace dsverify::remote {
namespace {

// After a longer gap this process has been suspended, which is no fault of the server's.
constexpr std::chrono::seconds kLongestGapBetweenLooks(2);

}  // namespace

void Headway::begin_wait(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (waits_++ == 0) last_look_ = now;
}

void Headway::end_wait() {
  const std::lock_guard lock(mutex_);
  --waits_;
  start_afresh();
}

void Headway::note_bytes(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  bytes_ += bytes;
  if (bytes_ >= kLeastBytes) start_afresh();
}

Headway::Clock::duration Headway::time_without(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (waits_ != 0 && now > last_look_) {
    waited_ += std::min<Clock::duration>(now - last_look_, kLongestGapBetweenLooks);
    last_look_ = now;
  }
  return waited_;
}

void Headway::start_afresh() {
  bytes_ = 0;
  waited_ = {};
}

}  // namespace dsverify::remote
