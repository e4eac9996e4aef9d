// When to ask a server again, and when to give up.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>

#include "core/io/remote.hpp"
#include "integrity/remote/headway.hpp"

namespace dsverify::remote {

// One is shared by all the requests to a server. Once any of them has given up, the others do too.
class Patience {
 public:
  // Throws io::Unreachable if $DSVERIFY_TIMEOUT is not a number. `server` is for messages.
  Patience(std::string server, Monitor& monitor);

  // How long a server may be silent, or keep failing.
  std::chrono::seconds timeout() const { return timeout_; }
  // How long we wait for what has told us to, such as a rate limit. The Hub's last up to five minutes.
  std::chrono::seconds longest_wait() const { return 30 * timeout_; }
  // Whether a request should be dropped.
  bool has_ended() { return monitor_.cancel || gave_up_ || is_trickling(); }
  // Throws Cancelled or io::Unreachable if so.
  void stop_if_ended();
  [[noreturn]] void give_up(const std::string& place, const std::string& reason);
  // A server that has answered once is waited for longer than one that may not exist.
  void note_answer() { answered_ = true; }

  // Lives for as long as one answer is awaited, over all its tries.
  class Wait {
   public:
    explicit Wait(Patience& patience) : headway_(patience.headway_) {
      headway_.begin_wait(Headway::Clock::now());
    }
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;
    ~Wait() { headway_.end_wait(); }

   private:
    Headway& headway_;
  };
  void note_bytes(uint64_t bytes) { headway_.note_bytes(bytes); }
  // The server has said that it is busy with an answer, of which it can send nothing yet.
  void note_sign_of_life() { headway_.note_bytes(Headway::kLeastBytes); }

  // The tries of one request since it last got any further.
  struct Tries {
    unsigned count = 0;
    std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
  };
  // Waits before the next try, or gives up.
  void back_off(Tries& tries, const std::string& place, const std::string& reason);

  // The server has said when it will answer again, and no request is sent until then. It gives up if that is
  // more than longest_wait() after the last success.
  void obey_rate_limit(std::chrono::seconds wait, const std::string& place, const std::string& reason);
  void wait_out_rate_limit();
  void note_success();

 private:
  bool is_trickling();

  std::string server_;
  Monitor& monitor_;
  std::chrono::seconds timeout_;
  std::atomic<bool> answered_ = false;
  std::atomic<bool> gave_up_ = false;
  Headway headway_;
  std::mutex mutex_;
  std::optional<io::Unreachable> failure_;
  std::optional<std::chrono::steady_clock::time_point> limited_since_;
  std::chrono::steady_clock::time_point limited_until_;
};

}  // namespace dsverify::remote
