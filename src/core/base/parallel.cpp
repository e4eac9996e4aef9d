#include "core/base/parallel.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/pool.hpp"

namespace dsverify::parallel {
namespace {

// Enough cheap indexes to pay for a thread's turn at the lock, and few enough to end together.
constexpr size_t kMostIndexesPerTask = 64;
constexpr size_t kTasksPerThread = 4;

// Runs the second halves of in_order(), each as soon as all before it have run.
class Sequencer {
 public:
  size_t finished() const { return finished_; }

  void add(size_t index, Task rest) {
    std::unique_lock lock(mutex_);
    waiting_.emplace(index, std::move(rest));
    // Whoever has taken the one that is due goes on to those that follow it.
    while (auto due = waiting_.extract(finished_)) {
      lock.unlock();
      std::exchange(due.mapped(), nullptr)();
      lock.lock();
      ++finished_;
    }
  }

 private:
  std::mutex mutex_;
  std::map<size_t, Task> waiting_;
  std::atomic<size_t> finished_ = 0;
};

void run(Loop& loop) {
  if (Pool* pool = Pool::current()) return pool->run(loop);
  while (const Task task = loop.next()) task();
}

unsigned threads_for(Width width) { return Pool::current() != nullptr ? Pool::current()->limit(width) : 1; }

}  // namespace

void with_threads(Threads threads, const Task& body) {
  const Pool pool(threads);
  body();
}

void drain(const std::function<Task()>& next, Width width) {
  Loop loop{.next = next, .width = width};
  run(loop);
}

void in_order(size_t count, const std::function<Task(size_t)>& work, Width width) {
  if (count == 1) return work(0)();
  Sequencer sequencer;
  std::atomic<size_t> started = 0;
  const auto next = [&]() -> Task {
    if (started == count) return {};
    return [&, index = started++] { sequencer.add(index, work(index)); };
  };
  const auto has_room = [&] { return started - sequencer.finished() < threads_for(width) + threads_for({}); };
  Loop loop{.next = next, .has_room = has_room, .width = width};
  run(loop);
}

void for_each_index(size_t count, const std::function<void(size_t)>& body, Width width) {
  if (count == 1) return body(0);
  // Calls may turn out to be slow only once the loop has begun.
  const size_t threads = threads_for({.always = std::max(width.always, width.when_slow)});
  size_t begin = 0;
  drain(
      [&]() -> Task {
        if (begin == count) return {};
        const size_t size =
            std::clamp<size_t>((count - begin) / (kTasksPerThread * threads), 1, kMostIndexesPerTask);
        return [&body, first = std::exchange(begin, begin + size), size] {
          for (size_t index = first; index < first + size; ++index) body(index);
        };
      },
      width);
}

void both(const Task& first, const Task& second) {
  for_each_index(2, [&](size_t index) { (index == 0 ? first : second)(); });
}

StorageCall::~StorageCall() {
  if (Pool* pool = Pool::current()) pool->pace().note(std::chrono::steady_clock::now() - start_, bytes_);
}

bool calls_are_slow() { return Pool::current() != nullptr && Pool::current()->pace().slow(); }

Reservation::Reservation(Memory kind, uint64_t bytes)
    : budget_(Pool::current() != nullptr ? &Pool::current()->budget(kind) : nullptr), bytes_(bytes) {
  if (budget_ != nullptr) budget_->take(bytes_);
}

Reservation::~Reservation() {
  if (budget_ != nullptr) budget_->give_back(bytes_);
}

}  // namespace dsverify::parallel
