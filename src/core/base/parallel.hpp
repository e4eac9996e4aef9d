// Loops that run on several threads. They may be nested, and exceptions thrown by tasks reach the caller.
//
// A thread that waits for a loop takes other tasks meanwhile, and one of those could need a reservation that
// it holds. So the caller of a loop inside a task takes only that loop's tasks.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>

namespace dsverify::parallel {

using Task = std::function<void()>;

struct Threads {
  unsigned usual = 1;  // how many work at once, even if there are fewer CPUs
  unsigned most = 1;   // how many may, while they wait for storage
};

// Runs `body` so that the functions below use these threads, or as many of them as can be started.
// Outside it, they use only the caller's.
void with_threads(Threads threads, const Task& body);

unsigned usual_threads();

// Enough cheap items to pay for a task, and few enough for the threads to end together.
size_t items_per_task(size_t items, size_t threads);

// How many of the usual threads could begin a loop now, the caller's among them. It is for work that pays
// only if it is shared, and no result may depend on it.
unsigned threads_at_hand();

// How many threads a loop can use beyond the usual ones, because its tasks mostly wait.
struct Width {
  unsigned always = 0;
  unsigned when_slow = 0;  // while calls to storage are slow, as over a network
};

constexpr Width kWaitsOnCalls{.when_slow = std::numeric_limits<unsigned>::max()};

// Calls `next` serially until it returns an empty task, and runs every task that it returned in
// parallel. Each thread has one task at a time.
void drain(const std::function<Task()>& next, Width width = {});

// Calls `work` for a few indexes at a time, in parallel, and runs the tasks that it returns one after
// another, in the order of their indexes. Of several failures, it throws the first in that order.
void in_order(size_t count, const std::function<Task(size_t)>& work, Width width = {});

void for_each_index(size_t count, const std::function<void(size_t)>& body, Width width = {});

inline void both(const Task& first, const Task& second) {
  for_each_index(2, [&](size_t index) { (index == 0 ? first : second)(); });
}

// Times one call to storage, for as long as it exists. Such times tell whether calls are slow.
class StorageCall {
 public:
  explicit StorageCall(uint64_t bytes = 0) : bytes_(bytes) {}
  StorageCall(const StorageCall&) = delete;
  StorageCall& operator=(const StorageCall&) = delete;
  ~StorageCall();

 private:
  uint64_t bytes_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

bool calls_are_slow();

// A thread may reserve one kind while it holds those before it, and never the reverse, or one kind twice.
// Blocks are the parts of a container that have to be in memory whole, such as Parquet's pages.
enum class Memory { kBuffers, kBlocks, kPixels };

class Budget;

// Waits until the tasks in flight leave room for so many bytes, and holds it. What is larger than all the
// room is let in alone.
class Reservation {
 public:
  Reservation(Memory kind, uint64_t bytes);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

 private:
  Budget* budget_;
  uint64_t bytes_;
};

}  // namespace dsverify::parallel
