// What has to hold for a dataset in any convention.
#include <random>

#include "support/archives.hpp"
#include "support/layouts.hpp"
#include "support/outcome.hpp"

namespace dsverify::test {
namespace {

class EveryLayout : public testing::TestWithParam<size_t> {
 protected:
  EveryLayout() { write_files(root, layout.files); }

  static Outcome decode(const fs::path& dataset, const std::string& description = "") {
    return check_bare(dataset, with(&Options::decode, true, &Options::description, description));
  }

  const LaidOut& layout = layouts()[GetParam()];
  TempDir dir;
  fs::path root = dir / "data";
};

TEST_P(EveryLayout, AHealthyOneIsReadAndHasNoFinding) {
  const Outcome outcome = decode(root);
  EXPECT_EQ(outcome.findings, kNone) << outcome.text;
  EXPECT_NE(outcome.report.coverage.annotations, kNone);
}

// A sample loses only one of its files, since one that has lost them all has left no trace.
TEST_P(EveryLayout, EachFurtherLossFailsTheCheckToo) {
  const size_t sides = layout.samples[0].size();
  for (unsigned seed = 0; seed < (sides + 1) * rounds(); ++seed) {
    std::mt19937 random(seed);
    write_files(root, layout.files);
    std::vector<Strings> samples = layout.samples;
    std::shuffle(samples.begin(), samples.end(), random);
    samples.pop_back();
    // All of the losses are on one side, or each is on any.
    const size_t side = seed % (sides + 1);
    bool has_failed = false;
    for (size_t lost = 0; lost < samples.size(); ++lost) {
      const std::string& path =
          samples[lost][side < sides ? side : std::uniform_int_distribution<size_t>(0, sides - 1)(random)];
      fs::remove(root / path);
      const Outcome outcome = decode(root);
      // A partner that has lost its image is only a warning, since no loader asks for it.
      ASSERT_NE(outcome.findings, kNone) << "seed " << seed << ", " << lost + 1 << " lost";
      ASSERT_FALSE(outcome.ok() && (has_failed || path == samples[lost].back()))
          << "seed " << seed << ", " << lost + 1 << " lost\n"
          << outcome.text;
      has_failed = !outcome.ok();
    }
  }
}

TEST_P(EveryLayout, ItsPrintedDescriptionFindsTheSameFaults) {
  write_file(dir / "healthy.yaml", command({"describe", root}).out);
  EXPECT_EQ(decode(root, dir / "healthy.yaml").findings, kNone);
  fs::remove(root / layout.samples[3].back());
  write_file(root / layout.samples[4][0], "<html>");
  write_file(dir / "damaged.yaml", command({"describe", root}).out);
  const Outcome inferred = decode(root);
  EXPECT_GE(inferred.bad.size(), 2U) << inferred.text;
  for (const char* name : {"healthy.yaml", "damaged.yaml"})
    EXPECT_EQ(decode(root, dir / name).bad, inferred.bad) << name;
}

TEST_P(EveryLayout, AnArchiveOfItHasTheSameFindings) {
  Records files = layout.files;
  for (const bool is_damaged : {false, true}) {
    if (is_damaged) fs::remove(root / files.extract(layout.samples[3].back()).key());
    const Outcome loose = decode(root);
    for (const auto& [format, filter, name] : std::vector<std::array<std::string, 3>>{
             {"zip", "", "export.zip"}, {"pax", "gzip", "export.tar.gz"}}) {
      write_file(dir / name, tar_of(members_of(files), format, filter));
      const Outcome packed = decode(dir / name);
      EXPECT_EQ(packed.findings, loose.findings) << packed.text;
      EXPECT_EQ(packed.report.coverage.annotations, loose.report.coverage.annotations);
    }
  }
}

// It may refuse, but then it changes nothing.
TEST_P(EveryLayout, CleanTakesOutJustTheBadSample) {
  const Strings& victim = layout.samples[5];
  write_file(root / victim[0], "<html>");
  const Records before = files_below(root);
  const CommandResult result = command({"clean", root, "--quarantine", dir / "out"});
  if (layout.name.find("twin") != Bytes::npos || layout.name.find("previews") != Bytes::npos ||
      layout.name.find("sequence") != Bytes::npos) {
    EXPECT_THAT(result.out, HasSubstr("Nothing was cleaned"));
    EXPECT_TRUE(files_below(root) == before);
    return;
  }
  EXPECT_EQ(result.exit_code, 0) << result.out;
  EXPECT_EQ(decode(root).findings, kNone);
  for (const Strings& sample : layout.samples) {
    for (const std::string& path : sample) EXPECT_EQ(fs::exists(root / path), &sample != &victim) << path;
  }
}

std::string name_of_layout(const testing::TestParamInfo<size_t>& each) {
  std::string name = layouts()[each.param].name;
  std::replace(name.begin(), name.end(), ' ', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(, EveryLayout, testing::Range(size_t{0}, layouts().size()), name_of_layout);

}  // namespace
}  // namespace dsverify::test
