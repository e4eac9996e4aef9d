// A download from Hugging Face is its own manifest. The layouts are those of huggingface_hub 2.8.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/hash/digest.hpp"
#include "support/archives.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

class Hub : public testing::Test {
 protected:
  void link(const std::string& path, const std::string& hash, const std::string& content) const {
    write_file(dir / "blobs" / hash, content);
    fs::create_directories((snapshot / path).parent_path());
    fs::create_symlink(fs::relative(dir / "blobs", (snapshot / path).parent_path()) / hash, snapshot / path);
  }

  static std::string hash_of(const std::string& content) { return to_hex(view(hash::sha256(content))); }

  void download(const std::string& path, const std::string& hash, const std::string& content) const {
    write_file(local / path, content);
    write_file(local / ".cache/huggingface/download" / (path + ".metadata"),
               commit + "\n" + hash + "\n1766800000.5\n");
  }

  // For a commit that was downloaded before.
  void download_earlier(const std::string& path, const std::string& content) const {
    write_file(local / path, content);
    write_file(local / ".cache/huggingface/download" / (path + ".metadata"),
               std::string(40, 'e') + "\n" + hash_of(content) + "\n1766700000.5\n");
  }

  std::string tree() const {
    return fmt::format(
        R"({{"files": {{"README.md": {{"size": 6, "blob_id": "{0}"}}, "LICENSE": {{"size": 6, "blob_id": "{0}"}},
        "data/1.jpg": {{"size": {1}, "blob_id": "{2}", "lfs_sha256": "{3}"}}}}}})",
        card_hash, image.size(), commit, image_hash);
  }

  const std::string commit = std::string(40, 'a');
  // As `git hash-object` gives it.
  const std::string card = "hello\n";
  const std::string card_hash = "ce013625030ba8dba906f756967f9e9ca394464a";
  const std::string image = jpeg(1);
  const std::string image_hash = to_hex(view(hash::sha256(image)));
  TempDir dir;
  fs::path snapshot = dir / "snapshots" / commit;
  fs::path local = dir / "local";
};

TEST_F(Hub, ASnapshotsLinksAreItsHashes) {
  link("README.md", card_hash, card);
  link("data/1.jpg", image_hash, image);
  // A blob may be a link into a store that names it otherwise.
  fs::rename(dir / "blobs" / image_hash, dir / "blobs" / std::string(64, 'b'));
  fs::create_symlink(std::string(64, 'b'), dir / "blobs" / image_hash);
  EXPECT_EQ(check(snapshot, with(&Options::decode, true)).findings, kNone);

  flip(snapshot / "README.md", 3);
  flip(snapshot / "data/1.jpg", 3000);
  EXPECT_EQ(check(snapshot).bad, each("file-corrupt", {"README.md", "data/1.jpg"}));
  EXPECT_EQ(check(snapshot / "data").bad, Strings{"file-corrupt 1.jpg"});
  EXPECT_EQ(check(snapshot / "README.md").bad, Strings{"file-corrupt README.md"});
  fs::remove(dir / "blobs" / card_hash);
  EXPECT_THAT(check(snapshot).bad, testing::Contains("file-missing README.md"));
}

TEST_F(Hub, TheTreeAddsSizesCopiesAndWhatWasNotDownloaded) {
  link("data/1.jpg", image_hash, image);
  write_file(snapshot / "README.md", card);
  write_file(dir / "trees" / (commit + ".json"), tree());
  const Outcome outcome = check(snapshot);
  EXPECT_EQ(outcome.findings, Strings{"warning not-downloaded"});
  EXPECT_THAT(outcome.text, testing::AllOf(HasSubstr("1 of the repository's 3 files was not downloaded"),
                                           HasSubstr("LICENSE")));
  EXPECT_EQ(check(snapshot / "data").findings, kNone);

  flip(snapshot / "README.md", 3);
  EXPECT_EQ(check(snapshot).bad, Strings{"file-corrupt README.md"});
  fs::resize_file(snapshot / "data/1.jpg", 100);
  EXPECT_EQ(check(snapshot, with(&CheckOptions::quick, true)).bad, Strings{"truncated data/1.jpg"});
}

TEST_F(Hub, ALocalFolderHasMetadataForEachFile) {
  download("README.md", card_hash, card);
  download("data/1.jpg", image_hash, image);
  EXPECT_EQ(check(local).findings, kNone);
  write_file(local / ".cache/huggingface/trees" / (commit + ".json"), tree());
  EXPECT_EQ(check(local).findings, Strings{"warning not-downloaded"});
  flip(local / "data/1.jpg", 3000);
  fs::remove(local / "README.md");
  EXPECT_EQ(check(local).bad, (Strings{"file-missing README.md", "file-corrupt data/1.jpg"}));
}

TEST_F(Hub, AManifestOverrulesIt) {
  download("README.md", card_hash, card);
  download("data/notes.txt", card_hash, "edited");
  const auto meant = with<ManifestOptions>(&Options::ignore, {"unlike-download"});
  make_manifest(local / "data", meant);
  EXPECT_EQ(check(local).findings, kNone);
  write_file(local / "README.md", "edited");
  EXPECT_FALSE(check(local).ok());
  make_manifest(local, meant);
  EXPECT_EQ(check(local).findings, kNone);
}

TEST_F(Hub, ARepositoryMayUseSha256ForGitToo) {
  snapshot = dir / "snapshots" / std::string(64, 'a');
  link("README.md", "2cf8d83d9ee29543b34a87727421fdecb7e3f3a183d337639025de576db9ebb4", card);
  link("1.jpg", image_hash, image);
  EXPECT_EQ(check(snapshot).findings, kNone);
  flip(snapshot / "README.md", 3);
  EXPECT_EQ(check(snapshot).bad, Strings{"file-corrupt README.md"});
}

TEST_F(Hub, CopiesWithNoHashesAreNotPassed) {
  write_file(snapshot / "README.md", card);
  EXPECT_EQ(check(snapshot).findings, Strings{"unverified no-manifest"});
}

TEST_F(Hub, AFileThatTheLatestCommitChangedOrDroppedIsAnError) {
  download("README.md", card_hash, card);
  download_earlier("data/1.jpg", jpeg(2));
  download_earlier("data/2.jpg", jpeg(3));
  EXPECT_EQ(check(local).findings, Strings{"unverified mixed-commits"});
  write_file(local / ".cache/huggingface/trees" / (commit + ".json"), tree());
  EXPECT_EQ(check(local).bad, each("mixed-commits", {"data/1.jpg", "data/2.jpg"}));
  EXPECT_EQ(check(local / "data").bad, each("mixed-commits", {"1.jpg", "2.jpg"}));

  // The same bytes are in both commits, and the dropped file's metadata stays behind.
  download_earlier("data/1.jpg", image);
  fs::remove(local / "data/2.jpg");
  EXPECT_EQ(check(local / "data").findings, kNone);
  download_earlier("data/notes.md", "dropped");
  EXPECT_EQ(check(local / "data").findings, Strings{"warning file-extra"});
  fs::remove(local / "data/1.jpg");
  EXPECT_EQ(check(local).bad, Strings{"file-missing data/1.jpg"});
}

TEST_F(Hub, AnIncompleteBlobIsAnUnfinishedDownload) {
  link("README.md", card_hash, card);
  write_file(dir / "blobs" / (card_hash + ".incomplete"), "left by an earlier try");
  EXPECT_EQ(check(snapshot).findings, kNone);
  write_file(dir / "blobs" / (image_hash + ".0123abcd.incomplete"), first_half(image));
  EXPECT_EQ(check(snapshot).findings, Strings{"error download-unfinished"});
  fs::create_directories(dir / "snapshots" / std::string(40, 'e'));
  EXPECT_EQ(check(snapshot).findings, Strings{"unverified download-unfinished"});

  write_file(dir / "trees" / (commit + ".json"), tree());
  write_file(dir / "blobs" / (hash_of("of another commit") + ".incomplete"), "");
  EXPECT_EQ(check(snapshot).bad, Strings{"download-unfinished data/1.jpg"});
  link("data/1.jpg", image_hash, image);
  EXPECT_EQ(check(snapshot).findings, Strings{"warning not-downloaded"});
}

TEST_F(Hub, ALocalFolderKeepsIncompleteFilesWithItsMetadata) {
  download("README.md", card_hash, card);
  write_file(local / ".cache/huggingface/download/data" / ("c2hvcnQ=." + image_hash + ".incomplete"), "");
  EXPECT_EQ(check(local).findings, Strings{"error download-unfinished"});
  download("data/1.jpg", image_hash, image);
  EXPECT_EQ(check(local).findings, kNone);
}

TEST_F(Hub, ASplitThatTheCardDeclaresHasToBeThere) {
  download("data/train-1.jpg", image_hash, image);
  const auto with_card = [&](const std::string& fields) {
    const std::string text = "---\n" + fields + "\n---\n# Photos\n";
    download("README.md", hash_of(text), text);
    return check(local);
  };
  for (const char* fields : {"configs:\n- data_files:\n  - {split: train, path: data/train-*}\n  - {split: "
                             "test, path: [data/test-*]}",
                             "dataset_info:\n  splits:\n  - name: train\n  - name: test"}) {
    const Outcome outcome = with_card(fields);
    EXPECT_EQ(outcome.findings, Strings{"warning shard-missing"});
    EXPECT_THAT(outcome.text, testing::AllOf(HasSubstr("1 split"), HasSubstr("test (data/test-*)")));
  }
  for (const char* fields :
       {"configs:\n- data_files: ./data/**/*.jpg", "configs:\n- data_files: [absent/*, data/train-1.jpg]",
        "configs:\n- {data_dir: data, data_files: train-*}",
        "configs:\n- data_files: https://example.org/a.csv", "configs: [en, de]",
        "dataset_info:\n  splits:\n  - name: built-by-a-script", "configs: [", "7"})
    EXPECT_EQ(with_card(fields).findings, kNone) << fields;
}

TEST_F(Hub, ACutIsFoundWithoutSizesByAQuickCheckAndByASample) {
  Records files{{"a.tar", tar_of(labelled_images(3))},
                {"b.tar.gz", tar_of(labelled_images(3), "gnutar", "gzip")},
                {"c.parquet", read_file(source_file("testdata/fuzz/parquet/hub"))},
                {"d.tfrecord", read_file(source_file("testdata/fuzz/tfrecord/examples"))},
                {"e.npy", read_file(source_file("testdata/fuzz/arrays/a.npy"))},
                {"f.arrow", read_file(source_file("testdata/fuzz/arrow/stream"))},
                {"g.zip", read_file(source_file("testdata/fuzz/zip/stored"))},
                {"h.jpg", image},
                {"i.csv", "a,1\nb,2\n"},
                {"j.bin", noise("large", 9 * kMiB)}};
  for (const auto& [name, content] : files) link(name, hash_of(content), content);
  for (const CheckOptions& options :
       {with(&CheckOptions::quick, true), with(&CheckOptions::sample, 1, &CheckOptions::seed, 1)}) {
    EXPECT_EQ(check(snapshot, options).findings, kNone);
    for (const auto& [name, content] : files) {
      fs::resize_file(snapshot / name, content.size() / 2);
      const Outcome outcome = check(snapshot, options);
      EXPECT_EQ(outcome.report.verdict, Verdict::kDamaged) << name;
      EXPECT_THAT(outcome.text, HasSubstr("error: " + name));
      write_file(snapshot / name, content);
    }
  }
}

TEST_F(Hub, AQuickCheckDoesNotReadAnArchiveThatShowsItsOwnEnd) {
  const std::string archive = tar_of({{"a.bin", noise("a", 4 * kMiB)}});
  link("a.tar", hash_of(archive), archive);
  EXPECT_LT(check(snapshot, with(&CheckOptions::quick, true)).report.coverage.bytes_read, kMiB);
}

TEST_F(Hub, NoManifestIsMadeOfWhatDiffersFromTheDownload) {
  const std::string database = read_file(write_database(dir / "db", numbered_records(3, 5000)) / "data.mdb");
  link("README.md", card_hash, card);
  link("data/1.jpg", image_hash, image);
  link("db/data.mdb", hash_of(database), database);
  link("gone.txt", hash_of("gone"), "gone");
  EXPECT_EQ(try_manifest(snapshot, with<ManifestOptions>(&ManifestOptions::output, dir / "whole")).findings,
            kNone);

  flip(snapshot / "README.md", 3);
  flip(snapshot / "data/1.jpg", 3000);
  flip(snapshot / "db/data.mdb", Anatomy(snapshot / "db/data.mdb").run_of(key(1)) + 100);
  fs::remove(dir / "blobs" / hash_of("gone"));
  EXPECT_EQ(try_manifest(snapshot).bad,
            each("unlike-download", {"README.md", "data/1.jpg", "db/data.mdb", "gone.txt"}));
  EXPECT_EQ(try_manifest(snapshot / "data/1.jpg").bad, Strings{"unlike-download 1.jpg"});
  EXPECT_FALSE(fs::exists(snapshot / "dsverify.manifest"));
}

TEST_F(Hub, AnUpdateHoldsOnlyWhatHasChangedToTheDownload) {
  const auto updating = with<ManifestOptions>(&ManifestOptions::update, true);
  download("README.md", card_hash, "edited");
  make_manifest(local, with<ManifestOptions>(&Options::ignore, {"unlike-download"}));
  download("data/1.jpg", image_hash, jpeg(2));
  EXPECT_EQ(try_manifest(local, updating).bad, Strings{"unlike-download data/1.jpg"});
  download("data/1.jpg", image_hash, image);
  EXPECT_TRUE(try_manifest(local, updating).ok());
  download_earlier("data/2.jpg", jpeg(2));
  EXPECT_THAT(try_manifest(local, updating).findings, testing::Contains("unverified mixed-commits"));
}

}  // namespace
}  // namespace dsverify::test
