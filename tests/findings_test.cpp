// The table of causes, their wording, and findings that are read back from a report.
#include "findings/causes.hpp"
#include "report/facts.hpp"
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

}  // namespace
}  // namespace dsverify::test
