// Healthy databases, however odd.
#include "support/databases.hpp"
#include "support/outcome.hpp"

namespace dsverify::test {
namespace {

class Formats : public testing::Test {
 protected:
  fs::path sample(const std::string& name) {
    write_file(dir / name / "data.mdb", read_file(source_file("testdata/formats/" + name + ".mdb")));
    return dir / name;
  }
  void expect_healthy(const Strings& findings = {}) {
    EXPECT_EQ(check_bare(db, with(&CheckOptions::quick, true)).report.verdict, Verdict::kOk);
    EXPECT_EQ(make_manifest(db).findings, findings);
    EXPECT_EQ(check(db, with(&CheckOptions::records, true)).findings, findings);
    EXPECT_EQ(check(db).report.verdict, Verdict::kOk);
  }

  TempDir dir;
  fs::path db = dir / "db";
};

TEST_F(Formats, WordSizeAndByteOrderLeaveTheIdAlone) {
  const Outcome native = make_manifest(sample("v1-64le"));
  EXPECT_EQ(native.report.coverage.records, 300U);
  for (const std::string name : {"v1-32le", "v1-64be"}) {
    const Outcome other = make_manifest(sample(name));
    EXPECT_EQ(other.findings, Strings{"warning foreign-format"});
    EXPECT_EQ(other.report.dataset_id, native.report.dataset_id);
  }
}

TEST_F(Formats, Version10HoldsTheRecordsThatWereWritten) {
  Records records;
  for (size_t i = 0; i < 50; ++i) records[key(i).substr(3)] = std::string(i % 2 == 0 ? 200 : 9000, '\0');
  const auto id = make_manifest(write_database(db, records)).report.dataset_id;
  EXPECT_EQ(make_manifest(sample("v3-plain")).report.dataset_id, id);
  EXPECT_EQ(make_manifest(sample("v3-checksummed")).report.dataset_id, id);
  Environment(dir / "named").commit([&](Transaction& txn) {
    for (const auto& [name, value] : records) txn.put(txn.tree("sub"), name, value);
  });
  EXPECT_EQ(make_manifest(sample("v3-named")).report.dataset_id,
            make_manifest(dir / "named").report.dataset_id);
}

TEST_F(Formats, EncryptedDatabaseIsComparedByPages) {
  db = sample("v3-encrypted");
  expect_healthy({"warning pages-only"});
  flip(db / "data.mdb", 100'000);
  EXPECT_EQ(check(db).bad, Strings{"file-corrupt data.mdb"});
  fs::resize_file(db / "data.mdb", 200'000);
  EXPECT_EQ(check(db).bad, Strings{"truncated data.mdb"});
}

TEST_F(Formats, UnknownVersionIsComparedByPages) {
  db = sample("v3-plain");
  for (const uint64_t meta : {0U, 4096U}) flip(db / "data.mdb", meta + 28);
  expect_healthy({"warning pages-only"});
}

TEST_F(Formats, CustomOrderIsExcusedOnceAndForAll) {
  db = sample("v1-custom-order");
  EXPECT_EQ(try_manifest(db).findings, Strings{"error key-order"});
  make_manifest(db, with<ManifestOptions>(&Options::ignore, {"key-order"}));
  EXPECT_EQ(check(db).findings, kNone);
  EXPECT_EQ(check(db, with(&CheckOptions::records, true)).findings, Strings{"note key-order"});
  const Anatomy at(db / "data.mdb");
  flip(db / "data.mdb", at.node_at(at.root(), 1) + Anatomy::kKey);
  EXPECT_EQ(check(db).findings, (Strings{"unverified order-unproven", "note key-order"}));
}

// liblmdb takes the page size from the first meta, so an empty database can set it.
TEST_F(Formats, AnyPageSize) {
  const Records records = numbered_records(300, 700);
  const auto id = make_manifest(write_database(dir / "usual", records)).report.dataset_id;
  std::string meta = read_file(write_database(dir / "empty", {}) / "data.mdb").substr(0, 256);
  for (const uint32_t size : {512U, 1024U, 16384U, 32768U}) {
    db = dir / std::to_string(size);
    meta.replace(Anatomy::kPageSize, 4, view(encode(size))).resize(size);
    write_file(db / "data.mdb", meta + '\1' + meta.substr(1));
    const Report report = make_manifest(write_database(db, records)).report;
    EXPECT_EQ(report.databases.at(0).page_size, size);
    EXPECT_EQ(report.dataset_id, id);
  }
}

TEST_F(Formats, FileShorterThanItsLastPage) {
  write_database(db, numbered_records(3, 1), 1);
  Environment(db).commit([](Transaction& txn) {
    txn.put("big", std::string(1'000'000, 'x'));
    txn.erase(txn.tree(), "big");
  });
  const Anatomy at(db / "data.mdb");
  ASSERT_LT(at.size(), at.word(at.meta() + Anatomy::kLastPage) * Anatomy::kPage);
  expect_healthy();
}

TEST_F(Formats, TailBeyondTheLastPageIsNotRead) {
  Environment(db, MDB_WRITEMAP, 64 * kGiB).commit([](Transaction& txn) { txn.put("k", "v"); });
  expect_healthy();
  overwrite(db / "data.mdb", kGiB, "garbage");
  EXPECT_EQ(check(db).findings, kNone);
  EXPECT_LT(check(db).report.coverage.bytes_read, 20'000U);
}

TEST_F(Formats, RunLongerThanItsValue) {
  Environment(db).commit([](Transaction& txn) {
    txn.put("k", std::string(50'000, 'x'));
    txn.put("k", "");
  });
  expect_healthy();
}

TEST_F(Formats, LeakedPagesOnlyWarn) {
  Environment env(db);
  env.commit([](Transaction& txn) { txn.put(txn.tree("named"), "k", "v"); });
  env.commit([](Transaction& txn) {
    txn.drop(txn.tree(), false);
    txn.put("k", "v");
  });
  expect_healthy({"warning leaked-pages"});
}

TEST_F(Formats, IntegerKeysOfAnyLength) {
  Environment(db).commit([](Transaction& txn) {
    for (int i = 10; i < 100'000; i += 37) {
      const std::string digits = std::to_string(i);
      if (digits.size() % 2 == 0) txn.put(txn.tree("ints", MDB_INTEGERKEY), digits, "v");
    }
  });
  expect_healthy();
}

TEST_F(Formats, ValueTooLongToHoldIsHashedInPieces) {
  const std::string value = noise("long", 9 * kMiB + 1);
  write_database(db, {{"a", "1"}, {"long", value}, {"z", noise("z", 9000)}});
  expect_healthy();
  const CommandResult expected =
      shell("tail -c +$(($2 + 17)) \"$1\" | head -c $3 | sha256sum",
            {db / "data.mdb", std::to_string(Anatomy(db / "data.mdb").run_of("long")),
             std::to_string(value.size())});
  EXPECT_THAT(command({"list", db}).out, HasSubstr(expected.out.substr(0, 64) + "  long\n"));
  flip(db / "data.mdb", 7 * kMiB);
  EXPECT_EQ(check(db).bad, Strings{"record-corrupt long"});
}

TEST_F(Formats, SingleFileIsKnownByItsMagicAndNotItsName) {
  db = write_database(dir / "train.bin", numbered_records(10, 10), 50, MDB_NOSUBDIR);
  const Report report = make_manifest(db).report;
  EXPECT_EQ(report.coverage.records, 10U);
  fs::rename(db, dir / "other");
  fs::rename(dir / "train.bin.dsverify", dir / "other.dsverify");
  EXPECT_EQ(check(dir / "other").findings, kNone);
  EXPECT_EQ(check(dir / "other").report.dataset_id, report.dataset_id);
}

TEST_F(Formats, DuplicatesCountAsRecordsAndShareALine) {
  const auto build = [](const fs::path& path, size_t duplicates, bool spare_tree) {
    Environment(path).commit([&](Transaction& txn) {
      txn.put("plain", "v");
      if (spare_tree) txn.tree("spare");
      for (size_t i = 0; i < duplicates; ++i)
        txn.put(txn.tree("tags", MDB_DUPSORT | MDB_DUPFIXED), "cat", key(i));
    });
  };
  build(db, 3000, true);
  build(dir / "fewer", 2990, true);
  build(dir / "no-spare", 3000, false);
  EXPECT_EQ(make_manifest(db).report.coverage.records, 3001U);
  const CheckOptions options = with(&CheckOptions::manifest, db / "dsverify.manifest");
  EXPECT_EQ(check(dir / "fewer", options).bad, Strings{"record-missing tags/cat"});
  EXPECT_EQ(check(dir / "fewer", options).report.findings.at(0).count, 10U);
  EXPECT_EQ(check(dir / "no-spare", options).findings, Strings{"error record-missing"});
}

TEST_F(Formats, NoRecordsIsAnError) {
  EXPECT_EQ(try_manifest(write_database(db, {})).findings, Strings{"error empty-dataset"});
  Environment(db).commit([](Transaction& txn) { txn.tree("only a name"); });
  EXPECT_EQ(check_bare(db).findings, Strings{"error empty-dataset"});
}

TEST(ForeignFormats, OnlyLmdb10OfThisMachineIsSaidToOpenInPyLmdb) {
  EXPECT_THAT(check_bare(source_file("testdata/formats/v3-plain.mdb")).text, HasSubstr("py-lmdb 3 opens it"));
  EXPECT_THAT(check_bare(source_file("testdata/formats/v1-32le.mdb")).text, Not(HasSubstr("py-lmdb")));
}

}  // namespace
}  // namespace dsverify::test
