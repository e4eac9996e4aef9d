// A download from Hugging Face is its own manifest. The layouts are those of huggingface_hub 2.8.
#include <gtest/gtest.h>

#include "hash/digest.hpp"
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

  void download(const std::string& path, const std::string& hash, const std::string& content) const {
    write_file(local / path, content);
    write_file(local / ".cache/huggingface/download" / (path + ".metadata"),
               commit + "\n" + hash + "\n1766800000.5\n");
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
  make_manifest(local / "data");
  EXPECT_EQ(check(local).findings, kNone);
  write_file(local / "README.md", "edited");
  EXPECT_FALSE(check(local).ok());
  make_manifest(local);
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

}  // namespace
}  // namespace dsverify::test
