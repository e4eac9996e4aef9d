// Tells a signal that was sent to this process alone from one that its whole group got, as from Ctrl-C. The
// job is in that group, and to pass the second kind on would give it the signal twice, which many take for
// "quit at once".
#pragma once

#include <sys/types.h>

#include <span>

#include "core/io/descriptor.hpp"

namespace dsverify::cli {

// A child process that blocks the same signals as this one, and says which it has been sent.
class Witness {
 public:
  // Before any thread is started. The child blanks `own_words`, so that `pkill -f dsverify` does not choose
  // it.
  explicit Witness(std::span<char*> own_words);
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness();

  pid_t process() const { return process_; }
  // Each signal is told of once.
  bool also_got(int signal) const;

 private:
  io::Descriptor channel_;
  pid_t process_ = 0;
};

}  // namespace dsverify::cli
