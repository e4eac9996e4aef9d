#include <lmdb.h>

#include <nlohmann/json.hpp>

#include "support/archives.hpp"
#include "support/databases.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

class Diff : public testing::Test {
 protected:
  // Such as "moved b.jpg<a.jpg", or "added db/data.mdb:tree/key".
  Strings changes() {
    make_manifest(before);
    make_manifest(after);
    Strings lines;
    DiffOptions options;
    options.on_change = [&](const dsverify::Change& change) {
      const nlohmann::json line = nlohmann::json::parse(to_json(change));
      lines.push_back(line.value("change", "") + " " + line.value("path", "") + (change.key ? ":" : "") +
                      (change.database.empty() ? "" : line.value("database", "") + "/") +
                      line.value("key", "") + (change.from.empty() ? "" : "<" + line.value("from", "")));
    };
    const Report report = diff(before, after, options);
    EXPECT_EQ(report.changes.value_or(Changes{}).counts.total(), lines.size());
    return lines;
  }

  TempDir dir;
  fs::path before = dir / "before";
  fs::path after = dir / "after";
};

TEST_F(Diff, NamesFilesThatWereAddedRemovedChangedOrMoved) {
  write_files(before, {{"a/1", "one"}, {"a/2", "two"}, {"a/3", "three"}, {"a/4", "four"}});
  write_files(after, {{"a/1", "one"}, {"a/2", "2"}, {"b/x", "three"}, {"b/5", "five"}});
  EXPECT_EQ(changes(), (Strings{"changed a/2", "removed a/4", "added b/5", "moved b/x<a/3"}));
}

TEST_F(Diff, AmongEqualFilesTheOneThatKeptItsNameHasMoved) {
  write_files(before, {{"a/1.txt", "0"}, {"a/2.txt", "0"}, {"a/empty", ""}, {"a/blank", ""}});
  write_files(after, {{"b/2.txt", "0"}, {"b/other", ""}, {"b/blank", ""}});
  EXPECT_EQ(changes(), (Strings{"removed a/1.txt", "removed a/empty", "moved b/2.txt<a/2.txt",
                                "moved b/blank<a/blank", "added b/other"}));
}

TEST_F(Diff, RecordsStandInForTheirFiles) {
  write_database(before / "db", {{"a", "1"}, {"b", "2"}, {"c", "3"}});
  write_database(after / "db", {{"a", "9"}, {"b", "2"}, {"d", "3"}});
  write_files(before,
              {{"0.tar", tar_of({{"x.bin", "x"}, {"y.bin", "y"}})}, {"old.tar", tar_of({{"k.bin", "k"}})}});
  write_files(after, {{"0.tar", tar_of({{"x.bin", "x"}})},
                      {"1.tar", tar_of({{"y.bin", "y"}, {"z.bin", "z"}})},
                      {"new.tar", tar_of({{"k.bin", "k"}})}});
  EXPECT_EQ(changes(),
            (Strings{"moved 1.tar:y.bin<0.tar", "added 1.tar:z.bin", "changed db/data.mdb:a",
                     "removed db/data.mdb:c", "added db/data.mdb:d", "moved new.tar:k.bin<old.tar"}));
}

TEST_F(Diff, NamedTreesAndDuplicatesAreComparedValueByValue) {
  for (const auto& [root, values] : {std::pair{before, Strings{"1", "2", "3"}}, {after, {"2", "7"}}}) {
    fs::create_directories(root);
    Environment(root).commit([&values = values](Transaction& txn) {
      for (const std::string& value : values) txn.put(txn.tree("tags", MDB_DUPSORT), "k", value);
    });
  }
  EXPECT_EQ(changes(), (Strings{"removed data.mdb:tags/k", "changed data.mdb:tags/k"}));
}

TEST_F(Diff, AnArchiveThatWasPackedAgainHasChangedAsAFile) {
  write_files(before, {{"0.tar", tar_of({{"x.bin", "x"}, {"y.bin", "y"}})}});
  write_files(after, {{"0.tar", tar_of({{"y.bin", "y"}, {"x.bin", "x"}})}});
  EXPECT_EQ(changes(), Strings{"changed 0.tar"});
}

TEST_F(Diff, TheNameOfASingleFileAndTheLayoutOfADatabaseAreNoChange) {
  before = write_database(dir / "a.lmdb", numbered_records(90, 10), 7, MDB_NOSUBDIR);
  after = write_database(dir / "b.lmdb", numbered_records(90, 10), 50, MDB_NOSUBDIR);
  EXPECT_EQ(changes(), kNone);
  EXPECT_EQ(command({"diff", before.native() + ".dsverify", after}).exit_code, 0);
}

TEST_F(Diff, TheSummarySharesRowsAmongManyFolders) {
  write_files(before, {{"notes", "n"}});
  for (size_t i = 0; i < 30; ++i) write_files(after, {{"train/" + key(i) + "/x", key(i)}});
  changes();
  const CommandResult result = command({"diff", before, after});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out, testing::ContainsRegex("30 +- +- +-  train\nDIFFERENT .*: 30 added, 1 removed\n"));
}

TEST_F(Diff, ADamagedOrAbsentManifestIsNoVerdict) {
  make_manifest(write_database(before, numbered_records(90, 10)));
  fs::copy(before, after);
  flip(after / "dsverify.manifest", 100);
  EXPECT_EQ(command({"diff", before, after}).exit_code, 3);
  fs::remove(after / "dsverify.manifest");
  EXPECT_EQ(command({"diff", after, before}).exit_code, 3);
  EXPECT_EQ(command({"diff", before}).exit_code, 2);
}

}  // namespace
}  // namespace dsverify::test
