// The text of a description: what is refused, and what is written back.
#include <fmt/format.h>

#include "support/annotated.hpp"

namespace dsverify::test {
namespace {

class DescriptionText : public Annotated {
 protected:
  DescriptionText() { add_images("a/", 3); }

  CommandResult with_text(const std::string& text, const std::string& verb = "check") const {
    add("dsverify.yaml", text);
    return verb == "check" ? command({verb, root, "--no-manifest", "--decode"}) : command({verb, root});
  }

  void expect_refusal(const std::string& text, const std::string& words) const {
    const CommandResult result = with_text(text);
    EXPECT_EQ(result.exit_code, 2) << words;
    EXPECT_THAT(result.err, HasSubstr(words));
  }

  const std::string split = "splits:\n  train:\n    samples: a/{id}.jpg\n";
};

TEST_F(DescriptionText, AMistakeIsAUsageErrorWithItsLine) {
  for (const auto& [more, words] : std::vector<std::pair<std::string, std::string>>{
           {"    prats: []\n", "line 4: a split has no key 'prats'"},
           {"    samples: b/{id}.jpg\n", "line 4: 'samples' is given twice"},
           {"    parts: [{is: msak, path: \"m/{id}.png\"}]\n", "line 4: `is` takes image, mask, file, "},
           {"    parts: [{is: mask, path: m.png}]\n", "the path needs {id}"},
           {"    parts: [{is: coco, path: \"{id}.json\"}]\n", "takes no {id}"},
           {"    parts: [{is: mask, path: \"{ID}.png\"}]\n", "braces hold only"},
           {"    parts: [{is: mask, path: m/{id}.png}]\n", "may need quotation marks"},
           {"    parts: [{is: rows, path: y.txt, order: random}]\n", "order is bytes or numeric"},
           {"    partial: perhaps\n", "partial is true or false"},
           {"    raw: {dtype: uint7, shape: 3x2x2}\n", "dtype takes uint8"},
           {"    raw: {dtype: uint8, shape: 99999999999x99999999999x2}\n", "within 1 GiB"},
           {"    parts: [{is: rows, path: \"{group}/y.txt\"}]\n", "takes no wildcard"},
           {"---\nclasses: 2\n", "line 5: a second document"},
           {"classes: -1\n", "line 4: classes takes"},
           {"other: 'a\\b'\n", "not by a backslash"},
           {"\"\\e[2J\": 1\n", "no key '\\x1b[2J'"}})
    expect_refusal(split + more, words);
}

TEST_F(DescriptionText, OnePastALimitIsRefused) {
  expect_refusal(split + "# " + std::string(4 * kMiB, 'x'), "limit of 4 MiB");
  expect_refusal("other: [" + std::string(300'000, ',') + "]", "limit of 200,000 entries");
  expect_refusal("other: " + std::string(5000, '[') + std::string(5000, ']'), "not YAML");
  expect_refusal("other: '*a*a*a*a*a*a*a*a*a'", "limit of 8 wildcards");
  std::string aliases = "other:\n- &a0 [x, x, x, x]\n";
  for (int level = 1; level < 8; ++level)
    aliases +=
        fmt::format("- &a{} [{}]\n", level, fmt::join(Strings(200, fmt::format("*a{}", level - 1)), ", "));
  expect_refusal(aliases, "with its aliases written out");
  expect_refusal(",", "dsverify.yaml");
  expect_refusal("splits: &all {train: *all}", "no key 'train'");
}

TEST_F(DescriptionText, ItIsReadAsPeopleSaveIt) {
  const std::string due = with_text(split, "describe").out;
  EXPECT_THAT(due, HasSubstr("a/{id}.jpg"));
  for (const char* text : {"\xEF\xBB\xBFsplits:\r\n  train:\r\n    samples: ./a/{id}.jpg\r\n",
                           "---\rsplits:\r  train:\r    samples: ['a/{id}.jpg']\r    parts:\rother:\r...\r"})
    EXPECT_EQ(with_text(text, "describe").out, due);
}

TEST_F(DescriptionText, WhatIsPrintedReadsBackTheSame) {
  const std::string first =
      with_text(read_file(source_file("testdata/fuzz/description/every-key.yaml")), "describe").out;
  for (const char* words : {"[\"ant\", \"bee\"]", "3x*x*", "partial: true", "uint8", "strip: 1",
                            "order: numeric", "header: true", "indices: false", "README.md"})
    EXPECT_THAT(first, HasSubstr(words));
  EXPECT_EQ(with_text(first, "describe").out, first);
}

TEST_F(DescriptionText, DescribeNeverWritesOverOne) {
  EXPECT_EQ(command({"describe", root, "--write"}).exit_code, 0);
  EXPECT_THAT(read_file(root / "dsverify.yaml"), HasSubstr("{id}.jpg"));
  add("dsverify.yaml", split);
  EXPECT_EQ(command({"describe", root, "--write"}).exit_code, 2);
  EXPECT_EQ(read_file(root / "dsverify.yaml"), split);
}

TEST_F(DescriptionText, AManifestPinsIt) {
  add("dsverify.yaml", split);
  make_manifest(root);
  add("dsverify.yaml", "splits:\n  train:\n    sampels: a/{id}.jpg\n");
  EXPECT_EQ(check(root, with(&Options::decode, true)).bad, Strings{"file-corrupt dsverify.yaml"});
}

}  // namespace
}  // namespace dsverify::test
