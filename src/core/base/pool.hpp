// The threads behind parallel.hpp. TBB cannot stand in for them: it ends the process if a thread does not
// start, and cannot widen a loop that has begun.
#pragma once

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#include "core/base/parallel.hpp"

namespace dsverify::parallel {

// Whether several of the last calls to storage were slow. A single one may only have lost its CPU.
class Pace {
 public:
  void note(std::chrono::nanoseconds took, uint64_t bytes);
  bool slow() const;

 private:
  std::atomic<int> score_ = 0;
};

// Bytes that threads take and give back.
class Budget {
 public:
  explicit Budget(uint64_t room) : room_(room) {}

  void take(uint64_t bytes);
  void give_back(uint64_t bytes);

 private:
  uint64_t room_;
  uint64_t taken_ = 0;
  std::mutex mutex_;
  std::condition_variable freed_;
};

struct Loop {
  std::function<Task()> next;
  // If set, no task is asked for while it says no. Only the loop's own tasks change its answer.
  std::function<bool()> has_room{};
  Width width{};

  // The rest is the pool's.
  std::mutex next_mutex{};
  bool exhausted = false;  // under next_mutex
  bool ended = false;
  unsigned threads = 0;
  unsigned asking = 0;  // those of them that are in next(), or wait to be
  std::exception_ptr failure{};
  std::condition_variable changed{};
};

// Threads are started when a loop has use for them. The thread that runs a loop works on that loop alone, so
// it never holds the buffers of two large tasks; the others help whichever loop is oldest.
class Pool {
 public:
  // For as long as it exists, it is the current one of the thread that made it, and of its own.
  explicit Pool(Threads threads);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  static Pool* current();

  void run(Loop& loop);
  // How many threads may be at work for another to join a loop of this width.
  unsigned limit(Width width) const;
  Pace& pace() { return pace_; }
  Budget& budget(Memory kind) {
    return kind == Memory::kBuffers ? buffers_ : kind == Memory::kBlocks ? blocks_ : pixels_;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  Loop* loop_to_help() const;
  void run_one_task(Loop& loop, Lock& lock);
  void call_for_help();
  void start_thread();
  void help();

  Threads threads_;
  Pool* outer_;
  Pace pace_;
  Budget buffers_;
  Budget blocks_;
  Budget pixels_;

  std::mutex mutex_;
  std::condition_variable work_;
  std::vector<Loop*> loops_;
  std::vector<pthread_t> helpers_;
  unsigned busy_ = 1;
  unsigned idle_ = 0;
  bool can_grow_ = true;
  bool closing_ = false;
};

}  // namespace dsverify::parallel
