// The cache of passes, samples, shards and merge.
#include <fmt/format.h>
#include <linux/magic.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "cli/job.hpp"
#include "support/archives.hpp"
#include "support/failing_io.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

using nlohmann::json;

class Job : public testing::Test {
 protected:
  Job() {
    setenv("DSVERIFY_CACHE_DIR", cache.c_str(), 1);
    make_manifest(db);
  }
  void corrupt(size_t record) const { flip(file, Anatomy(file).run_of(key(record)) + 100); }
  json report(Strings flags) const {
    flags.insert(flags.begin(), {"check", db, "--json"});
    return json::parse(command(flags).out);
  }
  bool cached(Strings flags = {}) const {
    flags.emplace_back("--cached");
    return report(flags)["coverage"]["cached"];
  }
  Strings shards(const Strings& flags = {}, size_t count = 4) const {
    Strings paths;
    for (size_t i = 0; i < count; ++i) {
      Strings words = flags;
      words.insert(words.end(), {"--shard", fmt::format("{}/{}", i, count)});
      write_file(paths.emplace_back(dir / fmt::format("{}.json", i)), report(words).dump());
    }
    return paths;
  }
  static CommandResult merge(Strings paths) {
    paths.insert(paths.begin(), "merge");
    return command(paths);
  }

  TempDir dir{"/var/tmp"};  // /tmp may be in memory, where no pass is remembered
  fs::path cache = dir / "cache";
  fs::path db = write_database(dir / "db", numbered_records(200, 40'000));
  fs::path file = db / "data.mdb";
};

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
  setenv("DSVERIFY_CACHE_DIR", (db / "inside").c_str(), 1);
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

TEST_F(Job, MergeCountsPastWhatEachShardShows) {
  Records files;
  for (size_t i = 0; i < 200; ++i) files[key(i)] = "good";
  make_manifest(db = write_files(dir / "files", files));
  for (auto& [name, content] : files) write_file(db / name, "evil");
  Strings words = shards({}, 2);
  words.emplace_back("--json");
  EXPECT_EQ(json::parse(merge(words).out)["findings"], report({})["findings"]);
}

TEST_F(Job, MergeHoldsShardsToATotalThatNoneOfThemCouldCount) {
  db = dir / "shards";
  for (size_t i = 0; i < 4; ++i) write_file(db / (key(i) + ".tar"), tar_of(labelled_images(3, 3 * i)));
  write_file(db / "__len__", "13");
  EXPECT_THAT(merge(shards({"--no-manifest"})).out, HasSubstr("DAMAGED"));
  write_file(db / "__len__", "12");
  EXPECT_EQ(merge(shards({"--no-manifest"})).exit_code, 0);
}

TEST_F(Job, ASampleIsRoundedUpAndRepeatable) {
  const json coverage = report({"--sample", "20%", "--seed", "5"})["coverage"];
  EXPECT_EQ(coverage["sample"], json::parse(R"({"percent": 20, "seed": 5})"));
  EXPECT_EQ(divide_up(coverage["bytes_read"].get<uint64_t>() - 4096, 512 * kKiB), 4U);  // of 16 extents
  EXPECT_THAT(command({"check", db, "--sample", "1%"}).out,
              testing::ContainsRegex("a 1% sample with --seed [0-9]+"));

  make_manifest(image_folder(dir / "images", 20));
  for (const auto& entry : fs::recursive_directory_iterator(dir / "images")) {
    if (entry.path().extension() == ".jpg") flip(entry, 1000);
  }
  const auto sampled = [&](uint64_t seed) {
    return check(dir / "images", with(&CheckOptions::sample, 11.0, &CheckOptions::seed, seed)).bad;
  };
  EXPECT_EQ(sampled(1).size(), 3U);
  EXPECT_EQ(sampled(1), sampled(1));
  EXPECT_NE(sampled(1), sampled(2));
}

TEST_F(Job, ShardsDivideEveryKindOfCheckAndMissNothing) {
  for (const Strings& flags : std::vector<Strings>{{}, {"--records"}, {"--no-manifest"}}) {
    const Strings paths = shards(flags);
    for (const std::string& path : paths)
      EXPECT_LT(json::parse(read_file(path))["coverage"]["bytes_read"], fs::file_size(file) * 3 / 10);
    EXPECT_EQ(merge(paths).exit_code, 0) << merge(paths).out;
  }
  Environment(db).compact_into(dir / "packed");
  fs::copy(db / "dsverify.manifest", dir / "packed");
  for (const char* copy : {"db", "packed"}) {
    db = dir / copy;
    file = db / "data.mdb";
    for (const size_t record : {0U, 51U, 199U}) {
      corrupt(record);
      for (const Strings& flags : std::vector<Strings>{{}, {"--records"}}) {
        const CommandResult result = merge(shards(flags, 3));
        EXPECT_EQ(result.exit_code, 1);
        EXPECT_THAT(result.out, HasSubstr(key(record)));
      }
      corrupt(record);
    }
  }
}

TEST_F(Job, APartAnswersForValuesThatStartOutsideIt) {
  const uint64_t border = 8 * 512 * kKiB;  // between two shards
  const Anatomy anatomy(file);
  size_t across = 0;
  while (anatomy.run_of(key(across)) >= border || anatomy.run_of(key(across)) + 40'000 <= border) ++across;
  const uint64_t size_field = anatomy.node_of(key(across));
  for (const uint64_t offset : {border, size_field}) {
    flip(file, offset);
    int caught = 0;
    for (uint64_t seed = 0; seed < 12; ++seed) {
      CheckOptions options = with(&CheckOptions::sample, 50.0, &CheckOptions::seed, seed);
      const bool seen = !check(db, options).ok();
      options.records = true;
      if (!seen) continue;
      ++caught;
      EXPECT_EQ(check(db, options).bad, each("record-corrupt", {key(across)})) << seed;
      options.ignore = {"record-corrupt"};
      EXPECT_EQ(check(db, options).report.findings.at(0).count, 1U) << seed;
    }
    EXPECT_GT(caught, 2);
    flip(file, offset);
  }
}

TEST_F(Job, OnlyACopyThatIsProvedSoundIsOfferedANewManifest) {
  const auto offered = [](const fs::path& dataset, const CheckOptions& options = {}) {
    return check(dataset, options).text.find("manifest --update") != std::string::npos;
  };
  const fs::path packed = dir / "packed";
  Environment(db).compact_into(packed);
  EXPECT_FALSE(offered(packed, with(&CheckOptions::manifest, db / "dsverify.manifest")));
  fs::copy(db / "dsverify.manifest", packed);
  EXPECT_TRUE(offered(packed));
  EXPECT_THAT(check(packed, with(&CheckOptions::sample, 10.0)).text,
              testing::AllOf(HasSubstr("in the part that was checked"), Not(HasSubstr("--update"))));

  const fs::path images = write_files(dir / "images", {{"val/a.jpg", jpeg(1)}});
  make_manifest(images);
  write_file(images / "val/b.jpg", jpeg(2));
  EXPECT_TRUE(offered(images));
  EXPECT_FALSE(offered(images / "val"));
  EXPECT_FALSE(offered(images, with(&CheckOptions::fail_fast, true)));
  flip(images / "val/a.jpg", 1000);
  EXPECT_FALSE(offered(images));
}

TEST_F(Job, ShardsDecodeEachSampleOnce) {
  db = image_folder(dir / "mixed", 9);
  write_database(db / "ocr", recognition_records(700));
  make_manifest(db);
  Strings words = shards({"--decode"}, 5);
  words.emplace_back("--json");
  const json merged = json::parse(merge(words).out);
  EXPECT_EQ(merged["verdict"], "ok");
  EXPECT_EQ(merged["coverage"]["decoded"], 709);
  EXPECT_EQ(merged["coverage"]["complete"], true);
}

TEST_F(Job, AShardThatHoldsOnlyTheDamageStillNamesIt) {
  Records records;
  for (size_t i = 0; i < 8; ++i)
    records[key(i)] = i == 5 ? std::string(600'000, '\0') : jpeg(i) + std::string(600'000, 'x');
  db = write_database(dir / "images", records);
  EXPECT_THAT(merge(shards({"--decode", "--no-manifest"}, 10)).out,
              HasSubstr("1 sample does not load\n       00000005"));

  db = write_files(dir / "yolo", {{"images/day/a.jpg", jpeg(1)},
                                  {"images/night/b.jpg", jpeg(2)},
                                  {"labels/day/a.txt", "0 .5 .5 .1 .1"},
                                  {"labels/night/b.txt", "0 .5 .5 .1 .1"}});
  EXPECT_EQ(merge(shards({"--classes", "1", "--no-manifest"})).exit_code, 0);
  write_file(db / "labels/night/b.txt", std::string(13, '\0'));
  EXPECT_EQ(merge(shards({"--classes", "1", "--no-manifest"})).exit_code, 1);
}

TEST_F(Job, MergeRefusesWhatDoesNotCoverOneCopy) {
  const auto refuses = [&](const Strings& paths, const std::string& why) {
    const CommandResult result = merge(paths);
    EXPECT_EQ(result.exit_code, 3) << why;
    EXPECT_THAT(result.out, HasSubstr(why));
  };
  refuses(shards({"--quick"}), "--quick left part");
  refuses(shards({"--decode"}), "no sample is in a format");
  const Strings paths = shards();
  EXPECT_EQ(json::parse(merge({paths[0], "--json"}).out)["findings"][0]["code"], "shards-incomplete");
  refuses({paths[0], paths[1], paths[3]}, "1 of the 4 shards: 2");
  refuses({paths[0], paths[1], paths[2], paths[3], paths[0]}, "given twice");
  const std::vector<std::pair<std::function<std::string()>, std::string>> cases = {
      {[] { return ""; }, "it is empty"},
      {[] { return "{\"schema\": 1"; }, "not the whole output"},
      {[&] { return report({}).dump(); }, "without --shard"},
      {[&] {
         json older = report({"--shard", "1/4"});
         older["coverage"].erase("unopened");
         return older.dump();
       },
       "merge it with the version that made it"},
      {[&] {
         return report({"--shard", "1/2"}).dump();
       },
       "shard 1/2"},
      {[&] {
         return report({"--shard", "1/4", "--hash", "xxh3"}).dump();
       },
       "other options"},
      {[&] {
         return fs::last_write_time(file, {}), report({"--shard", "1/4"}).dump();
       },
       "another copy"}};
  for (const auto& [content, why] : cases) {
    write_file(paths[1], content());
    refuses(paths, why);
  }
}

TEST_F(Job, MergeSaysWhyAShardCouldNotStart) {
  const Strings paths = shards();
  write_file(paths[0], command({"check", dir / "absent", "--shard", "0/4", "--json"}).out);
  const CommandResult result = merge(paths);
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_THAT(result.out, testing::AllOf(HasSubstr("it could not finish"), HasSubstr("No such file"),
                                         Not(HasSubstr("another manifest"))));
}

TEST_F(Job, ShardAutoAsksTheInnermostLauncher) {
  const auto shard = [&](const std::string& variables, const std::string& flag = "auto") {
    return shell("env -i " + variables + R"( "$dsverify" check "$1" --quick --shard )" + flag + " 2>&1", {db})
        .out;
  };
  EXPECT_THAT(shard("SLURM_PROCID=1 SLURM_NTASKS=2"), HasSubstr("shard 1/2"));
  EXPECT_THAT(shard("SLURM_PROCID=1 SLURM_NTASKS=2 RANK=5 WORLD_SIZE=8"), HasSubstr("shard 5/8"));
  EXPECT_THAT(shard("OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=3"), HasSubstr("shard 0/3"));
  EXPECT_THAT(shard("JOB_COMPLETION_INDEX=3", "auto/4"), HasSubstr("shard 3/4"));
  EXPECT_THAT(shard("JOB_COMPLETION_INDEX=3"), HasSubstr("use --shard auto/N"));
  const std::string array =
      "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=1 SLURM_ARRAY_TASK_ID=3 SLURM_ARRAY_TASK_MIN=1 "
      "SLURM_ARRAY_TASK_COUNT=4";
  EXPECT_THAT(shard(array, "auto/4"), HasSubstr("shard 2/4"));
  EXPECT_THAT(shard(array), HasSubstr("shard 0/1"));
  EXPECT_THAT(shard("SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=4"), HasSubstr("start dsverify with srun"));
  EXPECT_THAT(shard("SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2", "auto/4"), HasSubstr("has started 2 tasks"));
  EXPECT_THAT(shard(""), HasSubstr("found no rank"));
  EXPECT_THAT(shard("", "4/4"), HasSubstr("I from 0"));
}

}  // namespace
}  // namespace dsverify::test
