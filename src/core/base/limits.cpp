#include "core/base/limits.hpp"

#include <algorithm>

#include "core/base/bytes.hpp"

namespace dsverify::parallel {
namespace {

// From memory a call takes microseconds, and a read less than a nanosecond a byte.
constexpr std::chrono::microseconds kSlowCall(250);
constexpr int kScoreOfSlowCall = 4;
constexpr int kSlowScore = 3 * kScoreOfSlowCall;
constexpr int kHighestScore = 16 * kScoreOfSlowCall;

constexpr uint64_t kLeastRoomForBuffers = 96 * kMiB;
constexpr uint64_t kLeastRoomForBlocks = 160 * kMiB;
constexpr uint64_t kBuffersPerThread = 8 * kMiB;
constexpr uint64_t kLeastRoomForPixels = 192 * kMiB;
constexpr uint64_t kPixelsPerThread = 16 * kMiB;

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

Limits::Limits(Threads threads)
    : threads_(threads),
      buffers_(std::max(kLeastRoomForBuffers, threads.usual * kBuffersPerThread)),
      blocks_(std::max(kLeastRoomForBlocks, threads.usual * kBuffersPerThread)),
      pixels_(std::max(kLeastRoomForPixels, threads.usual * kPixelsPerThread)) {}

Limits*& Limits::current() {
  thread_local Limits* limits = nullptr;
  return limits;
}

unsigned Limits::threads_for(Width width) const {
  return most_threads_for(pace_.slow() ? width : Width{.always = width.always});
}

unsigned Limits::most_threads_for(Width width) const {
  return std::max(threads_.usual, std::min(std::max(width.always, width.when_slow), threads_.most));
}

StorageCall::~StorageCall() {
  if (Limits* limits = Limits::current())
    limits->pace().note(std::chrono::steady_clock::now() - start_, bytes_);
}

unsigned usual_threads() { return Limits::current() != nullptr ? Limits::current()->threads_for({}) : 1; }

size_t items_per_task(size_t items, size_t threads) {
  constexpr size_t kMostItems = 64;
  constexpr size_t kTasksPerThread = 4;
  return std::clamp<size_t>(items / (kTasksPerThread * threads), 1, kMostItems);
}

bool calls_are_slow() { return Limits::current() != nullptr && Limits::current()->pace().slow(); }

Reservation::Reservation(Memory kind, uint64_t bytes)
    : budget_(Limits::current() != nullptr ? &Limits::current()->budget(kind) : nullptr), bytes_(bytes) {
  if (budget_ != nullptr) budget_->take(bytes_);
}

Reservation::~Reservation() {
  if (budget_ != nullptr) budget_->give_back(bytes_);
}

}  // namespace dsverify::parallel
