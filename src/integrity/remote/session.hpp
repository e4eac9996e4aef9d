// One run of ssh, which carries the requests of many threads at once.
#pragma once

#include <condition_variable>
#include <map>
#include <thread>

#include "core/io/process.hpp"
#include "integrity/remote/patience.hpp"
#include "integrity/remote/protocol.hpp"

namespace dsverify::remote {

class Session {
 public:
  // Throws io::Error if the program cannot be started.
  Session(const std::vector<std::string>& words, Patience& patience);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Waits for the greeting. Only if it comes may anything be asked.
  bool start();

  // Gives the place for the bytes that follow a reply. One of another size ends the session.
  using Room = std::function<std::span<char>(uint64_t length)>;
  // Null if the session has ended.
  std::optional<ReplyHead> ask(RequestHead request, Bytes path, const Room& room);

  // Once it has ended.
  struct Ending {
    int status = 0;
    std::string reason;
  };
  Ending ending();

 private:
  struct Waiter {
    const Room& room;
    std::optional<ReplyHead> reply{};
    std::condition_variable woken{};
  };

  bool receive(std::span<char> out, std::chrono::seconds timeout);
  bool is_idle();
  bool receive_reply();
  void receive_replies();

  io::Process process_;
  Patience& patience_;
  std::mutex send_mutex_;
  std::mutex mutex_;
  std::map<uint64_t, Waiter*> waiters_;
  uint64_t last_id_ = ReplyHead::kNoRequest;
  bool started_ = false;
  bool ended_ = false;
  std::string our_reason_;  // if it was we who ended it
  std::optional<Ending> ending_;
  std::thread receiver_;
};

}  // namespace dsverify::remote
