#pragma once

#include <atomic>
#include <chrono>

namespace dsverify {

// Adds up the time that any number of threads spend on one kind of work.
class Stopwatch {
  using Clock = std::chrono::steady_clock;

 public:
  auto time(const auto& work) {
    const Clock::time_point start = Clock::now();
    auto result = work();
    ticks_ += (Clock::now() - start).count();
    return result;
  }

  double seconds() const { return std::chrono::duration<double>(Clock::duration(ticks_.load())).count(); }

 private:
  std::atomic<Clock::rep> ticks_ = 0;
};

}  // namespace dsverify
