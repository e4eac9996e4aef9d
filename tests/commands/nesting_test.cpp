// Deep nesting, in each kind of text that dsverify parses. The real binary runs, so a crash fails one test.
#include "core/base/nesting.hpp"

#include "support/archives.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

std::string nested(const std::string& open, const std::string& close, size_t levels = 200'000) {
  std::string text;
  for (size_t i = 0; i < levels; ++i) text += open;
  for (size_t i = 0; i < levels; ++i) text += close;
  return text;
}

TEST(Nesting, CountsOnlyTheBracketsOutsideStrings) {
  EXPECT_FALSE(json_nests_too_deeply(nested("[", "]", kMaxNesting) + nested("{", "}", kMaxNesting)));
  EXPECT_TRUE(json_nests_too_deeply(R"("\\")" + nested("[", "]", kMaxNesting + 1)));
  EXPECT_FALSE(json_nests_too_deeply(R"("\")" + nested("[", "]") + '"'));
}

TEST(Nesting, ADeepIndexOfShardsIsSkippedAndDoesNotEndClean) {
  const TempDir dir;
  const fs::path root = write_files(
      dir / "data",
      {{"w.json", R"({"shardlist": [{"url": "0.tar", "nsamples": 2}], "a": )" + nested("[", "]") + "}"},
       {"0.tar", tar_of({{"a.jpg", jpeg(1)}, {"b.jpg", "<html>"}})}});
  EXPECT_THAT(check_bare(root).text, HasSubstr("nested past the limit of 200 levels"));
  EXPECT_THAT(shell(R"("$dsverify" clean "$1" --quarantine "$2")", {root, dir / "out"}).exit_code,
              testing::AnyOf(0, 1, 3));
}

TEST(Nesting, ADeepReportIsRefusedByMerge) {
  const TempDir dir;
  write_file(dir / "data/a", "a");
  std::string report = command({"check", dir / "data", "--no-manifest", "--shard", "0/1", "--json"}).out;
  report.replace(report.find(R"("hash":null)") + 7, 4, nested("[", "]"));
  write_file(dir / "0.json", report);
  EXPECT_EQ(shell(R"("$dsverify" merge "$1")", {dir / "0.json"}).exit_code, 3);
}

TEST(Nesting, DeepAnnotationsGetAVerdict) {
  const std::string lists = nested("[", "]");
  const Records files = {
      {"data.yaml", "train: .\nnames: " + nested("[", "]", 50'000)},
      {"instances_train.json", R"({"images": [{"id": 1, "file_name": "0.jpg", "a": )" + lists + "}]}"},
      {"metadata.jsonl", R"({"file_name": "0.jpg", "a": )" + lists + "}"},
      {"0.xml", "<annotation>" + nested("<a>", "</a>") + "</annotation>"},
      {"0.tar", tar_of({{"a.json", lists}, {"a.pyd", "\x80\x02" + nested("]", "a") + "."}})}};
  for (const auto& [name, content] : files) {
    const TempDir dir;
    write_files(dir / "data", {{name, content}, {"0.jpg", jpeg(0)}});
    EXPECT_THAT(shell(R"("$dsverify" check --no-manifest --decode "$1")", {dir / "data"}).exit_code,
                testing::AnyOf(0, 1))
        << name;
  }
}

}  // namespace
}  // namespace dsverify::test
