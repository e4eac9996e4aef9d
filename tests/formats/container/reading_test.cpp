// How much of a database is read, whatever the size of its values and the order of their keys.
#include <numeric>
#include <random>

#include "core/hash/extent.hpp"
#include "support/databases.hpp"
#include "support/outcome.hpp"

namespace dsverify::test {
namespace {

struct Shape {
  const char* name;
  size_t records;
  std::vector<size_t> value_sizes;  // taken in turns
  uint64_t most_percent_read;
};

class ShuffledDatabase : public testing::TestWithParam<Shape> {
 protected:
  ShuffledDatabase() {
    std::vector<size_t> order(GetParam().records);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937(GetParam().records));
    const std::vector<size_t>& sizes = GetParam().value_sizes;
    Environment(db).commit([&](Transaction& txn) {
      for (const size_t i : order) txn.put(key(i), noise(key(i), sizes[i % sizes.size()]));
    });
  }

  TempDir dir;
  fs::path db = dir / "db";
};

TEST_P(ShuffledDatabase, IsReadAboutOnceAndEveryExtentIsHashed) {
  const std::string bytes = read_file(db / "data.mdb");
  const uint64_t most = bytes.size() * GetParam().most_percent_read / 100;
  const Report made = make_manifest(db).report;
  EXPECT_LE(made.coverage.bytes_read, most);

  std::vector<hash::ExtentDigest> extents(hash::extent_count(bytes.size()));
  hash::hash_extents(hash::choose_kernel("openssl"), hash::Algorithms::kSha256, 0, bytes, extents);
  EXPECT_EQ(made.databases.at(0).page_digest, hash::labelled(hash::page_digest(extents, bytes.size())));

  for (const auto pass : {&CheckOptions::records, static_cast<bool CheckOptions::*>(&Options::decode)}) {
    const Outcome outcome = check(db, with(pass, true));
    EXPECT_THAT(outcome.findings,
                testing::Eq(pass == &CheckOptions::records ? kNone : Strings{"unverified nothing-decoded"}));
    EXPECT_LE(outcome.report.coverage.bytes_read, most);
  }
}

// Where leaves and long values share extents, the leaves must be read first, and come again with the values.
INSTANTIATE_TEST_SUITE_P(Reading, ShuffledDatabase,
                         testing::Values(Shape{"InLeaves", 20'000, {784}, 102},
                                         Shape{"OnePageEach", 5000, {3081}, 102},
                                         Shape{"Photographs", 200, {60'000, 170'000}, 104},
                                         Shape{"Videos", 6, {11 * kMiB, 300'000}, 105},
                                         Shape{"HalfInLeaves", 6000, {1300, 1300, 3000}, 165}),
                         [](const auto& shape) { return shape.param.name; });

}  // namespace
}  // namespace dsverify::test
