// A report says no more than was done, and says it in words that fit.
#include "cli/progress.hpp"
#include "core/findings/states.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

class Accounting : public testing::Test {
 protected:
  static States files_of(const Outcome& outcome) {
    return outcome.report.coverage.file_states.value_or(States{});
  }
  static States records_of(const Outcome& outcome) {
    return outcome.report.coverage.record_states.value_or(States{});
  }

  TempDir dir;
  fs::path root = image_folder(dir / "data");
};

TEST_F(Accounting, EachFileAndRecordEndsInOneState) {
  write_files(root, {{"sound.wav", noise("clip", 900)}, {"a.log", ""}});
  write_database(root / "db", numbered_records(10, 9000));
  EXPECT_EQ(files_of(check_bare(root)), (States{.decoded = 6, .walked = 1, .unopened = 2}));
  make_manifest(root, with<ManifestOptions>(&ManifestOptions::exclude, Strings{"*.log"}));
  EXPECT_EQ(files_of(check(root)), (States{.compared = 8, .excluded = 1}));
  EXPECT_EQ(files_of(check(root, with(&CheckOptions::quick, true))), (States{.excluded = 1, .left_out = 8}));

  const Outcome part = check(root, with(&CheckOptions::only, Strings{"cat"}));
  EXPECT_EQ(files_of(part), (States{.compared = 3, .excluded = 1, .left_out = 5}));
  EXPECT_THAT(part.text, HasSubstr("leaving out 5 files"));
  const Outcome decoded = check(root, with(&Options::decode, true));
  EXPECT_EQ(files_of(decoded), (States{.compared = 1, .decoded = 6, .unopened = 1, .excluded = 1}));
  EXPECT_EQ(records_of(decoded), States{.unopened = 10});
  EXPECT_THAT(decoded.text, HasSubstr("1 file unopened, 1 file excluded"));

  fs::remove(root / "cat/1.jpg");
  flip(root / "db/data.mdb", Anatomy(root / "db/data.mdb").run_of(key(3)) + 100);
  const Outcome damaged = check(root, with(&Options::ignore, Strings{"file-missing"}));
  EXPECT_EQ(files_of(damaged), (States{.compared = 6, .failed = 1, .ignored = 1, .excluded = 1}));
  EXPECT_EQ(records_of(damaged), (States{.compared = 9, .failed = 1}));
}

TEST(States, WhatIsLeftOutWithoutAFlagIsAFinding) {
  Coverage coverage;
  EXPECT_EQ(apply_states({.compared = 3, .left_out = 1}, {}, coverage).value_or(Finding{}).cause,
            Cause::kNotChecked);
  EXPECT_FALSE(coverage.complete);
  coverage.limited_by = {"only"};
  EXPECT_FALSE(apply_states({.compared = 3, .left_out = 1}, {}, coverage));
}

TEST_F(Accounting, StoppingInALargeFileIsNotComplete) {
  write_file(dir / "large", std::string(20 * kMiB, 'x'));
  make_manifest(dir / "large");
  flip(dir / "large", 10);
  const Outcome outcome = check(dir / "large", with(&CheckOptions::fail_fast, true));
  EXPECT_EQ(outcome.report.coverage.limited_by, Strings{"fail-fast"});
  EXPECT_THAT(outcome.text, HasSubstr("1 error; stopped early"));
}

TEST_F(Accounting, OneGoodDatabaseDoesNotVouchForAnother) {
  const auto with_images = [&](const std::function<std::string(const std::string&)>& image_for) {
    Records records = recognition_records(30);
    for (auto& [name, value] : records) {
      if (name.starts_with("image")) value = image_for(name);
    }
    write_database(root / "ocr", records);
    return check_bare(root, with(&Options::decode, true));
  };
  EXPECT_EQ(with_images([](const std::string& name) { return "b'" + name + "'"; }).bad.size(), 30U);
  EXPECT_EQ(with_images([](const std::string& name) { return '\1' + noise(name, 99); }).findings,
            Strings{"unverified nothing-decoded"});
}

TEST_F(Accounting, WhatHasNoDecoderIsNamed) {
  write_file(root / "cat/rare.jpg", fixture("valid-12-bit.jpg"));
  write_database(root / "db", {{"0", jpeg(1)}, {"1", fixture("valid-lossless.jpg")}});
  const Outcome outcome = check_bare(root, with(&Options::decode, true));
  EXPECT_EQ(outcome.findings, Strings(2, "warning not-decoded"));
  EXPECT_THAT(outcome.text, HasSubstr("cat/rare.jpg was not decoded"));
}

TEST_F(Accounting, ManifestRefusesWhatIsPlainlyNoImage) {
  write_files(
      root, {{"cat/large.jpg", std::string(9 * kMiB, '\0')}, {"cat/._1.jpg", std::string("\0\5\x16\7", 4)}});
  EXPECT_EQ(try_manifest(root).bad, Strings{"decode-failed cat/large.jpg"});
}

TEST_F(Accounting, AnEmptyIndexIsAWarningUnlessAManifestListsIt) {
  write_files(write_database(root / "db", {{"0", jpeg(1)}}), {{"meta_info.txt", ""}});
  write_file(root / "train.txt", "\n");
  EXPECT_EQ(check_bare(root, with(&Options::decode, true)).findings, Strings(2, "warning skipped"));
  make_manifest(root);
  EXPECT_EQ(check(root, with(&CheckOptions::records, true)).findings, kNone);
}

TEST_F(Accounting, DirectIsNotTakenOnTrustInMemory) {
  const std::string script =
      R"(d=$(mktemp -d -p /dev/shm); echo a >"$d/a"; "$dsverify" check --no-manifest --direct "$d"; rm -r "$d")";
  EXPECT_THAT(shell(script).out, HasSubstr("cannot bypass its cache"));
}

TEST_F(Accounting, ALostFolderIsOneFinding) {
  make_manifest(image_folder(root, 60));
  fs::rename(root / "dog", root / "Dog");
  fs::remove_all(root / "cat");
  const Outcome outcome = check(root);
  EXPECT_EQ(outcome.findings, Strings(2, "error file-missing"));
  EXPECT_THAT(outcome.text, AllOf(HasSubstr("cat is gone, with its 30 files"),
                                  HasSubstr("30 files of dog have moved to Dog")));
  EXPECT_EQ(outcome.bad.size(), 90U);
}

TEST_F(Accounting, StandInsAreCalledWhatTheyAre) {
  make_manifest(write_database(root / "db", numbered_records(3, 10)).parent_path());
  write_file(root / "cat/1.jpg", "<!DOCTYPE html><html>Quota exceeded</html>");
  fs::rename(root / "db/data.mdb", root / "db/.data.mdb.icloud");
  EXPECT_THAT(check(root).text, AllOf(HasSubstr("it is an HTML page"), HasSubstr("iCloud's placeholder"),
                                      Not(HasSubstr("truncated")), Not(HasSubstr("Google"))));
}

TEST(Progress, FitsANarrowTerminal) {
  EXPECT_EQ(cli::progress_line(5'000'000'000, 20'000'000'000, 10, 45), " 25%  30.0 s left");
  for (size_t columns = 1; columns < 100; ++columns)
    EXPECT_LT(cli::progress_line(1, 20'000'000'000, 10, columns).size(), columns);
}

}  // namespace
}  // namespace dsverify::test
