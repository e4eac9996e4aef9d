// Runs another program, with no shell in between.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <vector>

#include "core/io/descriptor.hpp"

namespace dsverify::io {

// What it writes to stderr is kept for messages. If it is still running in the end, it is terminated.
class Process {
 public:
  // With kInherited it has our own standard input, so that it can ask for a passphrase.
  enum class Input { kSent, kInherited };

  // The program is looked for on PATH. Throws Error if it cannot be started.
  explicit Process(const std::vector<std::string>& words, Input input = Input::kSent);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // False if it no longer reads.
  bool send(Bytes bytes) const;
  // Waits for some of its output. Zero at the end.
  size_t receive(std::span<char> out) const;

  // Whether receive() would return without waiting, now or within this time.
  bool has_output(std::chrono::milliseconds wait) const;
  // Terminates it, and ends every wait for it. Any thread may call it, until finish().
  void interrupt() const;

  struct Ending {
    int status = 0;      // as a shell gives it
    std::string output;  // what had not been received
    std::string complaint;
  };
  // Ends its input, and waits for it.
  Ending finish();

 private:
  Descriptor channel_;
  Descriptor errors_;
  pid_t pid_ = 0;
};

}  // namespace dsverify::io
