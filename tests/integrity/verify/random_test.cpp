// Seeded workloads and damage.
#include <random>

#include "support/databases.hpp"
#include "support/outcome.hpp"

namespace dsverify::test {
namespace {

struct TreeKind {
  const char* name;
  unsigned flags;
};

// read_with_liblmdb() knows named trees by their prefix.
constexpr auto kTrees = std::to_array<TreeKind>({
    {"", 0},
    {"tree-plain", 0},
    {"tree-reverse", MDB_REVERSEKEY},
    {"tree-integer", MDB_INTEGERKEY},
    {"tree-dup", MDB_DUPSORT},
    {"tree-reverse-dup", MDB_DUPSORT | MDB_REVERSEDUP},
    {"tree-fixed", MDB_DUPSORT | MDB_DUPFIXED},
    {"tree-integer-dup", MDB_DUPSORT | MDB_DUPFIXED | MDB_INTEGERDUP},
});

class Workload {
 public:
  explicit Workload(unsigned seed) : random_(seed) {}

  uint64_t below(uint64_t limit) { return random_() % limit; }

  void change(Transaction& txn) {
    txn.put("anchor", bytes(8));
    for (uint64_t bursts = 1 + below(4); bursts > 0; --bursts) {
      const TreeKind kind = kTrees.at(below(kTrees.size()));
      const MDB_dbi tree = txn.tree(kind.name, kind.flags);
      if (*kind.name != '\0' && below(25) == 0) txn.drop(tree, false);
      const uint64_t erasing = below(4) == 0 ? 80 : 10;
      for (uint64_t steps = below(400); steps > 0; --steps) {
        if (below(100) < erasing / ((kind.flags & MDB_DUPSORT) != 0 ? 20 : 1)) {
          txn.erase(tree, some_key(kind));
        } else {
          const std::string name = some_key(kind);
          txn.put(tree, name, some_value(kind));
        }
      }
    }
  }

 private:
  std::string bytes(uint64_t size) { return noise(view(encode(uint64_t{random_()})), size); }

  std::string some_key(const TreeKind& kind) {
    const uint64_t number = (kind.flags & MDB_DUPSORT) != 0 ? below(1 + below(1 + below(30))) : below(500);
    if ((kind.flags & MDB_INTEGERKEY) != 0) return std::string(view(encode(number * 0x01030507)));
    return noise(key(number), number % 7 == 3 ? 300 + number % 200 : 2 + number % 20);
  }

  std::string some_value(const TreeKind& kind) {
    if ((kind.flags & MDB_INTEGERDUP) != 0) return bytes(8);
    if ((kind.flags & MDB_DUPFIXED) != 0) return bytes(37);
    if ((kind.flags & MDB_DUPSORT) != 0) return bytes(1 + below(120));
    const uint64_t size = below(12) == 0 ? below(20'000) : below(200);
    return below(10) == 0 ? std::string(size, '\0') : bytes(size);
  }

  std::mt19937_64 random_;
};

void damage(const fs::path& file, const std::string& healthy, Workload& dice) {
  const uint64_t page = dice.below(healthy.size() / 4096) * 4096;
  const uint64_t anywhere = dice.below(healthy.size());
  const auto bit = static_cast<unsigned>(dice.below(8));
  switch (dice.below(9)) {
    case 0: return flip(file, dice.below(2) * 4096 + dice.below(152), bit);
    case 1: return flip(file, page + dice.below(32), bit);
    case 2: return flip(file, page + 4095 - dice.below(100), bit);
    case 3: return fs::resize_file(file, anywhere);
    case 4:
      return overwrite(file, anywhere,
                       std::string(std::min(dice.below(30'000), healthy.size() - anywhere), '\0'));
    case 5: return overwrite(file, page, healthy.substr(round_down(anywhere, 4096), 4096));
    case 6: return overwrite(file, page + 16, noise(key(anywhere), dice.below(4080)));
    default: return flip(file, anywhere, bit);
  }
}

class Seeded : public testing::TestWithParam<unsigned> {
 protected:
  TempDir dir;
  fs::path db = dir / "db";
  Workload workload{GetParam()};
};

TEST_P(Seeded, LegalWorkloadRaisesNoAlarm) {
  Environment env(db, GetParam() % 3 == 0 ? MDB_WRITEMAP : 0, 64 * kMiB);
  for (int commit = 0; commit < 25; ++commit) {
    env.commit([&](Transaction& txn) { workload.change(txn); });
    const Outcome outcome = check_bare(db);
    ASSERT_EQ(outcome.findings, Strings{}) << "commit " << commit << "\n" << outcome.text;
  }
  const Report report = make_manifest(db).report;
  EXPECT_EQ(check(db, with(&CheckOptions::records, true)).findings, Strings{});
  env.compact_into(dir / "packed");
  EXPECT_EQ(check(dir / "packed", with(&CheckOptions::manifest, db / "dsverify.manifest")).findings,
            Strings{"warning bytes-differ"});
  EXPECT_EQ(make_manifest(dir / "packed").report.dataset_id, report.dataset_id);
}

TEST_P(Seeded, PassIsTrueAfterRandomDamage) {
  for (int commit = 0; commit < 10; ++commit)
    Environment(db).commit([&](Transaction& txn) { workload.change(txn); });
  // Over many extents, so that most of the file matches and is skipped.
  if (GetParam() % 2 == 1) {
    Environment(db).commit([&](Transaction& txn) {
      for (size_t i = 0; i < 3000; ++i)
        txn.put(txn.tree("tree-bulk"), key(i),
                noise(key(i), GetParam() % 4 == 1 && i % 50 == 0 ? 9000 : 700));
    });
  }
  make_manifest(db);
  const std::string healthy = read_file(db / "data.mdb");
  const std::optional<std::string> truth = read_with_liblmdb(db);
  ASSERT_TRUE(truth);

  int failures = 0;
  for (int round = 0; round < 40; ++round) {
    write_file(db / "data.mdb", healthy);
    for (uint64_t times = workload.below(4) == 0 ? 3 : 1;
         times > 0 && fs::file_size(db / "data.mdb") == healthy.size(); --times) {
      damage(db / "data.mdb", healthy, workload);
    }
    const Outcome outcome = check(db, with(&Options::threads, 1U));
    SCOPED_TRACE("round " + std::to_string(round) + "\n" + outcome.text);
    ASSERT_NE(outcome.report.verdict, Verdict::kUnverified);
    EXPECT_TRUE(!outcome.ok() || read_with_liblmdb(db) == truth);
    failures += outcome.ok() ? 0 : 1;

    // Neither threads nor shortcuts may change the result.
    const Outcome thorough = check(db, with(&CheckOptions::records, true, &Options::threads, 4U));
    EXPECT_EQ(thorough.ok(), outcome.ok());
    EXPECT_EQ(thorough.bad, outcome.bad);
    EXPECT_EQ(check(db, with(&CheckOptions::fail_fast, true)).ok(), outcome.ok());
    EXPECT_TRUE(check_bare(db).ok() || !outcome.ok());
  }
  EXPECT_GT(failures, 10);
}

INSTANTIATE_TEST_SUITE_P(Random, Seeded, testing::Range(0U, 8 * rounds()));

}  // namespace
}  // namespace dsverify::test
