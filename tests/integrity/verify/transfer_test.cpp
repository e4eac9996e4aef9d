// What happens to databases on their way to a training machine, and while they are there.
#include "support/databases.hpp"
#include "support/failing_io.hpp"
#include "support/outcome.hpp"

namespace dsverify::test {
namespace {

Strings keys_from(size_t first, size_t end) {
  Strings keys;
  for (size_t i = first; i < end; ++i) keys.push_back(key(i));
  return keys;
}

// One commit into one leaf, so that the values follow their keys in order.
class Transfer : public testing::Test {
 protected:
  Transfer() { make_manifest(db); }

  TempDir dir;
  fs::path db = write_database(dir / "db", numbered_records(100, 20'000), 100);
  fs::path file = db / "data.mdb";
  Anatomy at{file};
};

TEST_F(Transfer, CutNamesTheLostRecordsWithOrWithoutAManifest) {
  fs::resize_file(file, at.run_of(key(75)) + 100);
  for (const Outcome& outcome : {check(db), check_bare(db)}) {
    EXPECT_EQ(outcome.findings, Strings{"error truncated"});
    EXPECT_EQ(outcome.bad, each("truncated", keys_from(75, 100)));
    EXPECT_THAT(
        outcome.text,
        HasSubstr("1.5 MB of 2.1 MB arrived (75%)\n       25 of 100 records are lost, from 00000075 on"));
  }
}

TEST_F(Transfer, CutIsAnnouncedBeforeAnyValueIsRead) {
  fs::resize_file(file, at.size() / 2);
  Monitor monitor;
  uint64_t read_by_then = UINT64_MAX;
  check(db, with(&Options::monitor, &monitor, &Options::on_truncation,
                 [&](const Finding&) { read_by_then = monitor.bytes_read; }));
  EXPECT_LT(read_by_then, 4096U);
}

TEST_F(Transfer, QuickCheckFindsACutAtAnyLength) {
  EXPECT_LT(check(db, with(&CheckOptions::quick, true)).report.coverage.bytes_read, 4096U);
  for (const uint64_t length :
       {at.size() - 1, at.size() - 4096, uint64_t{8192}, uint64_t{4200}, uint64_t{4096}, uint64_t{30}}) {
    fs::resize_file(file, length);
    EXPECT_EQ(check(db, with(&CheckOptions::quick, true)).findings, Strings{"error truncated"}) << length;
    EXPECT_EQ(check_bare(db, with(&CheckOptions::quick, true)).findings, Strings{"error truncated"})
        << length;
    EXPECT_EQ(check(db).findings, Strings{"error truncated"}) << length;
  }
}

TEST_F(Transfer, CutAfterTheLastValueLosesNoRecord) {
  fs::resize_file(file, at.size() - 10);
  const Outcome outcome = check(db);
  EXPECT_EQ(outcome.bad, Strings{"truncated data.mdb"});
  EXPECT_THAT(outcome.text, HasSubstr("No record is lost"));
}

TEST_F(Transfer, CutAtTheLimitOfFat32SaysSo) {
  overwrite(file, at.meta() + Anatomy::kLastPage, view(encode(uint64_t{2'000'000})));
  fs::resize_file(file, 4 * kGiB - 1);
  EXPECT_THAT(check_bare(db, with(&CheckOptions::quick, true)).text, HasSubstr("FAT32"));
}

TEST_F(Transfer, ZeroedTailIsOneFinding) {
  const uint64_t from = at.run_of(key(60)) + 5000;
  overwrite(file, from, std::string(at.size() - from, '\0'));
  EXPECT_EQ(check(db).bad, each("structure", keys_from(60, 100)));
  for (const Outcome& outcome : {check(db), check_bare(db)}) {
    EXPECT_EQ(outcome.findings, Strings{"error structure"});
    EXPECT_THAT(outcome.text, HasSubstr("interrupted download"));
  }
}

TEST_F(Transfer, OtherContentIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "empty"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:1\n", "Git LFS"},
      {"\n<!DOCTYPE html><title>Quota exceeded</title>", "HTML"},
      {"PK\3\4" + noise("zip", 100), "zip archive"},
      {std::string(20, '\0') + "\3\x11\x4C\xEF\xBD\x9D\x65\x59" + std::string(100, '\0'), "libmdbx"},
      {std::string(100'000, '\0'), "zeros"},
      {noise("other", 100'000), "magic number"}};
  for (const auto& [content, words] : cases) {
    write_file(file, content);
    EXPECT_EQ(check(db).bad, each("not-lmdb", keys_from(0, 100)));
    EXPECT_EQ(check_bare(db).bad, Strings{"not-lmdb data.mdb"});
    EXPECT_THAT(check(db).text, HasSubstr(words));
  }
}

TEST_F(Transfer, CompactedCopyIsTheSameData) {
  Environment(db).compact_into(dir / "packed");
  CheckOptions options = with(&CheckOptions::manifest, db / "dsverify.manifest");
  const Outcome outcome = check(dir / "packed", options);
  EXPECT_EQ(outcome.findings, Strings{"warning bytes-differ"});
  EXPECT_THAT(outcome.text, HasSubstr("compacted"));
  EXPECT_EQ(make_manifest(dir / "packed").report.dataset_id, outcome.report.dataset_id);
  options.strict = true;
  EXPECT_EQ(check(dir / "packed", options).report.verdict, Verdict::kDamaged);
  options.quick = true;
  EXPECT_EQ(check(dir / "packed", options).findings, Strings{"warning meta-differs"});
}

TEST_F(Transfer, NewCommitsMakeTheManifestStale) {
  Environment(db).commit([](Transaction& txn) {
    txn.put("new", "x");
    txn.put("newer", "x");
    txn.put(key(7), "other");
    txn.erase(txn.tree(), key(9));
  });
  const Outcome outcome = check(db);
  EXPECT_EQ(outcome.bad, (Strings{"record-corrupt 00000007", "record-missing 00000009", "record-extra new",
                                  "record-extra newer"}));
  EXPECT_THAT(outcome.text, HasSubstr("stale: it was made at commit 1, and the database is at 2"));
  EXPECT_EQ(check(db, with(&CheckOptions::quick, true)).findings, Strings{"error record-extra"});
}

TEST_F(Transfer, CommitDuringTheCheckGivesNoVerdict) {
  Environment writer(db, MDB_WRITEMAP, 8 * kMiB);
  const FailingIo faults(
      {.file = file, .meanwhile = [&] { writer.commit([](Transaction& txn) { txn.put(key(7), "x"); }); }});
  const Outcome outcome = check(db);
  EXPECT_EQ(outcome.findings, Strings{"unverified changed-during-check"});
  EXPECT_EQ(outcome.bad, kNone);
}

TEST_F(Transfer, ShrinkingDuringTheCheckGivesNoVerdict) {
  const FailingIo faults({.file = file, .meanwhile = [&] { fs::resize_file(file, 10'000); }});
  EXPECT_EQ(check_bare(db).findings, Strings{"unverified changed-during-check"});
}

TEST_F(Transfer, BadSectorNamesItsRecordAndRange) {
  const uint64_t sector = at.run_of(key(40)) + 8192;
  const FailingIo faults({.file = file, .bad_begin = sector, .bad_end = sector + 512});
  for (const Outcome& outcome :
       {check(db), check_bare(db),
        try_manifest(db, with<ManifestOptions>(&ManifestOptions::overwrite, true))}) {
    ASSERT_EQ(outcome.findings, Strings{"error read-error"});
    EXPECT_EQ(outcome.bad, each("read-error", {key(40)}));
    EXPECT_EQ(outcome.report.findings[0].offset, sector);
    EXPECT_EQ(outcome.report.findings[0].length, 4096U);
  }
}

TEST(FlippedBit, IsNamedWithoutReadingTheOtherLeavesAgain) {
  const TempDir dir;
  const fs::path file = write_database(dir / "db", numbered_records(60'000, 100), 60'000) / "data.mdb";
  make_manifest(dir / "db");
  const Anatomy at(file);
  for (const size_t record : {0U, 8192U, 30'000U, 59'999U}) {
    flip(file, at.data_of(at.node_of(key(record))));
    const Outcome outcome = check(dir / "db");
    EXPECT_EQ(outcome.bad, each("record-corrupt", {key(record)}));
    // The others share their extent with a branch, below which nothing is taken on trust.
    EXPECT_TRUE(record != 30'000 || outcome.report.coverage.bytes_read < at.size() * 12 / 10);
    flip(file, at.data_of(at.node_of(key(record))));
  }
}

TEST_F(Transfer, OtherReadErrorsAreNotDamage) {
  for (const uint64_t offset : {uint64_t{0}, at.root(), at.run_of(key(40))}) {
    const FailingIo faults({.file = file, .bad_begin = offset, .bad_end = offset + 1, .error = ESTALE});
    EXPECT_EQ(check(db).findings, Strings{"unverified read-error"});
  }
}

TEST_F(Transfer, FailFastLooksPastHarmlessDifferences) {
  flip(file, at.run_of(key(1)) + 20'100);
  flip(file, at.run_of(key(50)) + 100);
  flip(file, at.run_of(key(90)) + 100);
  EXPECT_THAT(check(db, with(&CheckOptions::fail_fast, true)).bad,
              testing::Contains("record-corrupt " + key(50)));
}

TEST_F(Transfer, FailFastStopsAtTheFirstError) {
  flip(file, at.run_of(key(30)) + 100);
  flip(file, at.run_of(key(90)) + 100);
  const Outcome outcome = check(db, with(&CheckOptions::fail_fast, true));
  EXPECT_EQ(outcome.bad, each("record-corrupt", {key(30)}));
  EXPECT_FALSE(outcome.report.coverage.complete);
}

TEST_F(Transfer, RecordsInMatchingExtentsAreNotReadAgain) {
  flip(file, at.run_of(key(90)) + 100);
  EXPECT_LT(check(db).report.coverage.bytes_read, 2 * at.size() + 8192);
}

TEST_F(Transfer, IgnoredErrorBecomesANote) {
  flip(file, at.run_of(key(30)) + 100);
  const Outcome outcome = check(db, with(&Options::ignore, {"record-corrupt"}));
  EXPECT_TRUE(outcome.ok());
  EXPECT_EQ(outcome.findings, Strings{"note record-corrupt"});
  EXPECT_EQ(outcome.bad, kNone);
}

TEST_F(Transfer, PinnedIdHoldsWithOrWithoutTheManifest) {
  const CheckOptions pinned = with(&CheckOptions::expect_id, check(db).report.dataset_id.value_or(""));
  EXPECT_EQ(check(db, pinned).findings, kNone);
  EXPECT_EQ(check_bare(db, pinned).findings, kNone);
  flip(file, at.run_of(key(30)) + 100);
  EXPECT_EQ(check_bare(db, pinned).findings, Strings{"error id-mismatch"});
  make_manifest(db, with<ManifestOptions>(&ManifestOptions::overwrite, true));
  EXPECT_EQ(check(db, pinned).findings, Strings{"error id-mismatch"});
}

TEST_F(Transfer, LostManifestIsNotAPass) {
  fs::remove(db / "dsverify.manifest");
  EXPECT_EQ(check(db).findings, Strings{"unverified no-manifest"});
  EXPECT_EQ(check(db).report.verdict, Verdict::kUnverified);
}

TEST_F(Transfer, CheckLeavesNoTrace) {
  fs::remove(db / "lock.mdb");
  const auto written = fs::last_write_time(db);
  EXPECT_EQ(check(file, with(&CheckOptions::records, true, &Options::direct, true)).report.verdict,
            Verdict::kOk);
  EXPECT_EQ(fs::last_write_time(db), written);
}

}  // namespace
}  // namespace dsverify::test
