// What the records of tables, TFRecords, RecordIO and MDS mean, and the files that describe them.
#include <gtest/gtest.h>

#include "support/changes.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"
#include "support/writers.hpp"

namespace dsverify::test {
namespace {

class Rows : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_writers()) GTEST_SKIP() << "tools/install-writers.sh has not been run";
  }

  static Records images(size_t count = 6) {
    Records records;
    for (size_t i = 0; i < count; ++i) records[key(i) + ".jpg"] = jpeg(i, {3, 8, 16});
    return records;
  }

  fs::path write(const std::string& format, const Records& records, const std::string& options = "") const {
    fs::remove_all(root);
    fs::path file = root / (format == "mds"        ? "shard.00000.mds"
                            : format == "recordio" ? "a.rec"
                                                   : "a." + format);
    write_as(format, file, records, options);
    return file;
  }

  Outcome decode() const { return check_bare(root, with(&Options::decode, true)); }

  TempDir dir;
  fs::path root = dir / "data";
};

struct RowLayout {
  std::string format;
  std::string options;
  uint64_t images_in_row = 1;
};

TEST_F(Rows, ImagesAndLabelsAreFoundInEveryLayout) {
  for (const auto& [format, options, images_in_row] : std::vector<RowLayout>{
           {"parquet", R"("other_types": true)"},
           {"parquet",
            R"("shape": "lists", "data_page_size": 1, "write_batch_size": 2, "use_dictionary": true)", 2},
           {"parquet", R"("shape": "large", "data_page_version": "2.0", "compression": "brotli")"},
           {"arrow", R"("other_types": true)"},
           {"arrow", R"("shape": "lists", "compression": "zstd")", 2},
           {"arrow", R"("shape": "large", "as_file": true)"},
           {"arrow", R"("shape": "views")"},
           {"tfrecord", R"("compression": "ZLIB")"},
           {"tfrecord", R"("payload": "sequence")", 2},
           {"recordio", R"("insightface": true)"},
           {"mds", R"("encoding": "png")"},
           {"mds", R"("encoding": "pil")"}}) {
    SCOPED_TRACE(testing::Message() << format << " " << options);
    write(format, images(), options);
    const Report report = inspect(root);
    EXPECT_EQ(report.findings.size(), 0U);
    EXPECT_EQ(report.coverage.not_decoded, 0U);
    const Profile profile = report.profile.value_or(Profile{});
    EXPECT_EQ(profile.shapes, (std::map<dsverify::Shape, uint64_t>{{{3, 8, 16}, 6 * images_in_row}}));
    EXPECT_THAT(profile.labels,
                testing::ElementsAre(testing::Pair("0", 2), testing::Pair("1", 2), testing::Pair("2", 2)));
    EXPECT_EQ(check_bare(root, with(&Options::classes, 2)).bad,
              each("label-range", format == "recordio" ? Strings{"3", "6"} : Strings{"2", "5"}));
  }
}

TEST_F(Rows, PlainBytesAreJudgedByTheirColumn) {
  for (const std::string format : {"parquet", "tfrecord", "recordio", "mds"}) {
    SCOPED_TRACE(format);
    const std::string options = format == "parquet" ? R"("shape": "binary")" : "";
    Records records = images(12);
    records[key(1) + ".jpg"] = "<html>Not found</html>";
    records[key(4) + ".jpg"] = noise("", 500);
    write(format, records, options);
    EXPECT_EQ(decode().bad, each("decode-failed", {"1", "4"}));

    for (auto& [name, value] : records) value = noise(name, 500);
    records[key(3) + ".jpg"].replace(0, 3, "\xFF\xD8\xFF");
    write(format, records, options);
    EXPECT_EQ(decode().findings, Strings{"unverified nothing-decoded"});
  }
}

TEST_F(Rows, ErrorPagesFailEvenIfThereIsNothingElseAndEmptyValuesDoNotIfMostAre) {
  write("parquet", {{"a", "<html>403</html>"}, {"b", "<html>403</html>"}}, R"("shape": "binary")");
  EXPECT_EQ(decode().bad, each("decode-failed", {"0", "1"}));
  write("parquet", {{"a", ""}, {"b", ""}, {"c", jpeg(1)}}, R"("shape": "binary")");
  EXPECT_EQ(decode().findings, kNone);
}

TEST_F(Rows, LabelsAreHeldToTheirDeclaredClassesOrNamedAsUnread) {
  write("parquet", images(3), R"("labels": [2, 3, -1])");
  EXPECT_EQ(decode().bad, Strings{"label-range 1"});
  write("parquet", images(3), R"("column_encoding": {"label": "BYTE_STREAM_SPLIT"})");
  EXPECT_EQ(decode().findings, kNone);
  EXPECT_THAT(check_bare(root, with(&Options::classes, 3)).findings,
              testing::Contains("warning not-decoded"));
}

TEST_F(Rows, AShardWithNoExtensionIsHeldToItsFamilysFormat) {
  write_as("tfrecord", root / "train-00000-of-00002", images());
  for (const std::string& content : Strings{std::string(5000, '\0'), "<html>Not found</html>"}) {
    write_file(root / "train-00001-of-00002", content);
    EXPECT_EQ(check_bare(root).bad, Strings{"wrong-format train-00001-of-00002"});
  }
}

TEST_F(Rows, WhatPyarrowReadsBesideTheRowsIsChecked) {
  near("ARROW:schema", 0, 40, [](uint64_t at) { return put(at, "!"); })(write("parquet", images()));
  EXPECT_EQ(check_bare(root).findings, Strings{"error structure"});
  // The first compressed buffer is a dictionary's.
  near("\x28\xB5\x2F\xFD", 0, 0,
       flip_at)(write("arrow", images(), R"("other_types": true, "compression": "zstd")"));
  EXPECT_EQ(check_bare(root).findings, Strings{"error structure"});
}

TEST_F(Rows, ASavedDatasetNeedsItsState) {
  write_as("arrow", root / "train/a.arrow", images());
  write_files(root, {{"dataset_dict.json", R"({"splits": ["train", "test"]})"},
                     {"train/state.json", R"({"_data_files": [{"filename": "a.arrow"}]})"}});
  EXPECT_EQ(check_bare(root).findings, Strings{"warning shard-missing"});
  fs::resize_file(root / "train/state.json", 20);
  EXPECT_EQ(check_bare(root).bad, Strings{"structure train/state.json"});
  fs::remove(root / "train/state.json");
  EXPECT_EQ(check_bare(root).bad, Strings{"file-missing train/state.json"});
}

TEST_F(Rows, AnImageInARareFormatIsNotDecoded) {
  write("parquet", {{"a", jpeg(1)}, {"b", std::string("\0\0\1\0", 4) + noise("", 99)}});
  EXPECT_EQ(decode().findings, Strings{"warning not-decoded"});
}

TEST_F(Rows, ADeclaredImageHasToLoad) {
  for (const std::string format : {"parquet", "arrow"}) {
    write(format, {{"a", noise("", 500)}}, R"("shape": "lists")");
    EXPECT_EQ(decode().bad, Strings{"decode-failed 0"}) << format;
  }
}

TEST_F(Rows, APageThatFailsItsChecksumNamesItsRows) {
  const fs::path file = write("parquet", images(), R"("write_page_checksum": true)");
  near(images().at(key(5) + ".jpg"), 0, 700, flip_at)(file);
  EXPECT_EQ(check_bare(root).bad, each("record-corrupt", {"4", "5"}));
}

TEST_F(Rows, TinyRowsAreCountedAndNotListed) {
  const fs::path file = root / "a.parquet";
  write_as("tiny_rows", file, {}, R"("rows": 300000)");
  make_manifest(root);
  EXPECT_LT(fs::file_size(root / "dsverify.manifest"), 4 * kKiB);
  EXPECT_EQ(check(root).report.coverage.records, 300'000U);
  flip(file, 200);
  EXPECT_EQ(check(root).bad, Strings{"file-corrupt a.parquet"});
}

TEST_F(Rows, AStreamThatMayLackItsEndMarkerIsAWarning) {
  drop_last(8)(write("arrow", images(), R"("shape": "binary")"));
  EXPECT_EQ(check_bare(root).findings, Strings{"warning no-end-marker"});
}

TEST_F(Rows, QuickFindsACutFromHeadersAndFooters) {
  for (const std::string format : {"zip", "parquet", "arrow", "recordio", "mds"}) {
    drop_last(400)(write(format, images()));
    EXPECT_EQ(check_bare(root, with(&CheckOptions::quick, true)).findings, Strings{"error truncated"})
        << format;
  }
}

TEST_F(Rows, RecordIoIsHeldToItsIndexAndItsHeader) {
  write("recordio", images());
  const fs::path index = root / "a.idx";
  const std::string lines = read_file(index);
  const auto findings_with = [&](const std::string& text) {
    write_file(index, text);
    return check_bare(root).findings;
  };
  EXPECT_EQ(findings_with(lines.substr(0, lines.find("4\t"))), Strings{"error record-missing"});
  EXPECT_EQ(findings_with(""), Strings{"error record-missing"});
  EXPECT_EQ(findings_with(lines.substr(lines.find("1\t"))), Strings{"warning record-extra"});
  EXPECT_EQ(findings_with(lines.substr(0, lines.size() - 2)), Strings{"error structure"});
  EXPECT_EQ(findings_with("<html>\n" + lines), Strings{"error structure"});
  EXPECT_EQ(findings_with("6\t0\r\n" + lines), kNone);
  EXPECT_EQ(findings_with(lines + lines), kNone);
  for (const char* key : {"\n1\t", "\n01\t", "\ns\t"})
    EXPECT_EQ(findings_with(replaced(lines, "\n3\t", key)), Strings{"error structure"}) << key;
  EXPECT_EQ(findings_with(replaced(lines, "\t", ".jpg\t")), kNone);

  write("recordio", images(), R"("insightface": true, "promised": 9)");
  EXPECT_EQ(check_bare(root).findings, Strings{"error record-missing"});
}

TEST_F(Rows, OtherProgramsHaveFilesWithTheseEndings) {
  write_files(root,
              {{"scan.rec", noise("", 5000)}, {"disc.mds", noise("", 5000)}, {"a.tfrecord.idx", "0 120\n"}});
  EXPECT_EQ(check_bare(root).findings, kNone);
}

TEST_F(Rows, TfdsGivesEachShardsLength) {
  write_as("tfrecord", root / "pets-train.tfrecord-00000-of-00002", images());
  write_as("tfrecord", root / "pets-train.tfrecord-00001-of-00002", {});
  const auto outcome_with = [&](const std::string& splits) {
    write_file(root / "dataset_info.json", R"({"name": "pets", "splits": [)" + splits + "]}");
    return check_bare(root);
  };
  EXPECT_EQ(outcome_with(R"({"name": "train", "shardLengths": ["6", "0"]})").findings, kNone);
  EXPECT_EQ(outcome_with(R"({"name": "train", "shardLengths": ["7", "0"]})").bad,
            Strings{"record-missing pets-train.tfrecord-00000-of-00002"});
  EXPECT_EQ(outcome_with(R"({"name": "test", "shardLengths": ["1"]})").findings,
            Strings{"warning shard-missing"});
  fs::remove(root / "pets-train.tfrecord-00001-of-00002");
  EXPECT_EQ(outcome_with(R"({"name": "train", "shardLengths": ["6", "0"]})").bad,
            Strings{"file-missing pets-train.tfrecord-00001-of-00002"});
}

TEST_F(Rows, ASavedDatasetNeedsEveryFileOfItsState) {
  write_file(root / "state.json", R"({"_data_files": [{"filename": "data-00000-of-00001.arrow"}]})");
  EXPECT_EQ(check_bare(root).bad, Strings{"file-missing data-00000-of-00001.arrow"});
  write_as("arrow", root / "data-00000-of-00001.arrow", images());
  EXPECT_EQ(check_bare(root).bad, Strings{"file-missing dataset_info.json"});
  write_file(root / "dataset_info.json", "{}");
  fs::rename(root / "state.json", dir / "state.json");
  EXPECT_EQ(check_bare(root).bad, Strings{"file-missing state.json"});
  fs::rename(dir / "state.json", root / "state.json");
  make_manifest(root);
  write_as("arrow", root / "cache-0123456789abcdef.arrow", images());
  EXPECT_EQ(check(root).findings, kNone);
}

TEST_F(Rows, MosaicsIndexHasHashesByManyNames) {
  for (const std::string name :
       {"md5", "sha1", "sha512", "sha3_256", "blake2b", "blake2s", "xxh32", "xxh64", "xxh3_64", "xxh128"}) {
    const fs::path file = write("mds", images(), R"("keep_index": true, "hashes": [")" + name + "\"]");
    EXPECT_EQ(check_bare(root).findings, kNone) << name;
    flip(file, 2000);
    EXPECT_EQ(check_bare(root).bad, Strings{"file-corrupt shard.00000.mds"}) << name;
  }
}

TEST_F(Rows, MosaicsShardsNeedTheirIndex) {
  const fs::path first = write("mds", images(), R"("size_limit": 3000)");
  EXPECT_EQ(check_bare(root).bad, Strings{"file-missing index.json"});
  EXPECT_EQ(check_bare(first).findings, kNone);
}

TEST_F(Rows, AMosaicShardMayBeThereInEitherForm) {
  write("mds", images(),
        R"("keep_index": true, "size_limit": 3000, "compression": "gz", "hashes": ["sha1"])");
  ASSERT_EQ(shell(R"(gunzip "$1/shard.00000.mds.gz")", {root}).exit_code, 0);
  EXPECT_EQ(check_bare(root).findings, kNone);
  fs::remove(root / "shard.00001.mds.gz");
  EXPECT_EQ(check_bare(root).bad, Strings{"file-missing shard.00001.mds.gz"});

  write("mds", images(), R"("keep_index": true, "compression": "br", "hashes": ["sha1"])");
  EXPECT_EQ(check_bare(root).findings, Strings{"warning skipped"});
  flip(root / "shard.00000.mds.br", 500);
  EXPECT_EQ(check_bare(root).bad, Strings{"file-corrupt shard.00000.mds.br"});
}

TEST_F(Rows, ASampleReadsAPartOfOneLargeGroup) {
  Records records;
  for (size_t i = 0; i < 200; ++i) records[key(i)] = jpeg(i, {3, 8, 8}) + noise(key(i), 50'000);
  for (const auto& [format, options, unused] : std::vector<RowLayout>{
           {"parquet", R"("row_group_size": 200, "data_page_size": 1, "write_batch_size": 4)"},
           {"arrow", R"("rows_per_batch": 200)"}}) {
    const fs::path file = write(format, records, options);
    const Coverage coverage =
        check_bare(root, with(&CheckOptions::sample, 10.0, &CheckOptions::seed, 1, &Options::decode, true))
            .report.coverage;
    EXPECT_THAT(coverage.decoded, testing::AllOf(testing::Gt(0U), testing::Lt(30U))) << format;
    EXPECT_LT(coverage.bytes_read, fs::file_size(file) / 4) << format;
  }
}

}  // namespace
}  // namespace dsverify::test
