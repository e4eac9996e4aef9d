// A hostile machine, and the fuzzers' seeds and findings.
#include "fuzz/targets.hpp"
#include "support/failing_io.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

TEST(Fuzzing, SeedsAreSoundAndFindingsAreRefused) {
  for (const auto& [name, target] : fuzz_targets()) {
    int inputs = 0;
    for (const auto& entry : fs::recursive_directory_iterator(source_file("testdata/fuzz") / name)) {
      if (!entry.is_regular_file()) continue;
      ++inputs;
      EXPECT_EQ(target(read_file(entry)), entry.path().parent_path().filename() != "refused") << entry;
    }
    EXPECT_GT(inputs, 0) << name;
  }
}

class Machine : public testing::Test {
 protected:
  Machine() {
    for (size_t i = 0; i < 30; ++i) make_manifest(write_database(dir / key(i), numbered_records(3, 9000)));
    make_manifest(image_folder(dir / "images", 100));
  }

  int exit_code_with_descriptors(int limit) const {
    const std::string script = R"(
      for fd in /proc/$$/fd/*; do fd=${fd##*/}; ((fd < 3 || fd == 255)) || exec {fd}>&-; done
      ulimit -n "$2"; "$dsverify" check --records --threads 2 "$1")";
    return shell(script, {dir.path(), std::to_string(limit)}).exit_code;
  }

  TempDir dir;
};

TEST_F(Machine, FewDescriptorsAreEnough) { EXPECT_EQ(exit_code_with_descriptors(16), 0); }

TEST_F(Machine, AClosedStdoutIsNotAPassAndHarmsNoFile) {
  const CommandResult result =
      shell(R"("$dsverify" check --json --list-bad bad "$1" >&-; echo $?; cat bad)", {dir.path()});
  EXPECT_EQ(result.out, "3\n");
}

TEST_F(Machine, ThreadsThatCannotStartAreDoneWithout) {
  flip(dir / "images/cat/1.jpg", 900);
  std::atomic<unsigned> refused = 0;
  const FailingIo failing({.refuses_thread = [&] { return ++refused != 0; }});
  const Outcome outcome = check(dir.path(), with(&CheckOptions::records, true, &Options::threads, 8U));
  EXPECT_EQ(outcome.bad, Strings{"file-corrupt images/cat/1.jpg"});
  EXPECT_TRUE(outcome.report.coverage.complete);
  // The pool asked for a thread, and did not ask again.
  EXPECT_EQ(refused, 1U);
}

// The sanitizers need descriptors and memory of their own.
#ifndef __SANITIZE_ADDRESS__
#ifndef __SANITIZE_THREAD__
TEST_F(Machine, TooFewDescriptorsAreNoDamage) { EXPECT_EQ(exit_code_with_descriptors(4), 3); }

TEST_F(Machine, LittleAddressSpaceIsEnough) {
  EXPECT_EQ(
      shell(R"(ulimit -v 200000; "$dsverify" check --records --threads 64 "$1")", {dir.path()}).exit_code, 0);
}

TEST(Limits, InputPastThemIsRefusedInLittleMemory) {
  const TempDir dir;
  std::string huge = jpeg(1, {3, 16, 16}, true);
  huge.replace(huge.find("\xFF\xC2") + 5, 4, "\xFD\xE8\xFD\xE8");
  const std::string member = deflated(std::string(kMiB, '\0'), true);
  std::string bomb;
  for (int i = 0; i < 1100; ++i) bomb += member;
  write_database(dir / "db", {{"0", huge}, {"1", bomb}, {"2", std::string(kMiB, '\x91')}});
  write_file(dir / "SUMS", std::string(8192, 'a'));
  fs::resize_file(dir / "SUMS", 2 * kGiB);
  const std::string out =
      shell(R"(ulimit -d 300000; "$dsverify" check --threads 2 --decode "$1/db" --manifest "$1/SUMS")",
            {dir.path()})
          .out;
  for (const char* limit : {"limit is 2^30", "limit of 1 GiB", "limit of 200 levels", "limited to 1 GiB"})
    EXPECT_THAT(out, HasSubstr(limit));
}
#endif
#endif

// An empty entry would load a library from the working folder, which may be a downloaded dataset.
TEST(Modules, LookForLibrariesOnlyBesideThemselves) {
  const std::string script = R"script(
    for module in "$(dirname "$dsverify")"/dsverify-*.so; do readelf -d "$module" | grep -o 'path: .*'; done | sort -u)script";
  EXPECT_EQ(shell(script).out, "path: [$ORIGIN]\n");
}

}  // namespace
}  // namespace dsverify::test
