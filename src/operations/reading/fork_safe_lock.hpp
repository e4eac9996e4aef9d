#pragma once

#include <pthread.h>

#include <mutex>

namespace dsverify::reading {

// Guards what the threads of a reader share. A fork waits for it, so a child never finds it held by a thread
// that it does not have. Nothing slow may be done under it.
inline std::unique_lock<std::mutex> fork_safe_lock() {
  static std::mutex mutex;
  [[maybe_unused]] static const int registered =
      ::pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return std::unique_lock(mutex);
}

}  // namespace dsverify::reading
