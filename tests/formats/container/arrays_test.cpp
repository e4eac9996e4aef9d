// Files that have no records: HDF5, NumPy and safetensors, and lone gzip and zstd.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "support/archives.hpp"
#include "support/changes.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"
#include "support/writers.hpp"

namespace dsverify::test {
namespace {

class Arrays : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_writers()) GTEST_SKIP() << "tools/install-writers.sh has not been run";
  }

  Strings quick() const { return check_bare(root, with(&CheckOptions::quick, true)).findings; }

  TempDir dir;
  fs::path root = dir / "data";
};

TEST_F(Arrays, ACutThatTheirReadersRefuseIsFoundQuickly) {
  for (const auto& [format, options] : std::vector<std::pair<std::string, std::string>>{
           {"hdf5", R"("libver": "earliest")"},
           {"hdf5", R"("libver": "v108")"},
           {"hdf5", R"("libver": "latest")"},
           {"hdf5", R"("userblock_size": 1024)"},
           {"hdf5", R"("userblock_size": 512, "libver": "latest")"},
           {"npy", R"("shape": [3, 40, 40])"},
           {"npy", R"("shape": [300], "dtype": "<U3", "version": 2)"},
           {"npy", R"("shape": [300], "dtype": "<M8[ns]", "order": "F", "version": 3)"},
           {"npy", R"("shape": [900], "dtype": "O")"},
           {"npy", R"("shape": [300], "dtype": [["it's", "<f4", [2, 3]], ["b", "S5"]])"},
           {"safetensors", ""}}) {
    SCOPED_TRACE(testing::Message() << format << " " << options);
    fs::remove_all(root);
    const fs::path file = root / ("a." + format);
    write_as(format, file, {}, options);
    ASSERT_TRUE(read_as(format, file));
    EXPECT_EQ(quick(), kNone);
    for (const uint64_t size : {fs::file_size(file) - 1, fs::file_size(file) * 3 / 4}) {
      fs::resize_file(file, size);
      EXPECT_FALSE(read_as(format, file));
      EXPECT_EQ(quick(), Strings{"error truncated"});
      EXPECT_FALSE(try_manifest(root).report.manifest_written);
    }
  }
}

TEST_F(Arrays, TheyAreKnownByTheirBytesAndPromisedByTheirNames) {
  for (const std::string format : {"hdf5", "npy", "safetensors"}) {
    fs::remove_all(root);
    write_as(format, root / "download", {}, format == "npy" ? R"("shape": [300])" : "");
    drop_last(1)(root / "download");
    write_file(root / ("a." + format), "version https://git-lfs.github.com/spec/v1\n");
    EXPECT_EQ(check_bare(root).bad, (Strings{"wrong-format a." + format, "truncated download"}));
  }
}

TEST_F(Arrays, TheirHeadersAreHeldToTheirRules) {
  const auto findings_after = [&](const std::string& format, const std::string& options,
                                  const Change& change) {
    const fs::path file = dir / ("a." + format);
    write_as(format, file, {}, options);
    change(file);
    Strings findings = check_bare(file).findings;
    EXPECT_EQ(findings.empty(), read_as(format, file).has_value()) << format;
    return findings;
  };
  const Strings broken = {"error structure"};
  const Change grow = rewrite([](const std::string& bytes) { return bytes + "more"; });
  EXPECT_EQ(findings_after("hdf5", R"("libver": "latest")", flip_at(37)), broken);
  EXPECT_EQ(findings_after("hdf5", R"("libver": "latest", "left_open": true)", drop_last(0)), broken);

  EXPECT_EQ(findings_after("hdf5", "", grow), kNone);
  // As libhdf5 1.6 left a file that it had closed.
  EXPECT_EQ(findings_after("hdf5", "", rewrite([](std::string bytes) {
                             return bytes.replace(20, 1, "\3") + std::string(6, '\0');
                           })),
            kNone);
  EXPECT_EQ(findings_after("hdf5", "",
                           rewrite([](const std::string& bytes) { return std::string(512, 'x') + bytes; })),
            kNone);
  EXPECT_EQ(findings_after("npy", R"("shape": [3])", near("shape", 0, 0, flip_at)), broken);
  EXPECT_EQ(findings_after("npy", R"("shape": [])", grow), kNone);
  EXPECT_EQ(findings_after("safetensors", "", grow), broken);
  EXPECT_EQ(findings_after("safetensors", "", near("[10,30]", 0, 2, flip_at)), broken);
}

TEST_F(Arrays, TheyAreSamplesWithShapes) {
  write_as("npy", root / "a.npy", {}, R"("shape": [3, 8, 9])");
  write_as("npy", root / "b.npy", {}, R"("shape": [8, 9, 3], "dtype": "u1")");
  write_as("npy", root / "c.npz", {}, R"("shape": [3, 8, 9], "dtype": ">i2")");
  write_file(root / "d.tar", tar_of({{"0.npy", read_file(root / "a.npy")}}));
  write_as("npy", root / "names.npy", {}, R"("shape": [3], "dtype": "U9")");
  const Report report = inspect(root);
  EXPECT_EQ(report.findings.size(), 0U);
  EXPECT_EQ(report.profile.value_or(Profile{}).shapes,
            (std::map<dsverify::Shape, uint64_t>{{{1, 8, 9}, 1}, {{3, 8, 9}, 4}}));

  write_file(root / "d.tar", tar_of({{"0.npy", first_half(read_file(root / "a.npy"))}}));
  EXPECT_EQ(check_bare(root, with(&Options::decode, true)).bad, Strings{"decode-failed 0.npy"});
}

TEST_F(Arrays, NanAndInfinityAreAWarning) {
  for (const std::string type : {"<f2", ">f4", "<f8"}) {
    for (const std::string fill : {"nan", "-inf", "65504"}) {
      write_as("npy", root / "a.npy", {},
               fmt::format(R"("shape": [8, 8], "dtype": "{}", "fill": "{}")", type, fill));
      EXPECT_EQ(check_bare(root, with(&Options::decode, true)).findings,
                fill == "65504" ? kNone : Strings{"warning odd-sample"})
          << type << fill;
    }
  }
}

TEST_F(Arrays, OnlyAFamilyThatGivesItsCountHasGaps) {
  for (const std::string name : {"0.npy", "1.npy", "3.npy", "0.npz", "1.npz", "3.npz"})
    write_as("npy", root / name, {}, R"("shape": [2, 2])");
  write_as("safetensors", root / "model-00002-of-00002.safetensors", {});
  const Outcome outcome = check_bare(root);
  EXPECT_EQ(outcome.findings, Strings{"error file-missing"});
  EXPECT_THAT(outcome.text, HasSubstr("model-00001-of-00002.safetensors"));
}

TEST_F(Arrays, WhatTheirReadersSilentlyGetWrongIsBroken) {
  write_as("hdf5", root / "a.h5", {}, R"("left_open": true)");
  write_as("npy", root / "a.npy", {}, R"("shape": [3])");
  flip(root / "a.npy", 8, 1);
  EXPECT_EQ(check_bare(root).bad, each("structure", {"a.h5", "a.npy"}));
}

TEST(CompressedFiles, AreReadToTheirEnds) {
  const TempDir dir;
  const std::string whole = deflated(noise("", 100'000), true);
  const auto findings_of = [&](const std::string& name, const std::string& content) {
    write_file(dir / name, content);
    return check_bare(dir / name).findings;
  };
  EXPECT_EQ(findings_of("a.json.gz", whole + whole), kNone);
  EXPECT_EQ(findings_of("download", whole.substr(0, whole.size() - 1)), Strings{"error truncated"});
  EXPECT_EQ(findings_of("a.json.gz", std::string(whole).replace(5000, 4, "????")),
            Strings{"error structure"});
  EXPECT_EQ(findings_of("a.json.gz", "<html>Not found</html>"), Strings{"error wrong-format"});
  EXPECT_EQ(findings_of("a.json.gz", std::string(100, '1')), Strings{"warning wrong-format"});
  // One last block of five bytes, as they are.
  const std::string frame("\x28\xB5\x2F\xFD\x20\x05\x29\0\0hello", 14);
  EXPECT_EQ(findings_of("a.zst", frame), kNone);
  EXPECT_EQ(findings_of("a.zst", frame.substr(0, 13)), Strings{"error truncated"});
}

}  // namespace
}  // namespace dsverify::test
