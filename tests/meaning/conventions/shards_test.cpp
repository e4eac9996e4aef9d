// Many shards: their indexes, their numbers, and how they are divided.
#include <fmt/format.h>

#include "core/hash/digest.hpp"
#include "support/archives.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

class Shards : public testing::Test {
 protected:
  // Each has two samples.
  void write_shards(const Strings& names) const {
    for (const std::string& name : names) write_file(root / name, shard);
  }
  Outcome with_index(const std::string& name, const std::string& text) const {
    write_file(root / name, text);
    return check_bare(root);
  }
  Strings numbered(size_t count) const {
    Strings names;
    for (size_t i = 0; i < count; ++i) names.push_back(fmt::format("{:05}.tar", i));
    write_shards(names);
    return names;
  }

  TempDir dir;
  fs::path root = dir / "data";
  std::string shard = tar_of(labelled_images(2));
};

TEST_F(Shards, Img2datasetCountsItsSuccesses) {
  write_shards({"00000.tar"});
  EXPECT_EQ(with_index("00000_stats.json", R"({"count": 9, "successes": 2, "status_dict": {"\ud83d": NaN}})")
                .findings,
            kNone);
  EXPECT_EQ(with_index("00000_stats.json", R"({"count": 9, "successes": 3})").bad,
            Strings{"record-missing 00000.tar"});
  EXPECT_EQ(with_index("00000_stats.json", R"({"successes": 1})").findings, Strings{"warning record-extra"});
  EXPECT_EQ(with_index("00001_stats.json", R"({"successes": 2})").bad, Strings{"file-missing 00001.tar"});
  fs::remove(root / "00000.tar");
  EXPECT_EQ(check_bare(root).findings, kNone);
}

TEST_F(Shards, OpenClipGivesSizesOrATotal) {
  numbered(2);
  EXPECT_EQ(with_index("__len__", "4\n").findings, kNone);
  EXPECT_EQ(with_index("__len__", "5").bad, Strings{"record-missing __len__"});
  EXPECT_EQ(with_index("sizes.json", "\xEF\xBB\xBF{\"00000.tar\": \"2\",\r\n\"00001.tar\": 2.0}").findings,
            kNone);
  EXPECT_EQ(with_index("sizes.json", R"({"00000.tar": 3, "00002.tar": 2})").bad,
            (Strings{"record-missing 00000.tar", "file-missing 00002.tar"}));
  EXPECT_EQ(check_bare(root, with(&CheckOptions::quick, true)).bad, Strings{"file-missing 00002.tar"});
  EXPECT_EQ(with_index("sizes.json", R"({"00000.tar": )").findings, Strings{"warning skipped"});
}

TEST_F(Shards, TimmListsSplits) {
  write_shards({"t-0.tar", "t-1.tar"});
  const auto info = [&](const std::string& splits) {
    return with_index("_info.json", R"({"splits": {)" + splits + "}}");
  };
  const std::string train = R"("train": {"filenames": ["t-0.tar", "t-1.tar"], )";
  EXPECT_EQ(info(train + R"("shard_lengths": [2, 2], "num_samples": 4})").findings, kNone);
  EXPECT_EQ(info(train + R"("shard_lengths": [2, 3]})").bad, Strings{"record-missing t-1.tar"});
  EXPECT_EQ(info(train + R"("num_samples": 5})").bad, Strings{"record-missing _info.json"});
  EXPECT_EQ(info(R"("train": {"filenames": ["t-0.tar", "t-2.tar"]})").bad, Strings{"file-missing t-2.tar"});
  EXPECT_EQ(info(R"("validation": {"filenames": ["v-0.tar", "v-1.tar"]})").findings,
            Strings{"warning shard-missing"});
}

TEST_F(Shards, WidsGivesSizesAndChecksums) {
  write_shards({"a.tar"});
  hash::WholeDigest md5(hash::WholeDigest::Kind::kMd5, shard.size());
  md5.update(shard);
  const auto index = [&](const std::string& fields) {
    return with_index("any.json",
                      R"({"wids_version": 1, "shardlist": [{"url": "gs://bucket/a.tar", )" + fields + "}]}");
  };
  EXPECT_EQ(index(R"("filesize": 1)").bad, Strings{"file-corrupt a.tar"});
  EXPECT_EQ(index(R"("nsamples": 2}, {"url": "b.tar")").bad, Strings{"file-missing b.tar"});
  EXPECT_EQ(index(fmt::format(R"("nsamples": 2, "filesize": {}, "md5sum": "{}")", shard.size(),
                              to_hex(view(md5.finish()).substr(0, sizeof(hash::Md5)))))
                .findings,
            kNone);
  flip(root / "a.tar", 2000);
  EXPECT_EQ(check_bare(root).bad, Strings{"file-corrupt a.tar"});
  fs::resize_file(root / "a.tar", 1000);
  EXPECT_EQ(check_bare(root).findings, Strings{"error truncated"});
}

TEST_F(Shards, WhatAnIndexListsIsDueInAnyFormat) {
  write_file(root / "pets-train.array_record-00000-of-00002", "records");
  const auto tfds = [&](const std::string& format) {
    return with_index("dataset_info.json",
                      R"({"name": "pets", "fileFormat": ")" + format +
                          R"(", "splits": [{"name": "train", "shardLengths": ["2", "2"]}]})");
  };
  EXPECT_THAT(tfds("array_record").text,
              HasSubstr("pets-train.array_record-00001-of-00002 is missing, and dataset_info.json lists it"));
  fs::remove_all(root);
  EXPECT_EQ(tfds("parquet").findings, Strings{"warning shard-missing"});
  write_file(root / "pets-train.parquet-00000-of-00002", "<html>");
  EXPECT_EQ(tfds("parquet").bad, (Strings{"wrong-format pets-train.parquet-00000-of-00002",
                                          "file-missing pets-train.parquet-00001-of-00002"}));
  fs::remove_all(root);
  EXPECT_EQ(with_index("index.json", R"({"shards": [{"raw_data": {"basename": "shard.00000.csv"}}]})").bad,
            Strings{"file-missing shard.00000.csv"});
}

TEST_F(Shards, UnrelatedJsonIsLeftAlone) {
  numbered(1);
  write_files(root, {{"sizes.json", R"({"cat.jpg": 3, "dog.jpg": [4, 5]})"},
                     {"info.json", R"({"splits": [1]})"},
                     {"x_stats.json", "[]"},
                     {"other.json", "{"}});
  EXPECT_EQ(check_bare(root).findings, kNone);
}

TEST_F(Shards, AListedIndexCountsOnlyUnderDecode) {
  numbered(1);
  write_file(root / "sizes.json", R"({"00000.tar": 2, "00001.tar": 2})");
  EXPECT_EQ(try_manifest(root).findings, Strings{"error file-missing"});
  make_manifest(root, with<ManifestOptions>(&Options::ignore, Strings{"file-missing"}));
  EXPECT_EQ(check(root).findings, kNone);
  EXPECT_EQ(check(root, with(&Options::decode, true)).findings, Strings{"note file-missing"});
}

TEST_F(Shards, GapsInAFamilyAreAWarning) {
  const std::vector<std::pair<Strings, std::string>> gapped = {
      {{"cc3m-0000.tar", "cc3m-0001.tar", "cc3m-0003.tar"}, "cc3m-0002.tar"},
      {{"s8.tar", "s9.tar", "s11.tar"}, "s10.tar"},
      {{"t-00000-of-00002.tar.bak"}, "t-00001-of-00002.tar.bak"}};
  for (const auto& [names, absent] : gapped) {
    fs::remove_all(root);
    write_shards(names);
    const Outcome outcome = make_manifest(root);
    ASSERT_EQ(outcome.findings, Strings{"warning shard-missing"}) << absent;
    EXPECT_EQ(outcome.report.findings[0].path, absent);
    EXPECT_EQ(check(root).findings, kNone);
  }
}

TEST_F(Shards, ACountInTheirNamesIsAPromise) {
  const std::vector<std::pair<Strings, std::string>> gapped = {
      {{"d/t-00000-of-00002.tar"}, "d/t-00001-of-00002.tar"},
      {{"t-00000-of-00003-0a1b2c3d4e.tar", "t-00002-of-00003-ffff2c3d4e.tar"}, "t-00001-of-00003-*.tar"},
      {{"t-0-of-999999999999999999.tar"}, "t-1-of-999999999999999999.tar"}};
  for (const auto& [names, absent] : gapped) {
    fs::remove_all(root);
    write_shards(names);
    EXPECT_EQ(try_manifest(root).findings, Strings{"error file-missing"}) << absent;
    EXPECT_EQ(check_bare(root).report.findings.at(0).path, absent);
  }
}

TEST_F(Shards, EachCountedShardThatIsAbsentIsListedInAnyFormat) {
  write_files(root, {{"t.array_record-00001-of-00003", "records"}, {"page-1-of-3", "text"}});
  EXPECT_EQ(check_bare(root).bad,
            each("file-missing", {"t.array_record-00000-of-00003", "t.array_record-00002-of-00003"}));
}

TEST_F(Shards, AManifestRemembersThatADownloadIsPartial) {
  write_shards({"t-00000-of-00002.tar"});
  make_manifest(root, with<ManifestOptions>(&Options::ignore, Strings{"file-missing"}));
  EXPECT_EQ(check(root).findings, kNone);
  EXPECT_EQ(check(root, with(&Options::decode, true)).findings, Strings{"note file-missing"});
}

TEST_F(Shards, IdsAndWholeFamiliesHaveNoGaps) {
  write_shards({"n01440764.tar", "n01443537.tar", "a-1-of-2.tar", "a-2-of-2.tar", "b-7.tar", "b-8.tar",
                "x/c-0.tar", "y/c-2.tar", "i-0.tar", "i-2.tar"});
  EXPECT_EQ(with_index("sizes.json", R"({"i-0.tar": 2, "i-2.tar": 2})").findings, kNone);
  write_shards({"b-10.tar"});
  EXPECT_EQ(check_bare(root, with(&CheckOptions::only, Strings{"b-7.tar", "b-10.tar"})).findings, kNone);
  EXPECT_EQ(check_bare(root / "a-1-of-2.tar").findings, kNone);
}

TEST_F(Shards, OneAmongTarArchivesHasToBeOne) {
  const std::string unknown = "x" + noise("", 2 * kMiB);
  const std::string pickle = "\x80\x02" + noise("", 2000);
  write_files(root, {{"00001.tar", unknown}, {"epoch_1.tar", pickle}, {"epoch_2.tar", pickle}});
  EXPECT_EQ(check_bare(root).findings, Strings{"warning wrong-format"});
  write_shards({"00000.tar", "00002.tar"});
  for (const std::string& content : {unknown, pickle, "PK\x03\x04" + noise("", 2000)}) {
    EXPECT_EQ(with_index("00001.tar", content).findings, Strings{"error wrong-format"});
    EXPECT_EQ(try_manifest(root).bad, Strings{"wrong-format 00001.tar"});
  }
  EXPECT_EQ(with_index("00001.tar", "BZh91AY&SY" + noise("", 2000)).findings, Strings{"error structure"});
}

TEST_F(Shards, AnExtraOneIsAnErrorIfAGlobWouldTakeIt) {
  write_shards({"d/train-000.tar", "d/val-0-of-1-0a1b2c3d4e.tar"});
  make_manifest(root);
  for (const std::string name : {"d/train-1000.tar", "d/val-0-of-2-ffffeeee11.tar", "d/val-1-of-2.tar"}) {
    write_shards({name});
    EXPECT_EQ(check(root).bad, Strings{"file-extra " + name});
    fs::remove(root / name);
  }
  write_shards({"train-001.tar", "d/backup.tar", "d/train-000.tar.bak"});
  EXPECT_EQ(check(root).findings, Strings(3, "warning file-extra"));
}

TEST_F(Shards, ASampleOfManyTakesWholeOnes) {
  numbered(40);
  const CheckOptions options = with(&CheckOptions::sample, 25.0, &Options::decode, true);
  EXPECT_EQ(check_bare(root, options).report.coverage.decoded, 20U);
  make_manifest(root);
  EXPECT_EQ(check(root, options).report.coverage.decoded, 20U);
}

TEST_F(Shards, ThreadsChangeNeitherTheManifestNorTheFirstError) {
  const Strings names = numbered(40);
  make_manifest(root, with<ManifestOptions>(&ManifestOptions::output, dir / "one", &Options::threads, 1U));
  make_manifest(root, with<ManifestOptions>(&Options::threads, 8U));
  EXPECT_EQ(read_file(root / "dsverify.manifest"), read_file(dir / "one"));
  for (size_t i = 17; i < names.size(); ++i) flip(root / names[i], 2000);
  const Outcome outcome = check(root, with(&CheckOptions::fail_fast, true, &Options::threads, 8U));
  EXPECT_EQ(outcome.bad, Strings{"file-corrupt 00017.tar"});
  EXPECT_EQ(outcome.report.coverage.limited_by, Strings{"fail-fast"});
}

TEST_F(Shards, ASampleFindsACutInAShardThatItDidNotChoose) {
  numbered(10);
  fs::resize_file(root / "00004.tar", 2000);
  for (uint64_t seed = 1; seed <= 4; ++seed)
    EXPECT_EQ(check_bare(root, with(&CheckOptions::sample, 10, &CheckOptions::seed, seed)).findings,
              Strings{"error truncated"});
}

TEST_F(Shards, QuickComparesTheSizesThatAnIndexGives) {
  write_shards({"a.tar"});
  write_file(root / "set.json", R"({"shardlist": [{"url": "a.tar", "filesize": 5}]})");
  EXPECT_EQ(check_bare(root, with(&CheckOptions::quick, true)).bad, Strings{"file-corrupt a.tar"});
}

TEST_F(Shards, AnExcludedShardIsNotDue) {
  numbered(2);
  write_file(root / "sizes.json", R"({"00000.tar": 2, "00001.tar": 2, "00002.tar": 2})");
  EXPECT_EQ(
      try_manifest(root, with<ManifestOptions>(&ManifestOptions::exclude, Strings{"00002.tar"})).findings,
      kNone);
}

TEST_F(Shards, IdsAreNotNumbersThoughAWideGapIsAGap) {
  write_shards({"n01440764.tar", "n01440766.tar"});
  EXPECT_EQ(check_bare(root).findings, kNone);
  write_shards({"0.tar", "1.tar", "2.tar", "3.tar", "20.tar", "21.tar"});
  EXPECT_EQ(check_bare(root).findings, Strings{"warning shard-missing"});
}

}  // namespace
}  // namespace dsverify::test
