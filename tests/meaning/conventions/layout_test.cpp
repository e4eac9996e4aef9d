// Databases held to their own indexes, with no manifest.
#include <fmt/format.h>

#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

Records with_keys(Records records, const Strings& keys) {
  for (const std::string& key : keys) records[key] = "value";
  return records;
}

Records without(Records records, const std::string& key) {
  EXPECT_EQ(records.erase(key), 1U);
  return records;
}

class Layouts : public testing::Test {
 protected:
  fs::path write(const Records& records) { return write_database(dir / key(count_++), records); }
  Outcome check_records(const Records& records) { return check_bare(write(records)); }

  TempDir dir;

 private:
  size_t count_ = 0;
};

TEST_F(Layouts, EachNamesTheKeyThatItsIndexPromises) {
  const Strings three = {"0", "1", "2"};
  std::vector<std::pair<Records, std::string>> cases = {
      {recognition_records(12), "image-000000012"},
      {with_keys({{"num-samples", "2\n"}}, {"label-000000001", "label-000000002"}), "label-000000001"},
      {with_keys({{"num-samples", "2"}},
                 {"image_hr-000000001", "image_hr-000000002", "image_lr-000000001", "image_lr-000000002"}),
       "image_lr-000000002"},
      {with_keys({{"length", "2"}}, {"8-00000", "8-00001", "128-00000", "128-00001"}), "128-00001"},
      {with_keys({{"num_examples", "3"}, {"serialization_format", "json"}}, three), "2"},
      {with_keys({{"__len__", "I3\n."}}, {key(0), key(1), key(2)}), key(1)},
      {with_keys({{"__keys__", R"(["a/b", "caf\u00e9"])"}}, {"a/b", "caf\xc3\xa9"}), "caf\xc3\xa9"}};
  for (const std::string codec : {"pickle2", "pickle3", "pickle4", "pickle5", "msgpack"}) {
    for (const char* index : {"__keys__", "keys"})
      cases.emplace_back(with_keys({{index, fixture("keys." + codec)}}, three), "1");
    for (const char* index : {"__len__", "length"})
      cases.emplace_back(with_keys({{index, fixture("count." + codec)}}, three), "2");
  }
  for (const auto& [records, victim] : cases) {
    EXPECT_EQ(check_records(records).findings, Strings{}) << victim;
    const fs::path db = write(without(records, victim));
    EXPECT_EQ(check_bare(db).findings, Strings{"error record-missing"}) << victim;
    EXPECT_EQ(try_manifest(db).bad, each("record-missing", {victim}));
    EXPECT_FALSE(fs::exists(db / "dsverify.manifest"));
  }
}

TEST_F(Layouts, AnAbsentCountIsAnUnfinishedBuild) {
  const Outcome outcome = check_records(without(recognition_records(5), "num-samples"));
  EXPECT_EQ(outcome.bad, Strings{"record-missing num-samples"});
  EXPECT_THAT(outcome.text, HasSubstr("did not finish"));
}

TEST_F(Layouts, NumberedFromZeroAndReadFromOne) {
  const Outcome outcome = check_records(recognition_records(5, 0));
  EXPECT_EQ(outcome.findings, Strings{"error record-missing"});
  EXPECT_EQ(outcome.bad, each("record-missing", {"image-000000005", "label-000000005"}));
  EXPECT_THAT(outcome.text, HasSubstr("numbered from 0, and loaders read them from 1"));
}

TEST_F(Layouts, AnIndexAloneOrDamagedFails) {
  EXPECT_EQ(check_records({{"num-samples", "1"}}).bad, Strings{"record-missing image-000000001"});
  EXPECT_EQ(check_records({{"num-samples", "0"}}).findings, Strings{"error empty-dataset"});
  for (const std::string& list :
       Strings{fixture("keys.pickle4"), fixture("keys.msgpack"), R"(["0", "1", "2"])"})
    EXPECT_EQ(check_records(with_keys({{"__keys__", first_half(list)}}, {"0"})).bad,
              Strings{"record-corrupt __keys__"});
  EXPECT_EQ(
      check_records(with_keys({{"__keys__", fixture("keys.msgpack")}, {"__len__", "4"}}, {"0", "1", "2"}))
          .bad,
      Strings{"record-missing 3"});
}

TEST_F(Layouts, AHugeCountIsCountedAndNotEnumerated) {
  Records records = recognition_records(1);
  records["num-samples"] = "1000000000000";
  EXPECT_EQ(dsverify::check(write(records), with(&CheckOptions::no_manifest, true)).findings.at(0).count,
            1'999'999'999'998U);
}

TEST_F(Layouts, LeftoversAndGapsAreWarnings) {
  Records records = recognition_records(5);
  records["num-samples"] = "4";
  EXPECT_EQ(check_records(records).findings, Strings{"warning record-extra"});
  const Outcome gap = check_records(with_keys({}, {"00000000_a.jpg", "00000001_b.jpg", "00000003_d.jpg"}));
  EXPECT_EQ(gap.findings, Strings{"warning key-gap"});
  EXPECT_THAT(gap.text, HasSubstr("00000002_*"));
}

TEST_F(Layouts, WeakEvidenceSaysNothing) {
  for (const Records& records :
       {with_keys({{"length", "180"}}, {"0", "1", "2"}),
        with_keys({{"length", "3"}}, {"width", "height", "depth", "0", "1"}),
        with_keys({{"length", "3"}}, {"1", "2", "3"}),
        with_keys({{"keys", R"(["C major", "A minor", "0"])"}}, {"0", "1"}),
        with_keys({{"__keys__", "\x04\x01 as pyarrow wrote it"}}, {"0", "1"}),
        with_keys({{"num-samples", "2"}}, {"img_1", "img_2"}), with_keys({}, {"17", "40400", "9000001"})}) {
    const Outcome outcome = check_records(records);
    EXPECT_EQ(outcome.findings, Strings{}) << outcome.text;
  }
}

TEST_F(Layouts, MetaInfoIsReadAsPeopleSaveIt) {
  const fs::path db = write({{"a/b c.1", fixture("still.png")}});
  for (const std::string end : {"\n", "\r\n", " \r\n\r\n"}) {
    write_file(db / "meta_info.txt", fmt::format("\xEF\xBB\xBF"
                                                 "a\\b c.1.png (16, 24, 3) 1{0}gone.png (1,1,3) 1{0}",
                                                 end));
    EXPECT_EQ(check_bare(db).bad, Strings{"record-missing gone"});
  }
  write_file(db / "meta_info.txt", "a/b c.1.png (99,24,3) 1");
  EXPECT_EQ(check_bare(db, with(&Options::decode, true)).findings, Strings{"warning shape-differs"});
  write_file(db / "meta_info.txt", "a/b c.1.png (16,24,3) 1\nno key");
  EXPECT_THAT(check_bare(db).text, HasSubstr("meta_info.txt: line 2 was skipped"));
}

TEST_F(Layouts, AnIgnoredLackIsNotHeldAgainstTheCopy) {
  const fs::path db = write(without(recognition_records(5), "image-000000002"));
  make_manifest(db, with<ManifestOptions>(&Options::ignore, {"record-missing"}));
  EXPECT_EQ(check(db, with(&CheckOptions::records, true)).findings, Strings{"note record-missing"});
}

}  // namespace
}  // namespace dsverify::test
