// When to ask a server again, and when to give up.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>

#include "io/remote.hpp"

namespace dsverify::remote {

// One is shared by all the requests to a server. Once any of them has given up, the others do too.
class Patience {
 public:
  // Throws io::Unreachable if $DSVERIFY_TIMEOUT is not a number.
  explicit Patience(const Monitor& monitor);

  // How long a server may be silent, or keep failing.
  std::chrono::seconds timeout() const { return timeout_; }
  // Whether a request should be dropped.
  bool has_ended() const { return monitor_.cancel || gave_up_; }
  // Throws Cancelled or io::Unreachable if so.
  void stop_if_ended() const;
  [[noreturn]] void give_up(const std::string& place, const std::string& reason);
  // A server that has answered once is waited for longer than one that may not exist.
  void note_answer() { answered_ = true; }

  // The tries of one request since it last got any further.
  struct Tries {
    unsigned count = 0;
    std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
  };
  // Waits before the next try, or gives up.
  void back_off(Tries& tries, const std::string& place, const std::string& reason,
                std::chrono::seconds at_least = {});

 private:
  const Monitor& monitor_;
  std::chrono::seconds timeout_;
  std::atomic<bool> answered_ = false;
  std::atomic<bool> gave_up_ = false;
  std::mutex mutex_;
  std::optional<io::Unreachable> failure_;
};

}  // namespace dsverify::remote
