// Version control's folders and trainers' caches are no part of a dataset.
#include <sstream>

#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

class ByProduct : public testing::Test {
 protected:
  ByProduct() {
    write_files(root, {{"images/train/0.jpg", jpeg(0)}, {"labels/train/0.txt", "0 .5 .5 .2 .2\n"}});
  }

  // Some of them would be damage if they were data.
  void leave_by_products(const std::string& content) const {
    write_files(root, {{".git/HEAD", content},
                       {".git/lfs/cut.jpg", ""},
                       {".hg/store/db/lock.mdb", content},
                       {"images/.svn/dsverify.manifest", content},
                       {"labels/.git", content},
                       {"labels/train.cache", content},
                       {"cache-0123456789abcdef.arrow", content}});
    fs::create_directories(root / ".git/refs/tags");
  }
  static Strings listed(const fs::path& manifest) {
    Strings paths;
    std::istringstream lines(command({"list", manifest}).out);
    for (std::string digest, path; lines >> digest >> path;) paths.push_back(path);
    return paths;
  }
  Outcome check_strictly() const { return check(root, with(&Options::strict, true)); }

  TempDir dir;
  fs::path root = dir / "data";
};

TEST_F(ByProduct, ChangesNeitherTheManifestNorAVerdict) {
  make_manifest(root);
  const std::string manifest = read_file(root / "dsverify.manifest");
  leave_by_products("one");
  fs::create_symlink("nowhere", root / ".git/lock.jpg");
  EXPECT_EQ(check_strictly().findings, kNone);
  EXPECT_EQ(check_bare(root, with(&Options::decode, true)).findings, kNone);

  const Outcome made = make_manifest(root, with<ManifestOptions>(&ManifestOptions::overwrite, true));
  EXPECT_EQ(made.findings, Strings{"note left-out"});
  EXPECT_THAT(made.text, testing::AllOf(HasSubstr(".git"), HasSubstr("labels/train.cache")));
  EXPECT_EQ(read_file(root / "dsverify.manifest"), manifest);
}

TEST_F(ByProduct, AFolderIsNoCacheWhateverItsName) {
  write_files(root,
              {{".cache/a", "1"}, {"b.cache/c", "2"}, {".gitattributes", "3"}, {"cache-1.npz.txt", "4"}});
  EXPECT_EQ(make_manifest(root).findings, kNone);
  EXPECT_THAT(listed(root),
              testing::IsSupersetOf({".cache/a", "b.cache/c", ".gitattributes", "cache-1.npz.txt"}));
}

TEST_F(ByProduct, IsDataOnceIncludedAndStaysSoInAnUpdate) {
  write_files(root, {{".git/HEAD", "1"}, {"labels/train.cache", "2"}});
  fs::create_directories(root / ".git/refs/tags");
  EXPECT_EQ(command({"manifest", root, "--include", ".git"}).exit_code, 0);
  EXPECT_EQ(check_strictly().findings, kNone);
  write_files(root, {{".git/HEAD", "2"}, {".git/index", "3"}});
  EXPECT_EQ(check(root).findings, (Strings{"error file-corrupt", "warning file-extra"}));
  EXPECT_EQ(check(dir.path()).bad, Strings{"file-corrupt data/.git/HEAD"});
  EXPECT_EQ(command({"manifest", root, "--update"}).exit_code, 0);
  EXPECT_EQ(listed(root), (Strings{".git/HEAD", ".git/index", "images/train/0.jpg", "labels/train/0.txt"}));
}

TEST_F(ByProduct, IsHeldToAListThatNamesIt) {
  write_file(root / "labels/train.cache", "1");
  ASSERT_EQ(shell(R"(cd "$1" && find . -type f | xargs sha256sum >../SUMS)", {root}).exit_code, 0);
  write_files(root, {{"labels/train.cache", "2"}, {"labels/val.cache", "3"}});
  EXPECT_EQ(check(root, with(&CheckOptions::manifest, dir / "SUMS")).findings, Strings{"error file-corrupt"});
}

TEST_F(ByProduct, IsNoGroundForTwoManifestsToDisagree) {
  write_file(root / "labels/train.cache", "1");
  make_manifest(root / "labels", with<ManifestOptions>(&ManifestOptions::include, {"*.cache"}));
  EXPECT_EQ(make_manifest(root).findings, Strings{"note left-out"});
  EXPECT_EQ(check_strictly().findings, kNone);
}

TEST_F(ByProduct, AnArrayIsDataButANewOneBesideAYoloImageIsNoWarning) {
  write_files(root, {{"images/train/background.jpg", jpeg(1)}, {"photos/0.jpg", jpeg(2)}});
  make_manifest(root);
  const std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (1,), }";
  const std::string array =
      std::string("\x93NUMPY\1\0\x76\0", 10) + header + std::string(117 - header.size(), ' ') + "\nx";
  write_files(root, {{"images/train/0.npy", array}, {"images/train/background.npy", array}});
  EXPECT_EQ(check_strictly().findings, kNone);
  write_files(root, {{"images/train/1.npy", array}, {"photos/0.npy", array}});
  EXPECT_EQ(check(root).findings, Strings(2, "warning file-extra"));
  make_manifest(root, with<ManifestOptions>(&ManifestOptions::update, true));
  EXPECT_THAT(listed(root), testing::Contains("images/train/0.npy"));
}

}  // namespace
}  // namespace dsverify::test
