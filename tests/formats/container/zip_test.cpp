// What is particular to zip. The conformance suite has its usual faults.
#include <gtest/gtest.h>

#include "core/hash/crc.hpp"
#include "support/archives.hpp"
#include "support/changes.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"
#include "support/writers.hpp"

namespace dsverify::test {
namespace {

class Zip : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_writers()) GTEST_SKIP() << "tools/install-writers.sh has not been run";
  }

  Outcome decode() const { return check_bare(dir.path(), with(&Options::decode, true)); }

  TempDir dir;
  fs::path file = dir / "a.zip";
};

TEST_F(Zip, ACutAfterAnInnerArchiveIsNotThatArchive) {
  write_as("zip", file, {{"inner.txt", "text"}});
  const std::string inner = read_file(file);
  write_as("zip", file, {{"a.zip", inner}, {"b", noise("", 500)}});
  near(inner, 0, static_cast<int64_t>(inner.size()) + 40, cut_at)(file);
  ASSERT_TRUE(read_as("zip", file));
  EXPECT_EQ(check_bare(file).findings, Strings{"error truncated"});
  EXPECT_EQ(check_bare(file, with(&CheckOptions::quick, true)).findings, Strings{"error truncated"});
}

TEST_F(Zip, WhatCannotBeReadIsSaidAndStillHashed) {
  write_as("zip", file, {{"a.jpg", jpeg(1)}, {"b.jpg", jpeg(2)}}, R"("method": 12)");
  EXPECT_EQ(check_bare(file).findings, Strings{"warning skipped"});
  make_manifest(dir.path());
  flip(file, 100);
  EXPECT_EQ(check(dir.path()).bad, Strings{"file-corrupt a.jpg"});
}

TEST_F(Zip, MacosMetadataIsNoImage) {
  write_as("zip", file,
           {{"cat/1.jpg", jpeg(1)}, {"dog/1.jpg", jpeg(2)}, {"__MACOSX/cat/._1.jpg", "metadata"}});
  EXPECT_EQ(decode().findings, kNone);
  EXPECT_THAT(inspect(dir.path()).profile.value_or(Profile{}).labels,
              testing::ElementsAre(testing::Pair("cat", 1), testing::Pair("dog", 1)));
}

TEST_F(Zip, StyleGanLabelsEveryImage) {
  const auto write = [&](const std::string& labels) {
    write_as("zip", file,
             {{"00000/a.jpg", jpeg(1)},
              {"00000/b.jpg", jpeg(2)},
              {"dataset.json", R"({"labels": )" + labels + "}"}});
  };
  write("null");
  EXPECT_EQ(decode().findings, kNone);
  write(R"([["00000/b.jpg", [0.5, 1]], ["00000/a.jpg", [0.5, 2]]])");
  EXPECT_EQ(decode().findings, kNone);
  write(R"([["00000/b.jpg", 7], ["00000/a.jpg", 1]])");
  EXPECT_THAT(inspect(dir.path()).profile.value_or(Profile{}).labels,
              testing::ElementsAre(testing::Pair("1", 1), testing::Pair("7", 1)));
  EXPECT_EQ(check_bare(file, with(&Options::classes, 2)).bad, Strings{"label-range 00000/b.jpg"});
  write(R"([["00000/a.jpg", 1], ["00000/c.jpg", 1]])");
  EXPECT_EQ(check_bare(file).bad, each("record-missing", {"00000/b.jpg", "00000/c.jpg"}));
}

TEST_F(Zip, AnotherToolsDatasetJsonIsReadAsItWouldBeOutside) {
  const std::string coco = R"({"images": [{"id": 1, "file_name": "a.jpg"}, {"id": 2, "file_name": "b.jpg"}],
                               "annotations": [], "categories": []})";
  write_as("zip", file, {{"a.jpg", jpeg(1)}, {"dataset.json", coco}});
  EXPECT_EQ(decode().findings, Strings{"error file-missing"});
}

TEST_F(Zip, OffsetsThatWrapAroundAreFollowed) {
  constexpr uint64_t kFourGiB = 4 * kGiB;
  const std::string start = noise("", 100);
  write_as("zip", file, {{"a", start}, {"b", noise("b", 100)}});
  // The first member grows by 4 GiB of zeros, which changes only its checksum.
  const std::string small = read_file(file);
  const size_t split = small.find(start) + start.size();
  uint32_t crc = hash::crc32(0, start);
  const std::string zeros(kMiB, '\0');
  for (uint64_t done = 0; done < kFourGiB; done += kMiB) crc = hash::crc32(crc, zeros);
  fs::resize_file(file, split);
  overwrite(file, split + kFourGiB, small.substr(split));
  overwrite(file, small.find("PK\1\2") + kFourGiB + 16, view(encode(crc)));

  EXPECT_EQ(check_bare(file).findings, Strings{"warning foreign-format"});
  flip(file, split + kFourGiB + 50);
  EXPECT_EQ(check_bare(file).bad, Strings{"record-corrupt b"});
}

}  // namespace
}  // namespace dsverify::test
