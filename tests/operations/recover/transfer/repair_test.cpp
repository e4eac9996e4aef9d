#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "support/failing_io.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

constexpr uint64_t kExtent = 512 * kKiB;

// Every file of a dataset, and its manifest.
Records snapshot(const fs::path& root) {
  Records files;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    const bool ours = entry.path().filename() == "lock.mdb" ||
                      entry.path().filename().string().starts_with(".dsverify-partial") ||
                      entry.path().filename().string().starts_with("dsverify.manifest.");
    if (!ours)
      files[entry.path().lexically_relative(root)] = entry.is_regular_file() ? read_file(entry) : "(folder)";
  }
  return files;
}

class Repair : public testing::Test {
 protected:
  Repair() {
    write_database(source / "db", numbered_records(200, 20'000));
    fs::create_directory(source / "empty");
    make_manifest(source);
    fs::copy(source, copy, fs::copy_options::recursive);
  }
  Report repair_from(const std::vector<fs::path>& from, bool dry_run = false) const {
    return repair(copy, with<RepairOptions>(&RepairOptions::from, Strings(from.begin(), from.end()),
                                            &RepairOptions::dry_run, dry_run));
  }
  static uint64_t written(const Report& report) {
    return report.repair.value_or(RepairSummary{}).bytes_written;
  }
  bool mended() const { return snapshot(copy) == snapshot(source); }
  void expect_refusal(const std::string& why, Bytes its_code = "repair-refused") const {
    const Records before = snapshot(dir.path());
    const Report report = repair_from({source});
    EXPECT_EQ(report.verdict, its_code == "no-manifest" ? Verdict::kUnverified : Verdict::kDamaged);
    EXPECT_EQ(code(report.findings.at(0).cause), its_code);
    EXPECT_THAT(to_text(report), HasSubstr(why));
    EXPECT_TRUE(snapshot(dir.path()) == before);
  }

  TempDir dir;
  fs::path source = image_folder(dir / "source");
  fs::path copy = dir / "copy";
  fs::path file = copy / "db/data.mdb";
};

TEST_F(Repair, OneFlippedBitCostsOneExtent) {
  const uint64_t meta = Anatomy(file).meta();
  for (const uint64_t offset : {uint64_t{2'000'000}, meta + Anatomy::kCommit + 1, meta + Anatomy::kRoot,
                                meta + Anatomy::kLastPage + 2, meta + Anatomy::kEntries,
                                Anatomy(file).older_meta() + Anatomy::kCommit + 1, Anatomy::kMagic}) {
    flip(file, offset);
    const Report report = repair_from({source});
    EXPECT_EQ(report.verdict, Verdict::kOk) << offset << to_text(report);
    EXPECT_EQ(written(report), kExtent);
    ASSERT_TRUE(mended());
  }
  EXPECT_EQ(written(repair_from({source})), 0U);
}

TEST_F(Repair, MendsEveryKindOfFileAndDeletesNone) {
  fs::resize_file(file, 1'000'000);
  fs::remove_all(copy / "cat");
  fs::remove(copy / "empty");
  write_file(copy / "dog/2.jpg", jpeg(2) + "more");
  const Records before = snapshot(copy);
  const Report plan = repair_from({source}, true);
  EXPECT_THAT(to_text(plan), HasSubstr("would mend cat/1.jpg"));
  EXPECT_TRUE(snapshot(copy) == before);
  EXPECT_EQ(written(repair_from({source})), plan.repair.value_or(RepairSummary{}).bytes_found);
  EXPECT_TRUE(mended());

  write_file(copy / "dog/extra.jpg", "x");
  expect_refusal("dog/extra.jpg is not in the manifest", "file-extra");
}

TEST_F(Repair, DamagedCopiesMakeAGoodOneAndWhatNoneHasIsLeftAlone) {
  const fs::path other = dir / "other";
  fs::copy(source, other, fs::copy_options::recursive);
  const Records healthy = snapshot(source);
  for (const uint64_t extent : {1U, 3U}) flip(file, extent * kExtent);
  flip(source / "db/data.mdb", kExtent + 1);
  flip(other / "db/data.mdb", 3 * kExtent + 1);
  const std::string before = read_file(file);
  const Report report = repair_from({source});
  EXPECT_THAT(to_text(report),
              HasSubstr("no copy has db/data.mdb intact between bytes 524,288 and 1,048,576"));
  EXPECT_EQ(read_file(file).substr(0, 2 * kExtent), before.substr(0, 2 * kExtent));
  flip(file, 3 * kExtent);
  EXPECT_EQ(repair_from({source, other}).verdict, Verdict::kOk);
  EXPECT_TRUE(snapshot(copy) == healthy);
}

TEST_F(Repair, AnAbsentDestinationBecomesAVerifiedCopy) {
  fs::remove_all(copy);
  repair_from({source}, true);
  EXPECT_FALSE(fs::exists(copy));
  EXPECT_EQ(repair_from({source}).verdict, Verdict::kOk);
  EXPECT_TRUE(mended());

  make_manifest(write_database(dir / "one.lmdb", numbered_records(5, 100), 5, MDB_NOSUBDIR));
  for (const char* name : {"tree/a", "tree/b/c"})
    make_manifest(write_database(dir / name, numbered_records(5, 100)));
  for (const std::string name : {"one.lmdb", "tree"}) {
    copy = dir / ("new/" + name + "2");
    EXPECT_EQ(repair_from({dir / name}).verdict, Verdict::kOk);
    EXPECT_EQ(check(copy).findings, Strings{});
  }
}

TEST_F(Repair, AnAbsentPartIsMendedByTheManifestAbove) {
  fs::remove_all(copy / "db");
  EXPECT_EQ(repair(copy / "db", with<RepairOptions>(&RepairOptions::from, {source / "db"})).verdict,
            Verdict::kOk);
  EXPECT_TRUE(mended());
}

TEST_F(Repair, AFileThatStillLacksAPieceStillShowsAsCut) {
  fs::resize_file(file, kExtent);
  flip(source / "db/data.mdb", 3 * kExtent);
  EXPECT_EQ(repair_from({source}).verdict, Verdict::kDamaged);
  EXPECT_EQ(check(copy, with(&CheckOptions::quick, true)).findings, Strings{"error truncated"});
}

TEST_F(Repair, OtherDataIsRefused) {
  Environment(source / "db").compact_into(dir / "packed");
  Environment(copy / "db").commit([](Transaction& txn) { txn.put("new", "work"); });
  expect_refusal("is other data");
  flip(file, Anatomy(file).older_meta() + Anatomy::kMagic);
  expect_refusal("is other data");
  fs::copy(dir / "packed/data.mdb", file, fs::copy_options::overwrite_existing);
  expect_refusal("is other data");
  fs::remove(copy / "dsverify.manifest");
  expect_refusal("no manifest to repair by", "no-manifest");
}

TEST_F(Repair, WhatNoCopyHasIsLeftAsItIs) {
  for (const fs::path& root : {source, copy}) flip(root / "cat/1.jpg", 700);
  expect_refusal("no copy has cat/1.jpg intact", "unrepaired");
}

TEST_F(Repair, ARenamedFolderIsMovedBack) {
  fs::rename(copy / "cat", copy / "Cat");
  EXPECT_THAT(to_text(repair_from({source}, true)), HasSubstr("would move Cat/1.jpg back to cat/1.jpg"));
  const Report report = repair_from({source});
  EXPECT_EQ(report.verdict, Verdict::kOk);
  EXPECT_EQ(written(report), 0U);
  EXPECT_TRUE(mended());
}

TEST_F(Repair, ABackupInsideTheDatasetIsNotTakenApart) {
  fs::create_directories(copy / "backup");
  fs::rename(copy / "cat", copy / "backup/cat");
  fs::copy(copy / "backup/cat/1.jpg", copy / "1.jpg.bak");
  repair_from({copy / "backup"});
  for (const char* path : {"cat/1.jpg", "backup/cat/1.jpg", "1.jpg.bak"})
    EXPECT_TRUE(fs::exists(copy / path)) << path;
}

TEST_F(Repair, ACopyOfAnotherVersionIsNamed) {
  write_file(source / "cat/new.jpg", jpeg(99));
  make_manifest(source, with<ManifestOptions>(&ManifestOptions::overwrite, true));
  EXPECT_EQ(code(repair_from({source}).findings.at(0).cause), "manifests-differ");
  EXPECT_FALSE(fs::exists(copy / "cat/new.jpg"));
}

TEST_F(Repair, AMendedFileKeepsItsOwnerAndPermissions) {
  const fs::path image = copy / "cat/1.jpg";
  const uid_t owner = ::geteuid() == 0 ? 1234 : ::geteuid();
  ASSERT_EQ(::chown(image.c_str(), owner, static_cast<gid_t>(-1)), 0);
  fs::permissions(image, fs::perms{0640});
  flip(image, 700);
  EXPECT_EQ(repair_from({source}).verdict, Verdict::kOk);
  struct stat status {};
  ASSERT_EQ(::stat(image.c_str(), &status), 0);
  EXPECT_EQ(std::pair(status.st_uid, status.st_mode & ALLPERMS), std::pair(owner, 0640U));
}

TEST_F(Repair, AReaderIsSeenUnderAnotherPath) {
  flip(file, 2'000'000);
  fs::create_hard_link(file, dir / "alias");
  const Environment reader(dir / "alias", MDB_RDONLY | MDB_NOLOCK | MDB_NOSUBDIR);
  fs::remove(dir / "alias");
  expect_refusal("open in another program");
}

TEST_F(Repair, TheDocumentedRsyncSendsLinkedFilesAndKeepsLinkedFolders) {
  for (const fs::path& root : {source, copy}) {
    for (const char* name : {"cat", "dog/2.jpg"}) {
      const fs::path target = root.string() + "-" + fs::path(name).filename().string();
      fs::rename(root / name, target);
      fs::create_symlink(target, root / name);
    }
  }
  for (const char* name : {"cat/1.jpg", "dog/2.jpg"}) flip(copy / name, 700);
  const std::string script = R"script(
    "$dsverify" check "$2" --resend resend.list
    rsync $(grep -oP '^ +rsync \K.*(?= HOST)' "$3") "$1/" "$2/"
    "$dsverify" check --strict --only dog "$2")script";
  const CommandResult result = shell(script, {source, copy, source_file("docs/recovery.md")});
  EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
  EXPECT_TRUE(fs::is_symlink(copy / "cat"));
}

TEST_F(Repair, AnOpenDatabaseIsRefused) {
  flip(file, 2'000'000);
  const Environment reader(copy / "db", MDB_RDONLY | MDB_NOLOCK);
  expect_refusal("open in another program");
}

TEST_F(Repair, NothingIsWrittenThroughLinks) {
  fs::rename(copy / "cat", dir / "outside");
  fs::create_directory_symlink(dir / "outside", copy / "cat");
  flip(dir / "outside/1.jpg", 100);
  fs::remove(copy / "dog/2.jpg");
  fs::create_symlink(dir / "not-yet", copy / "dog/2.jpg");
  fs::remove(copy / "dog/4.jpg");
  fs::create_symlink("6.jpg", copy / "dog/4.jpg");
  fs::create_hard_link(file, dir / "twin");
  flip(file, 2'000'000);
  for (const char* why : {"cat/1.jpg was not mended: a link", "dog/2.jpg was not mended: a link",
                          "dog/4.jpg was not mended: a link", "other hard links"})
    expect_refusal(why);
}

TEST_F(Repair, AFullDiskStopsItAndTheNextRunCarriesOn) {
  for (const uint64_t room : {uint64_t{0}, 3 * kExtent + 5}) {
    fs::remove_all(copy);
    {
      const FailingIo faults({.disk_size = room});
      EXPECT_THAT(to_text(repair_from({source})), HasSubstr("No space left"));
    }
    EXPECT_FALSE(check(copy, with(&CheckOptions::quick, true)).ok());
    EXPECT_LE(written(repair_from({source})),
              fs::file_size(source / "db/data.mdb") + 50'000 - round_down(room, kExtent));
    EXPECT_TRUE(mended());
  }
}

TEST_F(Repair, ADriveThatDropsWritesIsFoundOut) {
  flip(file, 2'000'000);
  fs::remove(copy / "cat/1.jpg");
  const FailingIo faults({.drops_writes = true});
  EXPECT_THAT(to_text(repair_from({source})), testing::AllOf(HasSubstr("db/data.mdb does not read back"),
                                                             HasSubstr("cat/1.jpg does not read back")));
}

TEST_F(Repair, KilledAtAnyWriteItLeavesNothingWorse) {
  const std::string healthy = read_file(file);
  std::mt19937 random(1);
  for (int round = 0; round < 12; ++round) {
    fs::remove_all(copy);
    const bool from_nothing = round % 2 == 0;
    if (!from_nothing) {
      fs::copy(source, copy, fs::copy_options::recursive);
      fs::remove_all(copy / "cat");
      fs::resize_file(file, 3 * kExtent + 77);
      flip(file, kExtent);
    }
    const uint64_t writes = random() % 9;
    kill_after_writes(writes, [&] {
      repair(copy, with<RepairOptions>(&RepairOptions::from, {source}, &Options::threads, 1U));
    });
    EXPECT_FALSE(check(copy, with(&CheckOptions::quick, true)).ok()) << writes;
    EXPECT_TRUE(from_nothing ||
                read_file(file).substr(kExtent + 1, 2 * kExtent) == healthy.substr(kExtent + 1, 2 * kExtent));
    EXPECT_EQ(repair_from({source}).verdict, Verdict::kOk);
    ASSERT_TRUE(mended()) << writes;
  }
}

TEST_F(Repair, ResendListsWhatTheSourceShouldSend) {
  for (const char* name : {"00000007", "00000100"}) flip(file, Anatomy(file).run_of(name) + 100);
  fs::remove(copy / "cat/1.jpg");
  write_file(copy / "dog/extra.jpg", "x");
  EXPECT_THAT(command({"check", copy, "--resend", dir / "list"}).out,
              HasSubstr("dsverify repair " + copy.string() + " --from SOURCE"));
  EXPECT_EQ(read_file(dir / "list"), std::string("cat/1.jpg\0db/data.mdb\0", 22));
}

}  // namespace
}  // namespace dsverify::test
