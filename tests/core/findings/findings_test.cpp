// The table of causes, their wording, and findings that are read back from a report.
#include "core/findings/causes.hpp"
#include "core/report/facts.hpp"
#include "core/report/json_reader.hpp"
#include "core/report/reasons.hpp"
#include "support/outcome.hpp"

namespace dsverify::test {
namespace {

std::vector<Cause> every_cause() {
  std::vector<Cause> causes;
  for (size_t rank = 0; rank < count_of_causes(); ++rank)
    causes.push_back(cause_of_rank(static_cast<uint8_t>(rank)));
  return causes;
}

TEST(Causes, EachHasOneWordingAndANameOfItsOwn) {
  std::vector<Cause> worded;
  for (const report::Wording& wording : report::all_wordings()) worded.push_back(wording.cause);
  EXPECT_THAT(worded, ::testing::UnorderedElementsAreArray(every_cause()));
  for (const Cause cause : every_cause()) EXPECT_EQ(cause_named(name_of(cause)), cause);
}

TEST(Causes, EachCodeIsDocumented) {
  const std::string page = read_file(source_file("docs/findings.md"));
  for (const Cause cause : every_cause()) EXPECT_THAT(page, HasSubstr("`" + std::string(code(cause)) + "`"));
}

TEST(Findings, SurviveARoundTripThroughJson) {
  Report report;
  report.dataset = "data";
  report.verdict = Verdict::kDamaged;
  report.own_manifest = true;
  for (const Cause cause : every_cause()) {
    report.findings.push_back({.cause = cause,
                               .path = "a\xFF/b",
                               .detail = "it\x1B\xFE",
                               .severity = severity_of(cause),
                               .count = 7,
                               .total = 9,
                               .expected = 5,
                               .actual = 4,
                               .page = 3,
                               .faults = 2,
                               .offset = 1,
                               .length = 8,
                               .commits = {{10, 11}},
                               .examples = {{"tree", "k\x80", "label 9", Reason::kLabel}, {"", "key"}},
                               .map = "..x_",
                               .reason = Reason::kZeros});
  }
  report.findings.push_back({.cause = Cause::kFileMissing, .count = 100, .remainder = true});
  const Report read = report::read_reports(report::to_lossless_json(report)).at(0);
  EXPECT_EQ(read.findings, report.findings);
  EXPECT_EQ(to_text(read), to_text(report));
}

TEST(Reasons, TakeTheirValuesInOrderAndAsText) {
  EXPECT_EQ(report::phrase(Remark::of(Reason::kOtherShape, {"{}", "3x4x5"})), "{}, listed as 3x4x5");
}

TEST(Reasons, AgreeWithTheirNumbers) {
  EXPECT_EQ(report::phrase(Remark::of(Reason::kClassCounts, {"2", "1"})), "its nc is 2, and it has 1 name");
  EXPECT_EQ(report::phrase(Remark::of(Reason::kClassCounts, {"1", "11"})),
            "its nc is 1, and it has 11 names");
  EXPECT_EQ(report::phrase(Remark::of(Reason::kLabelPastClasses, {"3", "1"})),
            "label 3, where 1 class is declared");
}

TEST(Findings, ShowAnEmptyKey) {
  Report report;
  report.findings = {
      {.cause = Cause::kRecordMissing, .path = "a.tar", .count = 2, .examples = {{"", ""}, {"", "b"}}}};
  EXPECT_THAT(to_text(report), testing::HasSubstr(R"("", b)"));
  EXPECT_EQ(report::phrase({Reason::kCutInMember, ""}), R"(it ends inside "")");
}

}  // namespace
}  // namespace dsverify::test
