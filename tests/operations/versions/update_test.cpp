#include <nlohmann/json.hpp>
#include <thread>

#include "support/annotated.hpp"
#include "support/archives.hpp"
#include "support/databases.hpp"
#include "support/failing_io.hpp"

namespace dsverify::test {
namespace {

class Update : public Annotated {
 protected:
  // A file that was written in the same tick of the clock is always read again.
  static void let_the_clock_tick() { std::this_thread::sleep_for(std::chrono::milliseconds(30)); }

  void begin() {
    let_the_clock_tick();
    make_manifest(root, options);
  }

  // It also requires the verdict and the bytes of a full run.
  Outcome update() {
    let_the_clock_tick();
    ManifestOptions full = options;
    full.output = dir / "full";
    full.overwrite = true;
    ManifestOptions partial = options;
    partial.update = true;
    Outcome outcome = try_manifest(root, partial);
    // With another cache, so that it leaves no stamps that the update should have.
    CacheIn::move_to(dir / "other-cache");
    EXPECT_EQ(try_manifest(root, full).bad, outcome.bad);
    CacheIn::move_to(dir / "cache");
    EXPECT_TRUE(!outcome.ok() || read_file(root / "dsverify.manifest") == read_file(full.output));
    return outcome;
  }

  static ChangeCounts counts(const Outcome& outcome) {
    return outcome.report.changes.value_or(Changes{}).counts;
  }
  static uint64_t unread(const Outcome& outcome) {
    return outcome.report.coverage.file_states.value_or(States{}).left_out;
  }

  CacheIn cache_in{dir / "cache"};
  ManifestOptions options;
};

TEST_F(Update, ReadsOnlyWhatIsNewInEveryKindOfFile) {
  add_images("cat/");
  add("0.tar", tar_of(labelled_images(5)));
  add("large.bin", noise("large", 9 * kMiB));
  write_database(root / "db", recognition_records(20));
  options.decode = true;
  begin();
  EXPECT_EQ(unread(update()), 13);

  add("cat/new.jpg", jpeg(99));
  add("1.tar", tar_of(labelled_images(2, 5)));
  fs::remove(root / "cat/0.jpg");
  const Outcome outcome = update();
  EXPECT_EQ(counts(outcome), (ChangeCounts{.added = 5, .removed = 1}));
  EXPECT_EQ(outcome.report.coverage.decoded, 3);
  EXPECT_LT(outcome.report.coverage.bytes_read, kMiB);
  EXPECT_THAT(outcome.text, HasSubstr("12 unchanged files not read"));
  EXPECT_EQ(unread(update()), 14);
}

TEST_F(Update, SeesAChangeThatKeepsSizeAndTime) {
  add("a.bin", "one");
  begin();
  const fs::file_time_type time = fs::last_write_time(root / "a.bin");
  overwrite(root / "a.bin", 0, "two");
  fs::last_write_time(root / "a.bin", time);
  const Outcome outcome = update();
  EXPECT_EQ(counts(outcome), ChangeCounts{.changed = 1});
  EXPECT_EQ(outcome.findings, Strings{"warning backdated"});
}

TEST_F(Update, WithoutStampsTakesInWhatLooksLikeRotOnlyWhenToldTo) {
  add("a.bin", "one");
  begin();
  const fs::file_time_type time = fs::last_write_time(root / "a.bin");
  overwrite(root / "a.bin", 0, "two");
  fs::last_write_time(root / "a.bin", time);
  CacheIn::move_to(dir / "on-another-machine");
  auto updating = with<ManifestOptions>(&ManifestOptions::update, true);
  EXPECT_THAT(try_manifest(root, updating).findings, testing::Contains("error backdated"));
  EXPECT_EQ(check(root).findings, Strings{"error file-corrupt"});
  updating.ignore = {"backdated"};
  EXPECT_TRUE(try_manifest(root, updating).ok());
  EXPECT_EQ(check(root).report.coverage.ignored, kNone);
}

TEST_F(Update, SeesFoldersThatWereSwappedAndALinkThatWasSwitched) {
  write_files(root, {{"a/x", "1"}, {"b/x", "2"}});
  write_files(dir.path(), {{"one", "3"}, {"two", "4"}});
  fs::create_symlink(dir / "one", root / "link");
  begin();
  fs::rename(root / "a", root / "c");
  fs::rename(root / "b", root / "a");
  fs::rename(root / "c", root / "b");
  fs::remove(root / "link");
  fs::create_symlink(dir / "two", root / "link");
  EXPECT_EQ(counts(update()), ChangeCounts{.changed = 3});
}

TEST_F(Update, NeverCertifiesRot) {
  add("a.bin", "one");
  add_images("cat/");
  begin();
  // The drive returns zeros for a file that nothing has written to.
  const FailingIo rot({.file = root / "a.bin", .reads_zeros = true});
  EXPECT_TRUE(try_manifest(root, with<ManifestOptions>(&ManifestOptions::update, true)).ok());
  EXPECT_EQ(check(root).bad, Strings{"file-corrupt a.bin"});
  EXPECT_EQ(
      try_manifest(root, with<ManifestOptions>(&ManifestOptions::update, true, &Options::decode, true)).bad,
      Strings{"file-corrupt a.bin"});
}

TEST_F(Update, ReadsEverythingWithoutStampsOrUnderNewDemands) {
  add_images("cat/");
  begin();
  fs::remove_all(dir / "cache");
  EXPECT_EQ(update().findings, Strings{"note all-read"});
  options.decode = true;
  EXPECT_EQ(update().report.coverage.decoded, 10);
  EXPECT_EQ(update().report.coverage.decoded, 0);
}

TEST_F(Update, KeepsExcludesAndIgnoredCodes) {
  write_files(root, {{"a.bin", "1"}, {"empty.jpg", ""}, {"log.txt", "2"}});
  options.exclude = {"*.txt"};
  options.ignore = {"decode-failed"};
  begin();
  const std::string manifest = read_file(root / "dsverify.manifest");
  EXPECT_EQ(command({"manifest", root, "--update"}).exit_code, 0);
  EXPECT_EQ(read_file(root / "dsverify.manifest"), manifest);
}

TEST_F(Update, HoldsUnreadShardsAndDatabasesToTheirNewIndexes) {
  add("0.tar", tar_of(labelled_images(5)));
  write_database(root / "db", {{"a", mask_png(1, 1)}});
  begin();
  add("sizes.json", R"({"0.tar": 6})");
  add("db/meta_info.txt", "a.png (1,1,3) 1\nb.png (1,1,3) 1\n");
  EXPECT_EQ(update().bad, (Strings{"record-missing 0.tar", "record-missing b"}));
}

TEST_F(Update, HoldsUnchangedPartnersToWhatChanged) {
  add_images("images/");
  add_masks("masks/");
  options.decode = true;
  begin();
  add("images/1.jpg", jpeg(99));
  fs::remove(root / "masks/2.png");
  EXPECT_EQ(update().bad, (Strings{"pair-mismatch images/2.jpg", "pair-mismatch masks/1.png"}));
}

TEST_F(Update, HoldsUnchangedLabelsToANewListOfClasses) {
  add_images("images/train/", 2);
  write_files(root, {{"labels/train/0.txt", "0 .5 .5 .2 .2\n"},
                     {"labels/train/1.txt", "1 .5 .5 .2 .2\n"},
                     {"data.yaml", "train: images/train\nval: images/train\nnames: [a, b]\n"}});
  options.decode = true;
  begin();
  add("data.yaml", "train: images/train\nval: images/train\nnames: [a]\n");
  EXPECT_EQ(update().bad, Strings{"label-range labels/train/1.txt"});
}

TEST_F(Update, TheOldManifestSurvivesAFailure) {
  add_images("cat/");
  begin();
  const std::string manifest = read_file(root / "dsverify.manifest");
  const auto attempt = [&] {
    return try_manifest(root, with<ManifestOptions>(&ManifestOptions::update, true));
  };
  add("cat/new.jpg", jpeg(99));
  kill_after_writes(2, attempt);
  {
    const FailingIo full({.disk_size = 100});
    EXPECT_EQ(attempt().findings, Strings{"unverified write-error"});
  }
  add("cat/page.jpg", "<html>");
  EXPECT_FALSE(attempt().ok());
  EXPECT_EQ(read_file(root / "dsverify.manifest"), manifest);

  flip(root / "dsverify.manifest", 100);
  EXPECT_EQ(attempt().findings, Strings{"unverified manifest-damaged"});
}

TEST_F(Update, MakesTheFirstManifestAndListsTheChanges) {
  add("a.bin", "1");
  const CommandResult result = command({"manifest", root / "a.bin", "--update", "--list", dir / "list"});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(read_file(dir / "list"), "{\"change\":\"added\",\"path\":\"a.bin\"}\n");
  EXPECT_THAT(command({"manifest", root / "a.bin", "--update"}).out, HasSubstr("no changes"));
}

TEST_F(Update, IsAsStrictAsTheManifestWas) {
  const auto update_bare = [&] {
    return try_manifest(root, with<ManifestOptions>(&ManifestOptions::update, true));
  };
  add_images("train/cat/");
  add_images("val/cat/");
  options = with<ManifestOptions>(&Options::classes, 1, &Options::shape, WantedShape{.channels = 3},
                                  &Options::no_leaks, true, &Options::strict, true);
  begin();
  const std::string manifest = read_file(root / "dsverify.manifest");
  fs::remove_all(dir / "cache");
  EXPECT_TRUE(update_bare().ok());
  EXPECT_EQ(read_file(root / "dsverify.manifest"), manifest);

  for (const auto& [path, content, finding] : std::vector<std::array<std::string, 3>>{
           {"train/cat/new.jpg", first_half(jpeg(99)), "error decode-failed"},
           {"train/cat/new.jpg", jpeg(99, {1, 24, 32}), "error shape-differs"},
           {"train/cat/new.jpg", read_file(root / "val/cat/0.jpg"), "error split-overlap"},
           {"train/cat/new.png", jpeg(99), "warning odd-sample"},
           {"0.tar", tar_of(labelled_images(3)), "error label-range"}}) {
    add(path, content);
    const Outcome outcome = update_bare();
    EXPECT_THAT(outcome.findings, testing::Contains(finding));
    EXPECT_FALSE(outcome.ok()) << finding;
    fs::remove(root / path);
  }
}

TEST_F(Update, TakesANewNumberOfClasses) {
  add("0.tar", tar_of(labelled_images(2)));
  options.classes = 2;
  begin();
  add("1.tar", tar_of(labelled_images(1, 2)));
  EXPECT_EQ(command({"manifest", root, "--update"}).exit_code, 1);
  EXPECT_EQ(command({"manifest", root, "--update", "--classes", "3"}).exit_code, 0);
  EXPECT_EQ(command({"manifest", root, "--update"}).exit_code, 0);
}

TEST_F(Update, TakesInAGreatLossOnlyWithConsentEachTime) {
  const auto updating = with<ManifestOptions>(&ManifestOptions::update, true);
  for (size_t i = 0; i < 200; ++i) add("files/" + key(i), key(i));
  write_database(root / "db", numbered_records(1000, 10));
  begin();
  const std::string manifest = read_file(root / "dsverify.manifest");
  fs::remove_all(root / "files");
  EXPECT_THAT(try_manifest(root, updating).text,
              HasSubstr("error: 200 of the old manifest's 200 files are gone"));
  EXPECT_EQ(read_file(root / "dsverify.manifest"), manifest);
  EXPECT_EQ(command({"manifest", root, "--update", "--ignore", "mostly-gone"}).exit_code, 0);

  fs::remove_all(root / "db");
  write_database(root / "db", numbered_records(499, 10));
  EXPECT_THAT(try_manifest(root, updating).text,
              HasSubstr("error: 501 of the old manifest's 1,000 records are gone"));
}

TEST_F(Update, DoesNotTakePackingOrExcludingForALoss) {
  const Members members = labelled_images(20);
  for (const auto& [name, content] : members) add("loose/" + name, content);
  for (size_t i = 0; i < 100; ++i) add("logs/" + key(i), "");
  begin();
  fs::remove_all(root / "loose");
  add("0.tar", tar_of(members));
  options.exclude = {"logs"};
  EXPECT_EQ(update().findings, kNone);
}

}  // namespace
}  // namespace dsverify::test
