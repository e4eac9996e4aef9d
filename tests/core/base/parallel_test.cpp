#include "core/base/parallel.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <numeric>
#include <thread>

#include "core/base/bytes.hpp"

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

TEST(Parallel, AnExceptionReachesTheCaller) {
  const auto fail_at_50 = [](size_t index) -> parallel::Task {
    if (index == 50) throw std::range_error("50");
    return [] {};
  };
  EXPECT_THROW(parallel::with_threads({4, 4}, [&] { parallel::in_order(1000, fail_at_50); }),
               std::range_error);
}

TEST(Parallel, ALoopWidensOnlyOnceCallsAreSlow) {
  parallel::with_threads({2, 16}, [] {
    Crowd crowd;
    parallel::for_each_index(
        64, [&](size_t) { crowd.visit(); }, parallel::kWaitsOnCalls);
    EXPECT_LE(crowd.most(), 2U);

    for (int call = 0; call < 3; ++call) {
      const parallel::StorageCall timed;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    ASSERT_TRUE(parallel::calls_are_slow());
    // It ends only if all are in flight together.
    std::latch all_started(16);
    parallel::for_each_index(
        16, [&](size_t) { all_started.arrive_and_wait(); }, parallel::kWaitsOnCalls);
  });
}

TEST(Parallel, ReservationsBoundTheBytesInFlight) {
  for (const auto& [bytes, most] : {std::pair{80 * kMiB, 2U}, {kGiB, 1U}}) {
    Crowd crowd;
    const auto decode = [&, size = bytes](size_t) {
      const parallel::Reservation reserved(parallel::Memory::kPixels, size);
      crowd.visit();
    };
    parallel::with_threads({16, 16}, [&] { parallel::for_each_index(64, decode); });
    EXPECT_LE(crowd.most(), most);
  }
}

}  // namespace
}  // namespace dsverify::test
