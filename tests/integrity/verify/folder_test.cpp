// Trees of files and databases against their manifests.
#include <sys/stat.h>

#include "support/failing_io.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

class Folder : public testing::Test {
 protected:
  TempDir dir;
  fs::path root = image_folder(dir / "data");
};

TEST_F(Folder, ChangesAreToldApart) {
  make_manifest(root);
  flip(root / "cat/1.jpg", 2000);
  fs::resize_file(root / "cat/3.jpg", 1000);
  fs::remove(root / "cat/5.jpg");
  fs::rename(root / "dog/2.jpg", root / "cat/2.jpg");
  write_files(root, {{"dog/new.JPG", "not decoded"}, {".DS_Store", "x"}});
  const FailingIo faults({.file = root / "dog/4.jpg", .bad_end = 1});
  for (const Hash hash : {Hash::kSha256, Hash::kXxh3}) {
    const Outcome outcome = check(root, with(&CheckOptions::hash, hash));
    EXPECT_EQ(outcome.bad, (Strings{"file-corrupt cat/1.jpg", "file-extra cat/2.jpg", "truncated cat/3.jpg",
                                    "file-missing cat/5.jpg", "file-missing dog/2.jpg",
                                    "read-error dog/4.jpg", "file-extra dog/new.JPG"}));
    EXPECT_THAT(outcome.text, HasSubstr("dog/2.jpg has moved to cat/2.jpg"));
    EXPECT_EQ(outcome.findings.back(), "warning file-extra");
  }
}

TEST_F(Folder, EachOfManyBatchesIsCompared) {
  constexpr size_t kFiles = 3000;
  for (size_t i = 0; i < kFiles; ++i) write_file(root / std::to_string(i), "a");
  make_manifest(root);
  for (size_t i = 0; i < kFiles; ++i) overwrite(root / std::to_string(i), 0, "b");
  EXPECT_EQ(check(root).bad.size(), kFiles);
  EXPECT_EQ(check(root, with(&CheckOptions::fail_fast, true)).bad.size(), 1U);
}

TEST_F(Folder, ALargeFileIsLocatedByItsExtents) {
  write_file(root / "large.bin", noise("shard", 9 * kMiB));
  make_manifest(root);
  flip(root / "large.bin", 3 * kMiB + 5);
  const Finding finding = check(root).report.findings.at(0);
  EXPECT_EQ(finding.offset, 3 * kMiB);
  EXPECT_EQ(finding.length, 512 * kKiB);
}

TEST_F(Folder, AChangedUnicodeFormIsOneWarningUnlessAListNamesIt) {
  write_files(root, {{"cat/caf\xc3\xa9.jpg", jpeg(9)}, {"train.txt", "cat/1.jpg\ncat/caf\xc3\xa9.jpg\n"}});
  make_manifest(root);
  fs::rename(root / "cat/caf\xc3\xa9.jpg", root / "cat/cafe\xcc\x81.jpg");
  EXPECT_EQ(check(root).findings, Strings{"warning unicode-form"});
  EXPECT_EQ(check(root, with(&Options::decode, true)).bad, Strings{"file-missing cat/caf\xc3\xa9.jpg"});
  flip(root / "cat/cafe\xcc\x81.jpg", 2000);
  EXPECT_EQ(check(root).bad, Strings{"file-corrupt cat/cafe\xcc\x81.jpg"});
}

TEST_F(Folder, LinksAreFollowedAndNothingHangs) {
  fs::create_directory_symlink(image_folder(dir / "elsewhere"), root / "linked");
  fs::create_directory_symlink("..", root / "cat/loop");
  ASSERT_EQ(mkfifo((root / "pipe").c_str(), 0600), 0);
  const Outcome outcome = make_manifest(root);
  EXPECT_EQ(outcome.report.coverage.files, 12U);
  EXPECT_EQ(outcome.findings, Strings(2, "warning skipped"));
  fs::create_symlink("nowhere", root / "cat/broken.jpg");
  EXPECT_EQ(check(root).bad, Strings{"file-missing cat/broken.jpg"});
}

TEST_F(Folder, ExcludesAreKeptAndOnlyChecksAPart) {
  write_file(root / "logs/a.log", "1");
  make_manifest(root, with<ManifestOptions>(&ManifestOptions::exclude, {"logs"}));
  write_file(root / "logs/b.log", "2");
  EXPECT_EQ(check(root).findings, Strings{});
  flip(root / "cat/1.jpg", 2000);
  const Outcome part = check(root, with(&CheckOptions::only, {"dog/*"}));
  EXPECT_TRUE(part.ok());
  EXPECT_FALSE(part.report.coverage.complete);
  EXPECT_EQ(check(root, with(&CheckOptions::only, {"bird"})).findings,
            Strings{"unverified nothing-selected"});
}

TEST_F(Folder, EachGlobOfOnlyThatMatchesNothingIsNamed) {
  make_manifest(root);
  const Outcome misspelt = check(root, with(&CheckOptions::only, {"cat", "dgo"}));
  EXPECT_EQ(misspelt.findings, Strings{"warning nothing-selected"});
  EXPECT_THAT(misspelt.text, HasSubstr("--only dgo matches no file"));
  fs::remove(root / "cat/1.jpg");
  EXPECT_EQ(check(root, with(&CheckOptions::only, {"dog", "cat/1.jpg"})).findings,
            Strings{"error file-missing"});
}

TEST_F(Folder, ManifestsAreFoundAboveAndBelow) {
  make_manifest(root);
  flip(root / "cat/1.jpg", 2000);
  EXPECT_TRUE(check(root / "dog").ok());
  EXPECT_EQ(check(root / "cat").bad, Strings{"file-corrupt 1.jpg"});
  for (const char* name : {"tree/a/db", "tree/b"})
    make_manifest(write_database(dir / name, numbered_records(5, 9000)));
  EXPECT_TRUE(check(dir / "tree").ok());
  flip(dir / "tree/b/data.mdb", Anatomy(dir / "tree/b/data.mdb").run_of(key(3)) + 100);
  EXPECT_EQ(check(dir / "tree").bad, each("record-corrupt", {key(3)}));
}

TEST_F(Folder, ListFeedsSha256sumWhateverTheNames) {
  write_files(root, {{"new\nline", "1"}, {"back\\slash", "2"}, {"\xff", "3"}, {"-x", "4"}});
  make_manifest(root);
  const CommandResult result =
      shell(R"(cd "$1" && "$dsverify" list . | sha256sum --check --strict | grep -ac OK)", {root});
  EXPECT_EQ(result.out, "10\n");
}

TEST_F(Folder, PublishedChecksumsStandInForAManifest) {
  for (const std::string tool : {"sha256sum", "md5sum", "sha256sum --tag", "md5sum -b"}) {
    write_file(root / "cat/1.jpg", jpeg(1));
    write_file(dir / "SUMS",
               "\xEF\xBB\xBF" + shell("cd \"$1\"; " + tool + " ./*/* | sed 's/$/ \\r/'", {root}).out);
    const CheckOptions options = with(&CheckOptions::manifest, dir / "SUMS");
    EXPECT_EQ(check(root, options).findings, Strings{}) << tool;
    flip(root / "cat/1.jpg", 2000);
    EXPECT_EQ(check(root, options).bad, Strings{"file-corrupt cat/1.jpg"}) << tool;
  }
}

TEST_F(Folder, StraysThatLoadersPickUpAreNamed) {
  write_files(root,
              {{".ipynb_checkpoints/note.txt", "x"}, {"cat/._1.jpg", std::string("\0\5\26\7 metadata", 13)}});
  EXPECT_EQ(make_manifest(root).findings, Strings(2, "warning stray-file"));
  const Outcome outcome = check_bare(root);
  EXPECT_EQ(outcome.findings, (Strings{"error decode-failed", "warning stray-file"}));
  EXPECT_THAT(outcome.text, HasSubstr("cat/._1.jpg does not load: it is macOS metadata"));
}

TEST_F(Folder, AnEmptyClassFolderMatters) {
  fs::create_directory(root / "bird");
  make_manifest(root);
  fs::remove(root / "bird");
  EXPECT_EQ(check(root).bad, Strings{"file-missing bird"});
}

TEST(Download, ARenamedDataFileIsExplained) {
  const TempDir dir;
  const fs::path db = write_database(dir / "db", numbered_records(3, 10));
  fs::rename(db / "data.mdb", db / "data-001.mdb");
  EXPECT_THAT(check_bare(db).text, HasSubstr("data.mdb is missing, and data-001.mdb is beside its lock.mdb"));
}

}  // namespace
}  // namespace dsverify::test
