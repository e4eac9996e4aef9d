// sync between folders. tests/python has the other sources.

#include "core/base/text.hpp"
#include "support/failing_io.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

class Sync : public testing::Test {
 protected:
  void SetUp() override {
    write_database(source / "db", numbered_records(40, 40'000));
    write_files(source, {{"notes/a.txt", "a"}, {"empty.txt", ""}});
    fs::create_directory(source / "bird");
    publish();
  }

  std::string publish() const {
    return make_manifest(source, with<ManifestOptions>(&ManifestOptions::overwrite, true))
        .report.dataset_id.value_or("");
  }

  Outcome try_sync(SyncOptions options = {}) const {
    return capture(options, [&] { return sync(source, copy, options); });
  }

  static Records data_in(const fs::path& root) {
    Records files = files_below(root);
    std::erase_if(files, [](const auto& file) {
      return file.first.ends_with("lock.mdb") || file.first.find(".origin") != Bytes::npos ||
             file.first.find(".kept-") != Bytes::npos;
    });
    return files;
  }

  static Records samples_in(const fs::path& root) {
    Records files = data_in(root);
    std::erase_if(files, [](const auto& file) { return file.first.find("dsverify") != Bytes::npos; });
    return files;
  }

  // Requires that the copy is then the source, to the byte.
  SyncSummary synced(const Strings& findings = kNone) const {
    const Outcome outcome = try_sync();
    EXPECT_EQ(outcome.findings, findings) << outcome.text;
    EXPECT_TRUE(data_in(copy) == data_in(source));
    EXPECT_EQ(check(copy).findings, kNone);
    return outcome.report.sync.value_or(SyncSummary{});
  }

  void expect_refusal(const std::string& finding, const SyncOptions& options = {}) const {
    const Records before = files_below(copy);
    EXPECT_EQ(try_sync(options).findings, Strings{finding});
    EXPECT_TRUE(files_below(copy) == before);
  }

  void swap_names(const std::string& one, const std::string& other) const {
    fs::rename(source / one, dir / "between");
    fs::rename(source / other, source / one);
    fs::rename(dir / "between", source / other);
  }

  void make_next_version() const {
    swap_names("cat/1.jpg", "dog/2.jpg");
    fs::remove_all(source / "notes");
    write_files(source, {{"notes", "now a file"}, {"cat/3.jpg", jpeg(33)}, {"fox/9.jpg", jpeg(9)}});
    fs::remove(source / "dog/4.jpg");
    Environment(source / "db").commit([](Transaction& txn) { txn.put("new", noise("new", 600'000)); });
    publish();
  }

  void expect_recovery(bool (*stop)(uint64_t, const std::function<void()>&)) const {
    synced();
    fs::copy(copy, dir / "old", fs::copy_options::recursive);
    make_next_version();
    for (uint64_t steps = 0;; ++steps) {
      SCOPED_TRACE(steps);
      fs::remove_all(copy);
      fs::copy(dir / "old", copy, fs::copy_options::recursive);
      if (!stop(steps, [&] { try_sync(with<SyncOptions>(&Options::threads, 1)); })) {
        EXPECT_GT(steps, 15U);
        return;
      }
      const bool is_a_version =
          samples_in(copy) == samples_in(source) || samples_in(copy) == samples_in(dir / "old");
      for (const CheckOptions& options :
           {CheckOptions(), with(&CheckOptions::quick, true), with(&CheckOptions::no_manifest, true),
            with(&CheckOptions::manifest, dir / "old/dsverify.manifest")})
        EXPECT_TRUE(is_a_version || !check(copy, options).ok());
      synced();
    }
  }

  TempDir dir;
  fs::path source = image_folder(dir / "source");
  fs::path copy = dir / "new/copy";
};

TEST_F(Sync, FetchesAllOnceAndThenNothing) {
  EXPECT_EQ(synced().files_written, 9U);
  EXPECT_TRUE(fs::is_directory(copy / "bird"));
  EXPECT_EQ(synced().bytes_fetched, 0U);
}

TEST_F(Sync, AFlippedBitCostsOneExtent) {
  synced();
  flip(copy / "db/data.mdb", 700'000);
  EXPECT_EQ(synced({"note replaced"}).bytes_fetched, 512 * kKiB);
}

TEST_F(Sync, RenamedFilesAreMovedAndNotFetched) {
  synced();
  swap_names("cat/1.jpg", "cat/3.jpg");
  fs::rename(source / "dog", source / "wolf");
  fs::rename(source / "db", source / "db2");
  fs::copy(source / "cat/5.jpg", source / "cat/twin.jpg");
  publish();
  const SyncSummary summary = synced();
  EXPECT_EQ(summary.bytes_fetched, 0U);
  EXPECT_EQ(summary.files_moved, 6U);
  EXPECT_FALSE(fs::exists(copy / "dog"));
}

TEST_F(Sync, ARenamedFileThatHasChangedLendsItsExtents) {
  write_file(source / "v1.bin", noise("large", 9 * kMiB));
  publish();
  synced();
  fs::rename(source / "v1.bin", source / "v2.bin");
  flip(source / "v2.bin", 100);
  publish();
  EXPECT_EQ(synced().bytes_fetched, 512 * kKiB);
}

TEST_F(Sync, FilesThatNoManifestListsAreUsedAndKept) {
  write_files(copy, {{"download.part", read_file(source / "db/data.mdb")}, {"saved", jpeg(1)}});
  const Outcome outcome = try_sync();
  EXPECT_EQ(outcome.findings, (Strings{"error file-extra", "warning file-extra"}));
  const SyncSummary summary = outcome.report.sync.value_or(SyncSummary{});
  EXPECT_EQ(summary.bytes_written - summary.bytes_fetched,
            fs::file_size(source / "db/data.mdb") + jpeg(1).size());
}

TEST_F(Sync, ADroppedFileStaysIfItWasEdited) {
  synced();
  write_file(copy / "notes/a.txt", "b");
  fs::remove_all(source / "notes");
  publish();
  EXPECT_TRUE(try_sync().ok());
  EXPECT_EQ(read_file(copy / "notes/a.txt"), "b");
}

TEST_F(Sync, ADatabaseMayShrinkOrGo) {
  synced();
  fs::remove_all(source / "db");
  write_database(source / "db", numbered_records(3, 100));
  publish();
  synced();
  { const Environment leaves_a_lock_file(copy / "db"); }
  fs::remove_all(source / "db");
  publish();
  EXPECT_EQ(synced().files_removed, 1U);
  EXPECT_FALSE(fs::exists(copy / "db"));
}

TEST_F(Sync, AKillAtAnyStepLeavesNeitherVersionAndCarriesOn) { expect_recovery(kill_after_steps); }

TEST_F(Sync, AFullDiskAtAnyStepCarriesOn) { expect_recovery(fill_disk_after_steps); }

TEST_F(Sync, AHalfUploadedVersionLeavesTheOldOneWholeAndCanBeSkipped) {
  synced();
  make_next_version();
  fs::rename(source / "cat/3.jpg", dir / "late.jpg");
  EXPECT_EQ(try_sync().findings, Strings{"error unrepaired"});
  EXPECT_EQ(check(copy).findings, kNone);
  fs::remove_all(source / "fox");
  publish();
  synced();
}

TEST_F(Sync, AnOpenOrEditedDatabaseStopsItBeforeItStarts) {
  synced();
  make_next_version();
  {
    const Environment open(copy / "db");
    expect_refusal("error repair-refused");
  }
  for (const char* name : {"mine", "mine too"})
    Environment(copy / "db").commit([&](Transaction& txn) { txn.put(name, "x"); });
  expect_refusal("error repair-refused");
}

TEST_F(Sync, NothingIsWrittenOrRemovedThroughALink) {
  synced();
  fs::rename(copy / "dog", dir / "outside");
  fs::create_directory_symlink(dir / "outside", copy / "dog");
  const Records outside = files_below(dir / "outside");
  make_next_version();
  EXPECT_THAT(try_sync().findings, testing::Contains("error repair-refused"));
  EXPECT_TRUE(files_below(dir / "outside") == outside);
}

TEST_F(Sync, APinThatFailsChangesNothing) {
  const std::string first = publish();
  synced();
  make_next_version();
  expect_refusal("error id-mismatch", with<SyncOptions>(&SyncOptions::expect_id, first));
  expect_refusal("error id-mismatch", with<SyncOptions>(&SyncOptions::expect_manifest, first));
  fs::remove(source / "dsverify.manifest");
  expect_refusal("unverified no-manifest");
}

TEST_F(Sync, ADryRunCountsWhatARealOneThenDoes) {
  const auto dry = with<SyncOptions>(&SyncOptions::dry_run, true);
  expect_refusal("error sync-needed", dry);
  EXPECT_FALSE(fs::exists(copy));
  synced();
  EXPECT_TRUE(try_sync(dry).ok());
  make_next_version();
  expect_refusal("error sync-needed", dry);
  const auto counts = [](const SyncSummary& each) {
    return std::tuple(each.bytes_fetched, each.files_written, each.files_moved, each.files_removed);
  };
  const SyncSummary planned = try_sync(dry).report.sync.value_or(SyncSummary{});
  EXPECT_EQ(counts(synced()), counts(planned));
}

TEST_F(Sync, AFileThatCannotFitIsRefusedAtOnce) {
  const CommandResult result = shell(R"(ulimit -f 999; "$dsverify" sync "$1" "$2")", {source, copy});
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_THAT(result.out, HasSubstr("no file here can have more than 1.0 MB"));
  EXPECT_FALSE(fs::exists(copy));
}

TEST_F(Sync, TooFewBlocksOrInodesAreRefusedAtOnce) {
  // Their bytes would fit in one block, but each takes its own.
  for (size_t i = 0; i < 1000; ++i) write_file(source / "small" / key(i), "x");
  publish();
  for (const IoFaults& shortage : {IoFaults{.free_blocks = 1000}, IoFaults{.free_inodes = 1000}}) {
    const FailingIo failing(shortage);
    EXPECT_EQ(try_sync().findings, Strings{"unverified no-room"});
    EXPECT_FALSE(fs::exists(copy));
  }
  const FailingIo enough({.free_blocks = 2000, .free_inodes = 2000});
  synced();
}

TEST_F(Sync, AFileSystemThatKnowsNoSizesIsGivenTheBenefit) {
  const FailingIo zeros({.knows_no_sizes = true});
  synced();
}

TEST_F(Sync, AFileThatTheDriveLeavesShortIsFoundOut) {
  const FailingIo lying({.silent_size_limit = kMiB});
  EXPECT_THAT(try_sync().text, HasSubstr("db/data.mdb does not read back"));
}

TEST_F(Sync, ASourceThatCannotBeReadIsNotCalledDamaged) {
  const FailingIo faults({.file = source / "cat/1.jpg", .bad_end = 10, .error = EACCES});
  EXPECT_EQ(try_sync().findings, Strings{"unverified read-error"});
}

TEST_F(Sync, OneFileAndNestedManifestsTravelToo) {
  fs::remove(source / "dsverify.manifest");
  for (const char* part : {"notes", "empty.txt", "cat", "dog", "db"}) make_manifest(source / part);
  synced();
  EXPECT_EQ(command({"sync", source / "empty.txt", dir / "renamed"}).exit_code, 0);
  EXPECT_EQ(check(dir / "renamed").findings, kNone);
  EXPECT_EQ(command({"sync", source / "cat", dir / "renamed"}).exit_code, 2);
  EXPECT_EQ(command({"sync", source, source / "inside"}).exit_code, 2);
}

TEST_F(Sync, EightRanksStageOnce) {
  const CommandResult result = shell(
      R"(for _ in {1..8}; do "$dsverify" run "$2" --from "$1" --json -- printenv DSVERIFY_DATASET_ID & done; wait)",
      {source, copy});
  std::string ids;
  for (int rank = 0; rank < 8; ++rank) ids += publish() + "\n";
  EXPECT_EQ(result.out, ids);
  EXPECT_THAT(lines_of(result.err),
              testing::Contains(testing::Field(&Line::text, HasSubstr(R"("bytes_fetched":0,)"))).Times(7));
}

TEST_F(Sync, ACommandStartsEvenWithMoreIdsThanAVariableHolds) {
  make_manifest(source / "empty.txt");
  const CommandResult result = shell(
      R"(cd "$1"; "$dsverify" run -q --no-cache $(yes empty.txt | head -n 2000) -- echo started)", {source});
  EXPECT_EQ(result.out, "started\n");
}

TEST_F(Sync, RunMendsACopyOfTheSameVersion) {
  synced();
  flip(copy / "cat/1.jpg", 900);
  const Report report = stage(source, copy);
  EXPECT_EQ(report.verdict, Verdict::kOk);
  EXPECT_EQ(report.sync.value_or(SyncSummary{}).files_written, 1U);
}

TEST_F(Sync, OtherDatasetsInTheFolderAreNotItsOldVersion) {
  make_manifest(image_folder(copy / "mine"));
  expect_refusal("error repair-refused");
}

TEST_F(Sync, APartOfTheSourceThatHasLostItsManifestIsNotDropped) {
  fs::remove(source / "dsverify.manifest");
  for (const char* part : {"notes", "empty.txt", "cat", "dog", "db"}) make_manifest(source / part);
  synced();
  fs::remove(source / "cat/dsverify.manifest");
  expect_refusal("unverified no-manifest");
}

TEST_F(Sync, ALocalCommitIsKeptEvenIfTheSourceHasAsMany) {
  synced();
  Environment(source / "db").commit([](Transaction& txn) { txn.put("ours", "x"); });
  Environment(copy / "db").commit([](Transaction& txn) { txn.put("mine", "x"); });
  publish();
  expect_refusal("error repair-refused");
}

TEST_F(Sync, ACommitAfterAStoppedSyncIsKept) {
  synced();
  make_next_version();
  fs::rename(source / "cat/3.jpg", dir / "late.jpg");
  EXPECT_EQ(try_sync().findings, Strings{"error unrepaired"});
  fs::rename(dir / "late.jpg", source / "cat/3.jpg");
  Environment(copy / "db").commit([](Transaction& txn) { txn.put("mine", "x"); });
  expect_refusal("error repair-refused");
}

TEST_F(Sync, ADatabaseOfTheUsersOwnIsKept) {
  synced();
  write_database(source / "second", numbered_records(3, 10));
  write_database(copy / "second", numbered_records(5, 20), 1);
  publish();
  expect_refusal("error repair-refused");
}

TEST_F(Sync, AHardLinkStopsItBeforeItStarts) {
  synced();
  fs::create_hard_link(copy / "db/data.mdb", dir / "snapshot");
  synced();
  make_next_version();
  expect_refusal("error repair-refused");
}

TEST_F(Sync, WhatWasHalfFetchedGoesWithItsVersion) {
  synced();
  write_file(source / "large.bin", noise("large", 9 * kMiB));
  publish();
  fs::resize_file(source / "large.bin", 4 * kMiB);
  EXPECT_FALSE(try_sync().ok());
  EXPECT_EQ(check(copy / "cat", with(&CheckOptions::quick, true)).findings, kNone);
  fs::remove(source / "large.bin");
  publish();
  synced();
}

TEST_F(Sync, AnOutdatedNestedManifestGoes) {
  make_manifest(source / "cat");
  fs::create_directories(copy);
  fs::copy(source, copy, fs::copy_options::recursive);
  fs::remove(source / "cat/dsverify.manifest");
  make_next_version();
  synced({"note replaced"});
  EXPECT_TRUE(check(copy / "cat").ok());
}

TEST_F(Sync, ALinkBecomesTheFileThatTheSourceHas) {
  synced();
  for (const char* name : {"1.jpg", "3.jpg"}) fs::rename(copy / "cat" / name, dir / name);
  fs::create_symlink(dir / "3.jpg", copy / "cat/3.jpg");
  fs::create_symlink("nowhere", copy / "cat/1.jpg");
  make_next_version();
  synced({"note replaced"});
  EXPECT_TRUE(read_file(dir / "3.jpg") == jpeg(3));
}

TEST_F(Sync, ItsFailuresCannotBeIgnored) {
  EXPECT_EQ(command({"sync", source, copy, "--ignore", "unrepaired"}).exit_code, 2);
}

}  // namespace
}  // namespace dsverify::test
