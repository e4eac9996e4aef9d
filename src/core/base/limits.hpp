// What the loops of one command may use: how many threads, and how much memory.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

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

class Limits {
 public:
  explicit Limits(Threads threads);

  // Those of the calling thread. Null outside with_threads().
  static Limits*& current();

  // How many threads a loop of this width may have now, and how many at most.
  unsigned threads_for(Width width) const;
  unsigned most_threads_for(Width width) const;

  Pace& pace() { return pace_; }
  Budget& budget(Memory kind) {
    return kind == Memory::kBuffers ? buffers_ : kind == Memory::kBlocks ? blocks_ : pixels_;
  }

 private:
  Threads threads_;
  Pace pace_;
  Budget buffers_;
  Budget blocks_;
  Budget pixels_;
};

}  // namespace dsverify::parallel
