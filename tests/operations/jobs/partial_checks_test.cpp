// Checks of a part of a dataset: samples, shards, and their merge.
#include "support/archives.hpp"
#include "support/failing_io.hpp"
#include "support/job.hpp"

namespace dsverify::test {
namespace {

using nlohmann::json;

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
  EXPECT_THAT(shard("PMI_RANK=2 PMI_SIZE=4 SLURM_PROCID=0 SLURM_NTASKS=1"), HasSubstr("shard 2/4"));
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
