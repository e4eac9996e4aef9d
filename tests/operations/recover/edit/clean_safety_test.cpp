// clean loses nothing, whatever happens.
#include "formats/manifest/wire.hpp"
#include "support/archives.hpp"
#include "support/cleaning.hpp"
#include "support/failing_io.hpp"

namespace dsverify::test {
namespace {

class CleanSafety : public Cleaning {
 protected:
  void SetUp() override {
    add_images("cat/", 3);
    add("cat/1.jpg", cut);
    add("train.txt", "cat/0.jpg 0\ncat/1.jpg 0\ncat/2.jpg 0\n");
    add("0.tar", tar_of({{"a.jpg", jpeg(1)}, {"b.jpg", cut}}));
    Records records = recognition_records(3);
    records["image-000000002"] = cut;
    write_database(root / "ocr", records);
    fs::remove(root / "ocr/lock.mdb");
  }

  void undo() const {
    fs::copy(quarantine, root, fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  }

  void expect_refusal(const std::string& words) const {
    const Records before = files_below(root);
    const Outcome outcome = try_clean();
    EXPECT_THAT(outcome.findings, testing::Contains("error clean-refused"));
    EXPECT_THAT(outcome.text, HasSubstr(words));
    EXPECT_TRUE(files_below(root) == before);
  }

  // Stops it at each step in turn, by way of `stop`, and runs it again.
  void expect_recovery(bool (*stop)(uint64_t, const std::function<void()>&)) const {
    const Records before = files_below(root);
    clean();
    const Records after = files_below(root);
    const Records originals = files_below(quarantine);
    for (uint64_t steps = 0;; ++steps) {
      SCOPED_TRACE(steps);
      fs::remove_all(root);
      fs::remove_all(quarantine);
      write_files(root, before);
      if (!stop(steps, [&] { try_clean(with<CleanOptions>(&Options::threads, 1)); })) {
        EXPECT_GT(steps, 15U);
        return;
      }
      for (const auto& [path, content] : before)
        EXPECT_TRUE(files_below(root)[path] == content || files_below(quarantine)[path] == content) << path;
      const Outcome again = try_clean();
      ASSERT_TRUE(again.ok()) << again.text;
      EXPECT_TRUE(files_below(root) == after);
      EXPECT_TRUE(files_below(quarantine) == originals);
    }
  }
};

TEST_F(CleanSafety, ADryRunShowsThePlanAndChangesNothing) {
  const Records before = files_below(root);
  const CommandResult result = command({"clean", root, "--quarantine", quarantine, "--dry-run"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out, AllOf(HasSubstr("would take out cat/1.jpg"),
                                HasSubstr("would rewrite train.txt without 1 entry")));
  EXPECT_TRUE(files_below(root) == before);
  EXPECT_FALSE(fs::exists(quarantine));
}

TEST_F(CleanSafety, TheManifestFollowsAndCopyingBackUndoesAll) {
  const std::string id = make_manifest(root).report.dataset_id.value_or("");
  EXPECT_THAT(clean(), testing::Contains("dsverify.manifest"));
  EXPECT_EQ(check(root).findings, kNone);
  undo();
  EXPECT_EQ(check(root, with(&CheckOptions::expect_id, id)).findings, kNone);
  EXPECT_TRUE(try_clean().ok());
}

TEST_F(CleanSafety, AKillAtAnyStepLosesNothing) { expect_recovery(kill_after_steps); }

TEST_F(CleanSafety, AFullDiskAtAnyStepLosesNothing) {
  make_manifest(root);
  expect_recovery(fill_disk_after_steps);
}

TEST_F(CleanSafety, AKillLosesNothingWithAManifestAndAnotherFileSystem) {
  const TempDir elsewhere("/dev/shm");
  quarantine = elsewhere / "out";
  make_manifest(root);
  expect_recovery(kill_after_steps);
}

TEST_F(CleanSafety, AStoppedCleanCarriesOnOnlyIfItsStepsStillStand) {
  make_manifest(root);
  const Records before = files_below(root);
  clean();
  const Records after = files_below(root);
  const auto stop_after_the_shard = [&] {
    for (uint64_t steps = 0; steps == 0 || text_of("0.tar") == before.at("0.tar") ||
                             text_of("train.txt") != before.at("train.txt");
         ++steps) {
      fs::remove_all(root);
      fs::remove_all(quarantine);
      write_files(root, before);
      ASSERT_TRUE(kill_after_steps(steps, [&] { try_clean(with<CleanOptions>(&Options::threads, 1)); }));
    }
  };
  stop_after_the_shard();
  EXPECT_THAT(check(root).findings, testing::Contains("error clean-unfinished"));
  EXPECT_THAT(command({"sync", write_files(dir / "other", before), root}).out, HasSubstr("was interrupted"));
  fs::remove_all(dir / "other");
  add("train.txt", "cat/2.jpg 0\ncat/1.jpg 0\n");
  EXPECT_EQ(try_clean().findings, Strings{"error clean-unfinished"});
  EXPECT_EQ(text_of("train.txt"), "cat/2.jpg 0\ncat/1.jpg 0\n");

  stop_after_the_shard();
  fs::rename(quarantine, dir / "moved");
  EXPECT_EQ(command({"clean", root, "--quarantine", dir / "moved"}).exit_code, 0);
  EXPECT_TRUE(files_below(root) == after);
  fs::remove_all(dir / "moved");

  stop_after_the_shard();
  undo();
  EXPECT_TRUE(try_clean().ok());
  EXPECT_TRUE(files_below(root) == after);
}

// Its journal had the quarantine, the steps and the manifests, and nothing else.
TEST_F(CleanSafety, ACleanThatRelease02LeftUnfinishedCarriesOn) {
  manifest::Encoder journal;
  journal.text(fs::weakly_canonical(quarantine).native());
  journal.number(2U);
  for (const auto& [path, rewritten] : {std::pair{"train.txt", true}, {"cat/1.jpg", false}}) {
    journal.text(path);
    journal.number(rewritten);
    journal.number(1U);
    journal.text("");
    journal.number(false);
  }
  journal.number(0U);
  add(".dsverify-partial-journal", journal.bytes());
  write_file(quarantine / "train.txt", text_of("train.txt"));
  add("train.txt", "cat/0.jpg 0\ncat/2.jpg 0\n");
  const Outcome outcome = try_clean();
  EXPECT_TRUE(outcome.ok()) << outcome.text;
  EXPECT_TRUE(read_file(quarantine / "cat/1.jpg") == cut);
}

TEST_F(CleanSafety, WhatDiffersFromTheManifestIsForRepair) {
  make_manifest(root);
  flip(root / "cat/2.jpg", 700);
  expect_refusal("dsverify repair");
}

TEST_F(CleanSafety, AnOriginalIsNeverReplaced) {
  write_file(quarantine / "train.txt", "of another day");
  expect_refusal("train.txt");
  EXPECT_EQ(files_below(quarantine), (Records{{"train.txt", "of another day"}}));
}

TEST_F(CleanSafety, NoOriginalGoesThroughALinkInTheQuarantine) {
  fs::create_directories(quarantine);
  fs::create_directory_symlink(root / "cat", quarantine / "cat");
  expect_refusal("a link under that path");
}

TEST_F(CleanSafety, ASecondCleanKeepsTheFirstOriginals) {
  const Records before = files_below(root);
  clean();
  add("cat/2.jpg", cut);
  EXPECT_TRUE(try_clean().ok());
  EXPECT_EQ(text_of("train.txt"), "cat/0.jpg 0\n");
  EXPECT_EQ(read_file(quarantine / "train.txt"), before.at("train.txt"));
}

TEST_F(CleanSafety, NothingBehindALinkIsTouched) {
  fs::rename(root / "cat", dir / "shared");
  fs::create_directory_symlink(dir / "shared", root / "cat");
  expect_refusal("link");
  EXPECT_TRUE(fs::exists(dir / "shared/1.jpg"));
}

TEST_F(CleanSafety, TheQuarantineLiesApart) {
  for (const fs::path& folder : {root, root / "bad", dir.path(), root / "train.txt"})
    EXPECT_EQ(command({"clean", root, "--quarantine", folder}).exit_code, 2) << folder;
}

TEST_F(CleanSafety, ACheckEndsWithTheCommand) {
  EXPECT_THAT(decode(with(&Options::classes, 9)).text,
              testing::ContainsRegex("dsverify clean .*--quarantine .*--classes 9"));
}

TEST_F(CleanSafety, TheQuarantineIsAsPrivateAsTheDataset) {
  for (const fs::path& folder : {root, root / "cat"}) fs::permissions(folder, fs::perms::owner_all);
  clean();
  for (const fs::path& folder : {quarantine, quarantine / "cat"})
    EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
}

}  // namespace
}  // namespace dsverify::test
