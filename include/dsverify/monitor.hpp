#pragma once

#include <atomic>
#include <cstdint>
#include <stdexcept>

namespace dsverify {

// Watches and cancels a running operation from another thread, or from a signal handler.
struct Monitor {
  std::atomic<uint64_t> bytes_read{0};
  // Grows when damage calls for a second look, so it is an estimate.
  std::atomic<uint64_t> bytes_planned{0};
  // Once set, the operation throws Cancelled at its next read.
  std::atomic<bool> cancel{false};
  // How much longer a server's rate limit holds the operation up.
  std::atomic<uint64_t> seconds_to_wait{0};
};

class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

}  // namespace dsverify
