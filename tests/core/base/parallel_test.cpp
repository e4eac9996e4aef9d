#include "core/base/parallel.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <numeric>
#include <optional>
#include <random>
#include <thread>

#include "core/base/bytes.hpp"
#include "core/base/sort.hpp"

namespace dsverify::test {
namespace {

// The most that were inside at once.
class Crowd {
 public:
  void visit() {
    const unsigned inside = ++inside_;
    for (unsigned most = most_; most < inside && !most_.compare_exchange_weak(most, inside);) {
    }
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    --inside_;
  }
  unsigned most() const { return most_; }

 private:
  std::atomic<unsigned> inside_ = 0;
  std::atomic<unsigned> most_ = 0;
};

void make_a_slow_call() {
  const parallel::StorageCall timed;
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

TEST(Parallel, NestedLoopsRunEachIndexOnceAndFinishInOrder) {
  for (const unsigned threads : {1U, 2U, 7U}) {
    std::vector<size_t> finished;
    std::atomic<size_t> sum = 0;
    parallel::with_threads({threads, threads}, [&] {
      parallel::in_order(200, [&](size_t outer) -> parallel::Task {
        parallel::for_each_index(100, [&](size_t inner) { sum += inner; });
        return [&, outer] { finished.push_back(outer); };
      });
    });
    std::vector<size_t> all(200);
    std::iota(all.begin(), all.end(), 0);
    EXPECT_EQ(finished, all);
    EXPECT_EQ(sum, 200 * 4950);
  }
}

TEST(Parallel, TheFirstExceptionInOrderReachesTheCaller) {
  const auto fail_from_50 = [](size_t index) -> parallel::Task {
    if (index > 50) throw std::logic_error("later");
    if (index < 50) return [] {};
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    throw std::range_error("50");
  };
  EXPECT_THROW(parallel::with_threads({4, 4}, [&] { parallel::in_order(1000, fail_from_50); }),
               std::range_error);
}

TEST(Parallel, ALoopWidensOnlyOnceCallsAreSlow) {
  parallel::with_threads({2, 16}, [] {
    Crowd crowd;
    parallel::for_each_index(
        64, [&](size_t) { crowd.visit(); }, parallel::kWaitsOnCalls);
    EXPECT_LE(crowd.most(), 2U);

    for (int call = 0; call < 3; ++call) make_a_slow_call();
    ASSERT_TRUE(parallel::calls_are_slow());
    // It ends only if all are in flight together.
    std::latch all_started(16);
    parallel::for_each_index(
        16, [&](size_t) { all_started.arrive_and_wait(); }, parallel::kWaitsOnCalls);
  });
}

TEST(Parallel, ALoopThatHasBegunWidensAndTheNextIsNarrowAgain) {
  parallel::with_threads({2, 16}, [] {
    constexpr size_t kSlowTasks = 4;
    std::latch all_started(16);
    size_t given = 0;
    parallel::drain(
        [&]() -> parallel::Task {
          if (given == kSlowTasks + 16) return {};
          if (given++ < kSlowTasks) return make_a_slow_call;
          return [&] { all_started.arrive_and_wait(); };
        },
        parallel::kWaitsOnCalls);

    Crowd crowd;
    size_t left = 64;
    parallel::drain([&] { return left-- == 0 ? parallel::Task() : [&] { crowd.visit(); }; });
    EXPECT_LE(crowd.most(), 2U);
  });
}

// A thread that took a second outer task while it waited for an inner loop would wait for its own bytes.
TEST(Parallel, ALoopMayRunWhileItsCallerHoldsAllTheRoom) {
  std::atomic<size_t> inner_tasks = 0;
  const auto outer = [&](size_t index) {
    std::optional<parallel::Reservation> reserved;
    if (index % 8 == 0) reserved.emplace(parallel::Memory::kBuffers, kGiB);
    Crowd crowd;
    parallel::for_each_index(4, [&](size_t) { crowd.visit(), ++inner_tasks; });
  };
  parallel::with_threads({16, 16}, [&] { parallel::for_each_index(256, outer); });
  EXPECT_EQ(inner_tasks, 4 * 256);
}

TEST(Parallel, AFailureElsewhereDoesNotCutALoopShort) {
  std::latch inner_started(1);
  std::atomic<size_t> done = 0;
  const auto fail = [&] {
    inner_started.wait();
    throw std::range_error("");
  };
  const auto count = [&] {
    Crowd crowd;
    inner_started.count_down();
    parallel::for_each_index(100, [&](size_t) { crowd.visit(), ++done; });
  };
  EXPECT_THROW(parallel::with_threads({2, 2}, [&] { parallel::both(count, fail); }), std::range_error);
  EXPECT_EQ(done, 100);
}

TEST(Parallel, SortsAsTheStandardLibraryDoes) {
  std::mt19937 random(1);
  for (const unsigned kinds : {1U, 5U, 1000U, UINT32_MAX}) {
    std::vector<unsigned> ours(20'000 + random() % 1000);
    for (unsigned& each : ours) each = static_cast<unsigned>(random() % kinds);
    std::vector<unsigned> theirs = ours;
    parallel::with_threads({4, 4}, [&] { parallel::sort(std::span(ours), std::greater()); });
    std::sort(theirs.begin(), theirs.end(), std::greater());
    EXPECT_TRUE(ours == theirs) << kinds;
  }
}

TEST(Parallel, ReservationsBoundTheBytesInFlight) {
  for (const auto& [bytes, most] : {std::pair{80 * kMiB, 2U}, {kGiB, 1U}}) {
    Crowd crowd;
    const auto decode = [&, size = bytes](size_t) {
      const parallel::Reservation reserved(parallel::Memory::kPixels, size);
      crowd.visit();
    };
    parallel::with_threads({8, 8}, [&] { parallel::for_each_index(64, decode); });
    EXPECT_LE(crowd.most(), most);
  }
}

}  // namespace
}  // namespace dsverify::test
