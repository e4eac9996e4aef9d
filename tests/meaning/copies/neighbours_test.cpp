// The index proposes what comparing all pairs would, and few pairs whatever it is given.
#include "meaning/copies/neighbours.hpp"

#include <gtest/gtest.h>

#include <random>

#include "core/base/parallel.hpp"
#include "meaning/copies/groups.hpp"

namespace dsverify::test {
namespace {

using copies::Among;
using copies::Pair;
using copies::Plane;
using copies::Sketch;
using copies::Sketched;

class Neighbours : public testing::Test {
 protected:
  static Plane grey() {
    return {{Sketch::kSide, Sketch::kSide}, std::vector<float>(Sketch::kSide * Sketch::kSide)};
  }

  Plane with_noise(Plane plane, float strength) {
    std::normal_distribution<float> noise(0, strength);
    for (float& value : plane.values) value += noise(random);
    return plane;
  }

  uint32_t add(const Plane& plane, uint32_t splits) {
    list.push_back({Sketch::of(plane), static_cast<uint32_t>(list.size()), splits});
    return list.back().picture;
  }

  // Every hundredth of the pictures in one split gets a copy in another.
  std::vector<Pair> add_with_copies(const Plane& common, float difference, size_t count) {
    std::vector<Pair> planted;
    for (size_t i = 0; i < count; ++i) {
      const Plane plane = with_noise(common, difference);
      const uint32_t original = add(plane, i % 10 == 1 ? 1 : 0);
      if (i % 100 == 0)
        planted.emplace_back(
            original, add(with_noise(i % 200 == 0 ? plane : copies::mirrored(plane), difference / 8), 1));
    }
    return planted;
  }

  std::mt19937 random{1};
  std::vector<Sketched> list;
};

TEST_F(Neighbours, AmongDifferentPicturesJustTheCopiesAreProposed) {
  const std::vector<Pair> planted = add_with_copies(grey(), 40, 6'000);
  EXPECT_EQ(propose_pairs(list, Among::kSplits), planted);
}

TEST_F(Neighbours, CopiesAreFoundWithinACrowdAtAFewPairsEach) {
  const std::vector<Pair> planted = add_with_copies(with_noise(grey(), 40), 8, 6'000);
  const std::vector<Pair> proposed = propose_pairs(list, Among::kSplits);
  EXPECT_TRUE(std::ranges::includes(proposed, planted));
  EXPECT_LE(proposed.size(), 3 * list.size());
  for (const auto& [one, other] : proposed) ASSERT_NE(list[one].splits, list[other].splits);
}

TEST_F(Neighbours, TightGroupsOfOnePictureAreAllLinked) {
  const Plane picture = with_noise(grey(), 40);
  for (int group = 0; group < 20; ++group) {
    const Plane version = with_noise(picture, 5);
    for (int i = 0; i < 100; ++i) add(with_noise(version, 0.5F), 0);
  }
  copies::Groups groups(list.size());
  for (const auto& [one, other] : propose_pairs(list, Among::kAll)) groups.join(one, other);
  for (const Sketched& each : list) ASSERT_EQ(groups.lowest_in_group_of(each.picture), 0U);
}

TEST_F(Neighbours, EachOfManyCopiesIsPairedWithTheOneInAnotherSplit) {
  const Plane picture = with_noise(grey(), 40);
  add(picture, 1);
  for (int i = 0; i < 5'000; ++i) add(with_noise(picture, 3), 0);
  EXPECT_EQ(propose_pairs(list, Among::kSplits).size(), 5'000U);
}

TEST_F(Neighbours, ThreadsChangeNothing) {
  add_with_copies(with_noise(grey(), 40), 8, 6'000);
  std::vector<Pair> with_four;
  parallel::with_threads({4, 4}, [&] { with_four = propose_pairs(list, Among::kAll); });
  EXPECT_EQ(with_four, propose_pairs(list, Among::kAll));
}

}  // namespace
}  // namespace dsverify::test
