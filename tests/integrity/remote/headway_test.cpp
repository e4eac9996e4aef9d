// The clock is the test's own, so nothing here waits.
#include "integrity/remote/headway.hpp"

#include <gtest/gtest.h>

namespace dsverify::test {
namespace {

class ServersHeadway : public testing::Test {
 protected:
  ServersHeadway() { headway.begin_wait(now); }

  // Returns the most seconds that passed without headway.
  int64_t receive_for_ten_minutes(uint64_t bytes_a_second) {
    int64_t longest = 0;
    for (int second = 0; second < 600; ++second) {
      longest = std::max(longest, look_after(1));
      headway.note_bytes(bytes_a_second);
    }
    return longest;
  }
  int64_t look_after(int seconds) {
    now += std::chrono::seconds(seconds);
    return std::chrono::duration_cast<std::chrono::seconds>(headway.time_without(now)).count();
  }

  remote::Headway headway;
  remote::Headway::Clock::time_point now;
};

TEST_F(ServersHeadway, ATrickleMakesNone) { EXPECT_EQ(receive_for_ten_minutes(10), 600); }

TEST_F(ServersHeadway, ASlowLinkMakesSomeEveryMinuteOrSo) { EXPECT_EQ(receive_for_ten_minutes(1024), 64); }

TEST_F(ServersHeadway, AnAnswerOfAnySizeIsHeadwayAndANewRequestIsNot) {
  receive_for_ten_minutes(1);
  headway.begin_wait(now);
  EXPECT_EQ(look_after(1), 601);
  headway.end_wait();
  EXPECT_EQ(look_after(1), 1);
}

TEST_F(ServersHeadway, TimeSpentSuspendedOrIdleIsNotTheServers) {
  EXPECT_EQ(look_after(3600), 2);
  headway.end_wait();
  EXPECT_EQ(receive_for_ten_minutes(0), 0);
}

}  // namespace
}  // namespace dsverify::test
