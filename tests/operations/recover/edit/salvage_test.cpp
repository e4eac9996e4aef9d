#include <algorithm>
#include <random>

#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

class Salvage : public testing::Test {
 protected:
  // Returns the exit code, and leaves in `saved` a line of digest and name for each record.
  int salvage(bool with_manifest) {
    fs::remove_all(out);
    const std::string before = read_file(file);
    Strings words{"salvage", db, "-o", out};
    if (!with_manifest) words.emplace_back("--no-manifest");
    const CommandResult result = command(words);
    text = result.out + result.err;
    EXPECT_TRUE(read_file(file) == before);
    saved.clear();
    if (!fs::exists(out)) return result.exit_code;
    EXPECT_TRUE(!with_manifest || check(out).report.coverage.manifest) << text;
    make_manifest(
        out, with<ManifestOptions>(&Options::ignore, {"record-missing"}, &ManifestOptions::overwrite, true));
    saved = listing(out);
    return result.exit_code;
  }
  static std::set<std::string> listing(const fs::path& dataset) {
    std::set<std::string> lines;
    list(dataset, [&](const ListedItem& item) {
      lines.insert(std::string(item.sha256) + " " + std::string(item.database) + "/" +
                   std::string(item.key.value_or("")));
    });
    return lines;
  }
  void seal() {
    make_manifest(db);
    truth = listing(db);
  }
  bool all_true() const { return std::includes(truth.begin(), truth.end(), saved.begin(), saved.end()); }
  void zero_page(uint64_t offset) const { overwrite(file, offset, std::string(4096, '\0')); }

  TempDir dir;
  fs::path db = dir / "db";
  fs::path file = db / "data.mdb";
  fs::path out = dir / "new";
  std::set<std::string> truth;
  std::set<std::string> saved;
  std::string text;
};

TEST_F(Salvage, ALostRootLosesNothingAndBringsNothingBack) {
  write_database(db, numbered_records(2000, 300));
  Environment(db).commit([](Transaction& txn) {
    for (size_t i = 0; i < 2000; i += 7) txn.put(key(i), noise("newer", 5000));
    for (size_t i = 1; i < 2000; i += 7) txn.erase(txn.tree(), key(i));
  });
  seal();
  zero_page(Anatomy(file).root());
  for (const bool with_manifest : {true, false}) {
    EXPECT_EQ(salvage(with_manifest), 0) << text;
    EXPECT_TRUE(saved == truth);
    EXPECT_EQ(text.find("unproven") == std::string::npos, with_manifest);
  }
}

TEST_F(Salvage, ACutGivesBackWhatSurvives) {
  for (const size_t value_size : {100U, 9000U}) {
    for (const bool compacted : {false, true}) {
      fs::remove_all(db);
      fs::remove_all(dir / "built");
      Strings keys;
      for (size_t i = 0; i < 3000; ++i) keys.push_back(key(i));
      std::shuffle(keys.begin(), keys.end(), std::mt19937(1));
      {
        Environment env(compacted ? dir / "built" : db);
        for (size_t first = 0; first < keys.size(); first += 500) {
          env.commit([&](Transaction& txn) {
            for (size_t i = first; i < first + 500; ++i) txn.put(keys[i], noise(keys[i], value_size));
          });
        }
        if (compacted) env.compact_into(db);
      }
      seal();
      const Anatomy at(file);
      const uint64_t cut = at.size() * 3 / 4;
      const auto survivors = std::count_if(keys.begin(), keys.end(), [&](const std::string& name) {
        return at.leaf_of(name) + 4096 <= cut &&
               (value_size == 100 || at.run_of(name) + 16 + value_size <= cut);
      });
      fs::resize_file(file, cut);
      for (const bool with_manifest : {true, false}) {
        EXPECT_EQ(salvage(with_manifest), 1);
        EXPECT_GE(saved.size(), survivors) << text;
        EXPECT_TRUE(all_true());
      }
    }
  }
}

TEST_F(Salvage, AManifestRulesOutCorruptValuesAndFindsThoseWithoutALeaf) {
  write_database(db, numbered_records(100, 9000), 100);
  seal();
  const Anatomy at(file);
  flip(file, at.run_of(key(7)) + 500);
  for (const uint64_t page : {at.root(), uint64_t{0}, uint64_t{4096}}) zero_page(page);
  EXPECT_EQ(salvage(true), 1);
  EXPECT_EQ(saved.size(), 99U);
  EXPECT_TRUE(all_true());
  EXPECT_THAT(text, HasSubstr("1 record is lost\n       00000007"));
  EXPECT_EQ(salvage(false), 1);
  EXPECT_THAT(text, HasSubstr("nothing was written"));
}

TEST_F(Salvage, KeepsNamedTreesDuplicatesAndTheirFlags) {
  Environment(db).commit([](Transaction& txn) {
    for (size_t i = 0; i < 900; ++i) {
      txn.put(txn.tree("tree-plain"), key(i), noise(key(i), 50));
      txn.put(txn.tree("tree-dup", MDB_DUPSORT), key(i < 20 ? i % 5 : 9), noise(key(i), 30));
      txn.put(txn.tree("tree-fixed", MDB_DUPSORT | MDB_DUPFIXED), "k", noise(key(i), 12));
    }
    txn.tree("tree-empty", MDB_INTEGERKEY);
  });
  seal();
  const auto original = read_with_liblmdb(db);
  EXPECT_EQ(salvage(false), 0);
  EXPECT_EQ(read_with_liblmdb(out), original);
  zero_page(Anatomy(file).root());
  EXPECT_EQ(salvage(true), 0) << text;
  EXPECT_EQ(read_with_liblmdb(out), original);
}

TEST_F(Salvage, MendsTheIndexUnlessToldToKeepTheKeys) {
  file = db = write_database(dir / "ocr.lmdb", recognition_records(20), 50, MDB_NOSUBDIR);
  seal();
  flip(file, Anatomy(file).data_of(Anatomy(file).node_of("label-000000003")));
  EXPECT_EQ(salvage(true), 1);
  EXPECT_THAT(text, HasSubstr("num-samples was written again"));
  EXPECT_TRUE(fs::is_regular_file(out));
  EXPECT_EQ(saved.size(), 1 + 2 * 19U);
  EXPECT_EQ(check_bare(out, with(&Options::decode, true)).findings, kNone);
  EXPECT_THAT(command({"salvage", db, "-o", dir / "kept", "--keep-keys"}).out,
              HasSubstr("num-samples no longer holds"));
  EXPECT_EQ(check_bare(dir / "kept").bad, Strings{"record-missing label-000000003"});
}

TEST_F(Salvage, KeepsTheKeysIfLabelsMayLieElsewhere) {
  Records records = recognition_records(20);
  write_database(db, records);
  seal();
  flip(file, Anatomy(file).data_of(Anatomy(file).node_of("label-000000003")));
  records.erase("label-000000003");
  for (const fs::path& labels : {db / "y.npy", dir / "y.pkl", dir / "db_labels/data.mdb"}) {
    write_file(labels, "one for each");
    fs::remove_all(out);
    const CommandResult result = command({"salvage", db, "-o", out});
    EXPECT_THAT(result.out,
                AllOf(HasSubstr("keep their keys"), HasSubstr("SALVAGED"), Not(HasSubstr("DAMAGED"))));
    EXPECT_TRUE(read_database(out) == records) << labels;
    fs::remove(labels);
  }
  fs::remove_all(out);
  command({"salvage", db, "-o", out, "--ignore", "clean-unsure"});
  EXPECT_EQ(read_database(out)["num-samples"], "19");
}

TEST_F(Salvage, SoItDoesWhereTheWriterHadLeftTheGap) {
  Records records = recognition_records(20);
  records.erase("image-000000003");
  write_database(db, records);
  write_file(dir / "meta/y.npy", "one for each");
  EXPECT_THAT(command({"salvage", db, "-o", out}).out, HasSubstr("keep their keys"));
  EXPECT_TRUE(read_database(out) == records);
}

TEST_F(Salvage, ALostMetaIsNoPassWithoutAManifest) {
  write_database(db, numbered_records(150, 9000));
  zero_page(Anatomy(file).meta());
  EXPECT_EQ(salvage(false), 3);
}

TEST_F(Salvage, ReplacesNothing) {
  write_database(db, numbered_records(3, 10));
  write_file(out / "precious", "x");
  for (const fs::path& output : {out, db, db / "inside"})
    EXPECT_EQ(command({"salvage", db, "-o", output}).exit_code, 2);
}

TEST(Salvaged, OrRebuiltAsOneFileIsTheSameData) {
  const TempDir dir;
  const Records records = numbered_records(100, 3000);
  make_manifest(write_database(dir / "db", records, 100));
  write_database(dir / "flat", records, 100, MDB_NOSUBDIR);
  const Report report = salvage(dir / "db", with<SalvageOptions>(&SalvageOptions::output, dir / "new",
                                                                 &Options::ignore, Strings{"key-gap"}));
  EXPECT_EQ(report.coverage.ignored, Strings{"key-gap"});
  for (const char* copy : {"new", "flat"})
    EXPECT_EQ(check(dir / copy, with(&CheckOptions::manifest, dir / "db/dsverify.manifest")).findings,
              Strings{"warning bytes-differ"});
}

TEST(Salvaged, AFailedWriteIsNamedAndLeavesNothing) {
  const TempDir dir;
  make_manifest(write_database(dir / "db", numbered_records(100, 30'000)));
  write_file(dir / "out/.dsverify-partial-1", "of one that was killed");
  const CommandResult result =
      shell(R"(ulimit -f 999; "$dsverify" salvage "$1/db" -o "$1/out/new")", {dir.path()});
  EXPECT_THAT(result.out, HasSubstr("out/new could not be written: File too large"));
  EXPECT_TRUE(fs::is_empty(dir / "out"));
}

}  // namespace
}  // namespace dsverify::test
