// The cache of passes, and what else a check meets at the start of a job.
#include <linux/magic.h>

#include "cli/job.hpp"
#include "support/archives.hpp"
#include "support/failing_io.hpp"
#include "support/job.hpp"

namespace dsverify::test {
namespace {

using nlohmann::json;

TEST_F(Job, APassIsRememberedUntilAnythingChanges) {
  const auto time = fs::last_write_time(file);
  const std::vector<std::function<void()>> changes = {
      [] {},
      [&] { corrupt(1), corrupt(1), fs::last_write_time(file, time); },
      [&] { write_file(db / "notes", ""); },
      [&] { flip(db / "dsverify.manifest", 100), flip(db / "dsverify.manifest", 100); },
      [&] { make_manifest(db, with<ManifestOptions>(&ManifestOptions::overwrite, true)); },
      [&] {
        for (const auto& entry : fs::directory_iterator(cache)) overwrite(entry, 300, "x");
      }};
  for (const auto& change : changes) {
    change();
    EXPECT_FALSE(cached());
    EXPECT_TRUE(cached());
  }
  EXPECT_FALSE(cached({"--max-age", "0s"}));
  EXPECT_TRUE(cached({"--max-age", "1.5h", "--threads", "1"}));
}

TEST_F(Job, ACachedReportIsTheSameReport) {
  write_file(db / "odd\\name", "");
  json first = report({"--cached"});
  json second = report({"--cached"});
  EXPECT_LT(second["coverage"]["bytes_read"], 4096);
  for (json* each : {&first, &second})
    (*each)["coverage"].erase("bytes_read"), (*each)["coverage"].erase("cached");
  EXPECT_EQ(first, second);
  EXPECT_THAT(command({"check", db, "--cached"}).out,
              testing::AllOf(HasSubstr("odd\\\\name is not"), HasSubstr("; cached")));
}

TEST_F(Job, AWeakerCheckNeverStandsIn) {
  for (const Strings& weaker : std::vector<Strings>{{"--quick"},
                                                    {"--hash", "xxh3"},
                                                    {"--no-manifest"},
                                                    {"--only", "*"},
                                                    {"--ignore", "truncated"},
                                                    {"--sample", "5%", "--seed", "1"},
                                                    {"--shard", "0/2"},
                                                    {}}) {
    EXPECT_FALSE(cached(weaker));
  }
  for (const char* stronger : {"--records", "--direct", "--strict", "--decode"})
    EXPECT_FALSE(cached({stronger}));
}

TEST_F(Job, AFailureIsNotRemembered) {
  corrupt(7);
  EXPECT_FALSE(cached());
  EXPECT_FALSE(cached());
}

TEST_F(Job, AFailureRevokesThePassesOfItsDatasetAndOfWhatOverlapsIt) {
  const fs::path root = image_folder(dir / "images");
  make_manifest(root);
  const auto recalled = [&] {
    Strings parts;
    for (const char* part : {".", "cat", "cat/1.jpg", "dog"}) {
      if (check(root / part, with(&CheckOptions::cached, true)).report.coverage.cached)
        parts.emplace_back(part);
    }
    return parts;
  };
  recalled();
  EXPECT_EQ(recalled(), (Strings{".", "cat", "cat/1.jpg", "dog"}));
  {
    // The drive has lost the bytes, and the file's times say nothing of it.
    const FailingIo rot({.file = root / "cat/1.jpg", .reads_zeros = true});
    EXPECT_EQ(check(root / "cat", with(&CheckOptions::hash, Hash::kXxh3)).bad, Strings{"file-corrupt 1.jpg"});
  }
  EXPECT_EQ(recalled(), Strings{"dog"});
  EXPECT_EQ(recalled().size(), 4);
}

TEST_F(Job, AFailureRevokesAPassThatIsStillBeingMade) {
  {
    const FailingIo failing({.file = file, .meanwhile = [&] {
                               EXPECT_EQ(shell(R"("$dsverify" check --only absent "$1")", {db}).exit_code, 3);
                             }});
    EXPECT_FALSE(cached());
  }
  EXPECT_FALSE(cached());
  EXPECT_TRUE(cached());
}

TEST_F(Job, ACacheThatCannotBeUsedCostsOnlyTime) {
  write_file(cache, "a file in its way");
  EXPECT_EQ(report({"--cached"})["verdict"], "ok");
  CacheIn::move_to(db / "inside");
  EXPECT_EQ(report({"--cached"})["verdict"], "ok");
  EXPECT_FALSE(fs::exists(db / "inside"));
}

TEST_F(Job, RanksThatWaitShareOneVerdictAndOutliveAKilledHolder) {
  const std::string script = R"sh(
    "$dsverify" check --cached "$1" >/dev/null; rm "$2"/*.pass
    exec 9<"$(echo "$2"/*.lock)"; flock 9
    sleep 600 & holder=$!
    exec 9<&-
    for rank in 1 2 3 4 5 6 7 8; do
      "$dsverify" check --cached --json "$1" >rank$rank &
      until ls -l /proc/$!/fd | grep -q '\.lock'; do :; done
    done
    kill -KILL $holder; wait; cat rank? | grep -oE '"(verdict|cached)":[^,]*' | sort | uniq -c | tr -s ' ')sh";
  EXPECT_EQ(shell(script, {db, cache}).out,
            " 1 \"cached\":false\n 7 \"cached\":true\n 8 \"verdict\":\"ok\"\n");
  corrupt(7);
  EXPECT_EQ(shell(script, {db, cache}).out,
            " 1 \"cached\":false\n 7 \"cached\":true\n 8 \"verdict\":\"damaged\"\n");
}

TEST_F(Job, RunCachesByDefaultAndRefusesAShard) {
  const auto run = [&](const std::string& flags) {
    return shell("\"$dsverify\" run \"$1\" \"$1\" " + flags + " -- true", {db});
  };
  EXPECT_THAT(run("").err, testing::AllOf(HasSubstr("; cached"), HasSubstr("OK  2 datasets\n")));
  EXPECT_THAT(run("--no-cache").err, Not(HasSubstr("; cached")));
  const CommandResult result = run("--shard 0/2");
  EXPECT_EQ(result.exit_code, 122);
  EXPECT_THAT(result.err, HasSubstr("no ground to start training"));
}

TEST(SharedMemory, ASmallOneIsWarnedOf) {
  EXPECT_THAT(cli::shared_memory_warning({64 * kMiB, 64 * kMiB, 64 * kMiB}), HasSubstr("only 67.1 MB free"));
  EXPECT_EQ(cli::shared_memory_warning({8 * kGiB, kGiB, kGiB}), "");
  EXPECT_EQ(cli::shared_memory_warning({0, 0, 0}), "");
}

TEST_F(Job, AWriteThroughAMappingEndsAPass) {
  const std::string script = R"script(python3 - "$dsverify" <<'END'
import mmap, subprocess, sys, tempfile
for place in "/var/tmp", "/dev/shm":
    with tempfile.TemporaryDirectory(dir=place) as folder, open(folder + "/array", "w+b") as file:
        file.truncate(8192)
        array = mmap.mmap(file.fileno(), 0)
        array[0] = 1
        dsverify = lambda *words: print(subprocess.run([sys.argv[1], *words, folder], capture_output=True).returncode, end=" ")
        dsverify("manifest")
        dsverify("check", "--cached")
        array[0] = 2
        dsverify("check", "--cached")
END)script";
  EXPECT_EQ(shell(script).out, "0 0 1 0 0 1 ");
}

TEST_F(Job, NothingIsRememberedWhereThereIsNoChangeTime) {
  // An mtime that is not older than the ctime is all that a driver without one can show.
  fs::last_write_time(file, fs::file_time_type::clock::now() + std::chrono::hours(1));
  for (const uint32_t type :
       std::to_array<uint32_t>({MSDOS_SUPER_MAGIC, EXFAT_SUPER_MAGIC, FUSE_SUPER_MAGIC})) {
    fs::remove_all(cache);
    const FailingIo mounted({.file_system_type = type});
    EXPECT_FALSE(cached());
    EXPECT_FALSE(cached()) << type;
    make_manifest(db, with<ManifestOptions>(&ManifestOptions::overwrite, true));
    EXPECT_EQ(try_manifest(db, with<ManifestOptions>(&ManifestOptions::update, true)).findings,
              Strings{"note all-read"});
  }
  const FailingIo mounted({.file_system_type = FUSE_SUPER_MAGIC});
  fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::hours(1));
  EXPECT_FALSE(cached());
  EXPECT_TRUE(cached());
}

TEST_F(Job, APassDoesNotOutliveAnImageOutsideTheDataset) {
  const CheckOptions options = with(&CheckOptions::cached, true, &Options::decode, true);
  Records files{{"outside.jpg", jpeg(9)}};
  for (size_t i = 0; i < 9; ++i) {
    files["data/images/" + key(i) + ".jpg"] = jpeg(i);
    files["data/train.txt"] += (dir / "data/images" / key(i)).string() + ".jpg 0\n";
  }
  write_files(dir.path(), files);
  check_bare(dir / "data", options);
  EXPECT_TRUE(check_bare(dir / "data", options).report.coverage.cached);

  write_file(dir / "data/train.txt", files["data/train.txt"] + (dir / "outside.jpg").string() + " 0\n");
  EXPECT_EQ(check_bare(dir / "data", options).findings, kNone);
  fs::remove(dir / "outside.jpg");
  EXPECT_EQ(check_bare(dir / "data", options).findings, Strings{"error file-missing"});
}

TEST_F(Job, ALinkThatIsSwitchedMeanwhileLeavesNoPass) {
  fs::copy(db, dir / "other");
  const fs::path link = dir / "current";
  const auto point_at = [&](const fs::path& copy) {
    fs::remove(link);
    fs::create_directory_symlink(copy, link);
  };
  point_at(db);
  const CheckOptions cached = with(&CheckOptions::cached, true);
  {
    const FailingIo switching({.file = file, .meanwhile = [&] { point_at(dir / "other"); }});
    EXPECT_THAT(check(link, cached).findings, testing::Contains("unverified changed-during-check"));
  }
  point_at(db);
  EXPECT_FALSE(check(link, cached).report.coverage.cached);
}

TEST_F(Job, AVersionThatIsPublishedMeanwhileIsNoDamage) {
  write_file(db / "labels.csv", "old");
  make_manifest(db, with<ManifestOptions>(&ManifestOptions::overwrite, true));
  fs::copy(db, dir / "next");
  write_file(dir / "next/labels.csv", "new");
  make_manifest(dir / "next", with<ManifestOptions>(&ManifestOptions::overwrite, true));
  const auto publish = [&] {
    for (const char* name : {"labels.csv", "dsverify.manifest"}) fs::rename(dir / "next" / name, db / name);
  };
  const FailingIo publishing({.file = file, .meanwhile = publish});
  const Outcome outcome = check(db);
  EXPECT_EQ(outcome.findings, Strings{"unverified changed-during-check"});
  EXPECT_EQ(outcome.bad, kNone);
  EXPECT_FALSE(outcome.report.coverage.complete);
}

}  // namespace
}  // namespace dsverify::test
