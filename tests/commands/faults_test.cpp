// A hostile machine, and the fuzzers' seeds and findings.
#include <sys/resource.h>

#include <thread>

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

// Has the kernel refuse all but so many threads of this process. Root would be exempt.
void limit_threads(rlim_t threads) {
  constexpr uid_t kIdleUser = 61'234;
  const rlimit limit{threads, threads};
  if ((::geteuid() == 0 && ::setuid(kIdleUser) != 0) || ::setrlimit(RLIMIT_NPROC, &limit) != 0) std::abort();
}

bool can_start_threads(size_t count) {
  std::vector<std::jthread> threads;
  try {
    while (threads.size() < count)
      threads.emplace_back([](const std::stop_token& stop) {
        while (!stop.stop_requested()) std::this_thread::yield();
      });
  } catch (const std::system_error&) {
    return false;
  }
  return true;
}

TEST_F(Machine, ThreadsThatCannotStartAreDoneWithout) {
  flip(dir / "images/cat/1.jpg", 900);
  ASSERT_EQ(shell(R"(chmod -R a+rX "$1")", {dir.path()}).exit_code, 0);
  const auto check_with_few = [&](rlim_t threads) {
    limit_threads(threads);
    const Outcome outcome = check(dir.path(), with(&CheckOptions::records, true, &Options::threads, 8U));
    const bool found =
        outcome.bad == Strings{"file-corrupt images/cat/1.jpg"} && outcome.report.coverage.complete;
    ::_exit(found && !can_start_threads(threads) ? 0 : 1);
  };
  EXPECT_EXIT(check_with_few(1), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(check_with_few(3), testing::ExitedWithCode(0), "");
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
