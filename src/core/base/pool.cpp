#include "core/base/pool.hpp"

#include <algorithm>
#include <utility>

#include "core/base/bytes.hpp"

namespace dsverify::parallel {
namespace {

thread_local Pool* current_pool = nullptr;

// From memory a call takes microseconds, and a read less than a nanosecond a byte.
constexpr std::chrono::microseconds kSlowCall(250);
constexpr int kScoreOfSlowCall = 4;
constexpr int kSlowScore = 3 * kScoreOfSlowCall;
constexpr int kHighestScore = 16 * kScoreOfSlowCall;

constexpr uint64_t kLeastRoomForBuffers = 96 * kMiB;
constexpr uint64_t kLeastRoomForBlocks = 160 * kMiB;
constexpr uint64_t kBuffersPerThread = 8 * kMiB;
constexpr uint64_t kRoomForPixels = 192 * kMiB;
// The usual 8 MiB would use up a job's limit on address space.
constexpr size_t kStackSize = 2 * kMiB;

// A third thread would only queue behind the one in next() and the one that follows it.
bool is_open(const Loop& loop) {
  return !loop.ended && loop.asking < 2 && (!loop.has_room || loop.has_room());
}

Task next_of(Loop& loop) {
  const std::lock_guard lock(loop.next_mutex);
  // It stays exhausted if next() throws.
  if (std::exchange(loop.exhausted, true)) return {};
  Task task = loop.next();
  loop.exhausted = !task;
  return task;
}

std::exception_ptr failure_of(const auto& work) {
  try {
    work();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

// Threads may overwrite each other's scores, which only drops a call from the count.
void Pace::note(std::chrono::nanoseconds took, uint64_t bytes) {
  const int score = score_.load(std::memory_order_relaxed);
  const int change = took > kSlowCall + std::chrono::nanoseconds(bytes) ? kScoreOfSlowCall : -1;
  const int updated = std::clamp(score + change, 0, kHighestScore);
  if (updated != score) score_.store(updated, std::memory_order_relaxed);
}

bool Pace::slow() const { return score_.load(std::memory_order_relaxed) >= kSlowScore; }

void Budget::take(uint64_t bytes) {
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [&] { return taken_ == 0 || taken_ + bytes <= room_; });
  taken_ += bytes;
  // What was given back may be enough for another too.
  if (taken_ < room_) freed_.notify_one();
}

void Budget::give_back(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  taken_ -= bytes;
  freed_.notify_one();
}

Pool::Pool(Threads threads)
    : threads_(threads),
      outer_(std::exchange(current_pool, this)),
      buffers_(std::max(kLeastRoomForBuffers, threads.usual * kBuffersPerThread)),
      blocks_(std::max(kLeastRoomForBlocks, threads.usual * kBuffersPerThread)),
      pixels_(kRoomForPixels) {}

Pool::~Pool() {
  {
    const Lock lock(mutex_);
    closing_ = true;
  }
  work_.notify_all();
  for (const pthread_t helper : helpers_) ::pthread_join(helper, nullptr);
  current_pool = outer_;
}

Pool* Pool::current() { return current_pool; }

unsigned Pool::limit(Width width) const {
  const unsigned wanted = std::max(width.always, pace_.slow() ? width.when_slow : 0);
  return std::max(threads_.usual, std::min(wanted, threads_.most));
}

void Pool::run(Loop& loop) {
  Lock lock(mutex_);
  loops_.push_back(&loop);
  while (!loop.ended || loop.threads != 0) {
    if (is_open(loop)) {
      run_one_task(loop, lock);
      continue;
    }
    --busy_;
    call_for_help();
    loop.changed.wait(lock);
    ++busy_;
  }
  std::erase(loops_, &loop);
  if (loop.failure) std::rethrow_exception(loop.failure);
}

Loop* Pool::loop_to_help() const {
  const auto found = std::find_if(loops_.begin(), loops_.end(), [&](const Loop* loop) {
    return busy_ < limit(loop->width) && is_open(*loop);
  });
  return found != loops_.end() ? *found : nullptr;
}

void Pool::run_one_task(Loop& loop, Lock& lock) {
  ++loop.threads;
  ++loop.asking;
  lock.unlock();
  Task task;
  std::exception_ptr failure = failure_of([&] { task = next_of(loop); });
  lock.lock();
  --loop.asking;
  if (task) {
    loop.changed.notify_one();
    call_for_help();
    lock.unlock();
    failure = failure_of([&] { std::exchange(task, nullptr)(); });
    lock.lock();
  } else {
    loop.ended = true;
  }
  if (failure && !loop.failure) loop.failure = failure;
  if (failure) loop.ended = true;
  --loop.threads;
  loop.changed.notify_one();
}

// Each thread that takes a task calls for one more, until the limit is reached.
void Pool::call_for_help() {
  if (loop_to_help() == nullptr) return;
  if (idle_ != 0) return work_.notify_one();
  if (can_grow_) start_thread();
}

// Work goes on without one that does not start.
void Pool::start_thread() {
  const auto enter = [](void* pool) -> void* {
    static_cast<Pool*>(pool)->help();
    return nullptr;
  };
  can_grow_ = !failure_of([&] { helpers_.emplace_back(); });
  if (!can_grow_) return;
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, kStackSize);
  can_grow_ = ::pthread_create(&helpers_.back(), &attributes, enter, this) == 0;
  ::pthread_attr_destroy(&attributes);
  if (can_grow_) {
    ++idle_;
  } else {
    helpers_.pop_back();
  }
}

void Pool::help() {
  current_pool = this;
  Lock lock(mutex_);
  while (!closing_) {
    Loop* loop = loop_to_help();
    if (loop == nullptr) {
      work_.wait(lock);
      continue;
    }
    --idle_;
    ++busy_;
    run_one_task(*loop, lock);
    --busy_;
    ++idle_;
  }
}

}  // namespace dsverify::parallel
