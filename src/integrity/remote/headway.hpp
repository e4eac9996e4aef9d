// Tells a server that trickles from a link that is only slow.
#pragma once

#include <chrono>
#include <mutex>

#include "core/base/bytes.hpp"

namespace dsverify::remote {

// It looks at all the requests to a server together, since each of many gets little of a slow link. A server
// makes headway whenever it finishes an answer, or has sent kLeastBytes more. Thread-safe.
class Headway {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr uint64_t kLeastBytes = 64 * kKiB;

  // Time counts only while something is awaited.
  void begin_wait(Clock::time_point now);
  void end_wait();
  void note_bytes(uint64_t bytes);

  // How long it has been since the last headway. Ask at least once a second while waiting.
  Clock::duration time_without(Clock::time_point now);

 private:
  void start_afresh();

  std::mutex mutex_;
  unsigned waits_ = 0;
  uint64_t bytes_ = 0;
  Clock::duration waited_{};
  Clock::time_point last_look_;
};

}  // namespace dsverify::remote
