#include "formats/manifest/sections.hpp"
#include "formats/manifest/writer.hpp"
#include "support/databases.hpp"
#include "support/failing_io.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

const Strings kDamaged = {"unverified manifest-damaged"};
const auto kOverwrite = with<ManifestOptions>(&ManifestOptions::overwrite, true);

class ManifestFile : public testing::Test {
 protected:
  ManifestFile() { make_manifest(db); }

  // Adds a section and a new directory, as a later release might.
  void append_section(uint64_t type) const {
    std::string bytes = read_file(path);
    const manifest::Block old = manifest::decode_header(bytes).directory;
    std::vector<manifest::Section> sections = manifest::decode_directory(bytes.substr(old.offset, old.size));
    const auto add = [&](const std::string& block) {
      bytes += block;
      return manifest::Block{bytes.size() - block.size(), block.size(), hash::xxh128(block)};
    };
    sections.push_back({type, add("from the future")});
    const manifest::Block directory = add(manifest::encode_directory(sections));
    write_file(path,
               bytes.replace(0, manifest::kHeaderSize, manifest::encode_header({bytes.size(), directory})));
  }

  TempDir dir;
  fs::path db = write_database(dir / "db", numbered_records(5, 5000));
  fs::path path = db / "dsverify.manifest";
};

TEST_F(ManifestFile, IsTheSameForTheSameFiles) {
  fs::copy(db, dir / "elsewhere");
  make_manifest(dir / "elsewhere",
                with<ManifestOptions>(&ManifestOptions::overwrite, true, &Options::threads, 5U,
                                      &Options::sha256_kernel, std::string("openssl")));
  EXPECT_EQ(read_file(dir / "elsewhere/dsverify.manifest"), read_file(path));
}

TEST_F(ManifestFile, IsRefusedIfCutAnywhere) {
  for (uint64_t size = fs::file_size(path); size-- > 0;) {
    fs::resize_file(path, size);
    ASSERT_EQ(check(db, with(&CheckOptions::quick, true)).findings, kDamaged) << size;
  }
}

TEST_F(ManifestFile, HasNoByteOutsideAChecksum) {
  for (uint64_t offset = 0; offset < fs::file_size(path); ++offset) {
    flip(path, offset, offset % 8);
    ASSERT_EQ(check(db, with(&CheckOptions::records, true)).findings, kDamaged) << offset;
    flip(path, offset, offset % 8);
  }
}

TEST_F(ManifestFile, FailsAStrictCheckWhereverItIsDamaged) {
  make_manifest(db, with<ManifestOptions>(&ManifestOptions::overwrite, true, &Options::strict, true));
  for (uint64_t offset = 0; offset < fs::file_size(path); ++offset) {
    flip(path, offset, offset % 8);
    ASSERT_FALSE(check(db, with(&Options::strict, true, &CheckOptions::quick, true)).ok()) << offset;
    ASSERT_THAT(check(db).findings, testing::ElementsAre(testing::EndsWith(" manifest-damaged"))) << offset;
    flip(path, offset, offset % 8);
  }
}

TEST_F(ManifestFile, PassesAHealthyCopyWithAWarningIfOnlyItsRecordsAreDamaged) {
  make_manifest(db = write_database(dir / "many", numbered_records(1000, 10)));
  overwrite(db / "dsverify.manifest", 8192, std::string(4096, '\0'));
  const Outcome outcome = check(db);
  EXPECT_TRUE(outcome.ok());
  EXPECT_EQ(outcome.findings, Strings{"warning manifest-damaged"});
  EXPECT_FALSE(check(db, with(&Options::strict, true)).ok());
}

TEST_F(ManifestFile, DoesNotHideDamageWhenItIsDamagedItself) {
  fs::resize_file(path, 100);
  fs::resize_file(db / "data.mdb", 20'000);
  EXPECT_EQ(check(db).findings, (Strings{"error truncated", "unverified manifest-damaged"}));
}

TEST_F(ManifestFile, MayHaveSectionsFromLaterReleases) {
  append_section(101);
  EXPECT_EQ(check(db).findings, Strings{});
  const uint64_t in_new_section = read_file(path).find("from the future");
  flip(path, in_new_section);
  EXPECT_EQ(check(db).findings, Strings{"warning manifest-damaged"});
  append_section(102);
  EXPECT_THAT(check(db).text, HasSubstr("needs a newer dsverify"));
}

TEST_F(ManifestFile, CannotNameAPathOutsideTheDataset) {
  manifest::Contents contents;
  contents.files.push_back({contents.paths.add("../secret")});
  contents.dataset_id = manifest::dataset_id(contents.files);
  manifest::Writer writer(path);
  writer.finish(contents);
  writer.commit();
  EXPECT_THAT(check(db).text, HasSubstr("a path leaves the dataset"));
}

TEST_F(ManifestFile, IsNotReplacedByAccidentAndReplacesNoData) {
  EXPECT_THROW(try_manifest(db), UsageError);
  EXPECT_THROW(try_manifest(db, with<ManifestOptions>(&ManifestOptions::overwrite, true,
                                                      &ManifestOptions::output, (db / "data.mdb").string())),
               UsageError);
  EXPECT_EQ(check(db).findings, Strings{});
}

TEST_F(ManifestFile, SurvivesAFullDiskACancellationAndADamagedSource) {
  const std::string before = read_file(path);
  {
    const FailingIo full({.disk_size = 200});
    EXPECT_EQ(try_manifest(db, kOverwrite).findings, Strings{"unverified write-error"});
  }
  {
    Monitor monitor;
    const FailingIo interrupted({.file = db / "data.mdb", .meanwhile = [&] { monitor.cancel = true; }});
    ManifestOptions options = kOverwrite;
    options.monitor = &monitor;
    EXPECT_THROW(try_manifest(db, options), Cancelled);
  }
  fs::resize_file(db / "data.mdb", 20'000);
  EXPECT_EQ(try_manifest(db, kOverwrite).findings, Strings{"error truncated"});
  EXPECT_EQ(read_file(path), before);
  EXPECT_EQ(std::distance(fs::directory_iterator(db), {}), 3);
}

TEST(ManyRecords, SpanBlocksAndSpillsAtUnder40BytesEach) {
  constexpr size_t kCount = 260'000;
  const TempDir dir;
  Environment(dir / "db").commit([](Transaction& txn) {
    const MDB_dbi tree = txn.tree();
    for (size_t i = 0; i < kCount; ++i) txn.put(tree, key(i * 7919 % kCount), "value");
  });
  EXPECT_EQ(check_bare(dir / "db", with(&Options::tmp_dir, dir / "absent")).findings,
            Strings{"unverified write-error"});
  EXPECT_EQ(make_manifest(dir / "db").report.coverage.records, kCount);
  EXPECT_LT(fs::file_size(dir / "db/dsverify.manifest"), 40 * kCount);
  const Anatomy at(dir / "db/data.mdb");
  flip(dir / "db/data.mdb", at.data_of(at.node_of(key(200'000))));
  EXPECT_EQ(check(dir / "db").bad, each("record-corrupt", {key(200'000)}));
}

// testdata/README.md says what is in it. It is never to be written again.
TEST(FormatVersion1, StillOpensWhole) {
  const TempDir dir;
  const fs::path root = dir / "dataset";
  fs::copy(source_file("testdata/manifest-v1/dataset"), root, fs::copy_options::recursive);
  fs::create_directories(root / "empty-class");
  write_file(root / "shard.tar", std::string(9 * kMiB, 's'));
  write_file(root / "run.log", "excluded");

  const Strings findings = {"warning pages-only"};
  const Outcome outcome = check(root, with(&CheckOptions::records, true));
  EXPECT_EQ(outcome.findings, findings);
  EXPECT_EQ(check(root, with(&CheckOptions::hash, Hash::kXxh3)).findings, findings);
  EXPECT_EQ(outcome.report.coverage.ignored, Strings{"leaked-pages"});
  EXPECT_EQ(command({"list", root}).out, read_file(source_file("testdata/manifest-v1/list.txt")));
  EXPECT_EQ(outcome.report.dataset_id,
            "sha256:fbbb2e5995b665a3cb4a745fa181da9e5bf89ee1857fabc8885db5efd1a7fdfe");
  fs::remove(root / "run.log");
  EXPECT_EQ(make_manifest(root, kOverwrite).report.dataset_id, outcome.report.dataset_id);
}

// Nor is this one.
class SignedContainersOfVersion1 : public testing::Test {
 protected:
  SignedContainersOfVersion1() { fs::copy(fixture / "dataset", root, fs::copy_options::recursive); }

  const std::string id = "sha256:d72fca3427e64a207c2107a8f3a6e9c8c8f65d0b1e0e02823efb8c6bba9368d2";
  const fs::path fixture = source_file("testdata/manifest-v1-containers");
  TempDir dir;
  fs::path root = dir / "dataset";
};

TEST_F(SignedContainersOfVersion1, StillOpenWholeAndVerify) {
  const Outcome outcome =
      check(root, with(&CheckOptions::signers, fixture / "allowed_signers", &CheckOptions::expect_id, id,
                       &CheckOptions::records, true, &Options::strict, true));
  EXPECT_EQ(outcome.findings, kNone);
  EXPECT_EQ(outcome.report.signed_by, "fixture@example.org");
  EXPECT_EQ(outcome.report.coverage.records, 15);
  EXPECT_EQ(command({"list", root, "--records"}).out, read_file(fixture / "list.txt"));

  flip(root / "shard.tar", 600);
  flip(root / "labels.cache", 0);
  EXPECT_EQ(check(root).bad, (Strings{"file-corrupt labels.cache", "file-corrupt 0.jpg"}));
}

TEST_F(SignedContainersOfVersion1, KeepTheirIdIfTheCacheIsIncluded) {
  ManifestOptions options = kOverwrite;
  EXPECT_NE(make_manifest(root, options).report.dataset_id, id);
  options.include = {"*.cache"};
  EXPECT_EQ(make_manifest(root, options).report.dataset_id, id);
}

TEST_F(SignedContainersOfVersion1, AreUpdatedWithDecodingAndWithoutTheCache) {
  const auto updating = with<ManifestOptions>(&ManifestOptions::update, true);
  write_file(root / "cut.jpg", first_half(jpeg(1)));
  EXPECT_EQ(try_manifest(root, updating).bad, Strings{"decode-failed cut.jpg"});
  fs::remove(root / "cut.jpg");
  const Outcome outcome = try_manifest(root, updating);
  EXPECT_EQ(outcome.report.changes.value_or(Changes{}).counts, ChangeCounts{.removed = 1});
  EXPECT_THAT(outcome.findings, testing::Contains("note left-out"));
}

}  // namespace
}  // namespace dsverify::test
