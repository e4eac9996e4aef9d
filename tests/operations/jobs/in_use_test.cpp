// A job that `run` started keeps its version. Each job here is a script that tries to change its own dataset.
#include "operations/jobs/dataset_lock.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

class InUse : public testing::Test {
 protected:
  void SetUp() override {
    make_manifest(source);
    ASSERT_EQ(sync(source, copy).verdict, Verdict::kOk);
  }

  void make_next_version() const {
    write_file(source / "cat/1.jpg", jpeg(99));
    make_manifest(source, with<ManifestOptions>(&ManifestOptions::overwrite, true));
  }

  // In `script`, $1 is the source and $2 the copy.
  CommandResult as_job_on(const fs::path& dataset, const std::string& script) const {
    return shell(
        R"(export dsverify; "$dsverify" run -q "$4" -- bash -c "exec 3<&- 4<&- 5<&-; $3" job "$1" "$2")",
        {source, copy, script, dataset});
  }

  TempDir dir;
  fs::path source = image_folder(dir / "source");
  fs::path copy = dir / "scratch/copy";
};

TEST_F(InUse, ASyncIsRefusedUnderAnyNameOfTheDatasetUntilTheJobEnds) {
  make_next_version();
  fs::create_directory_symlink(copy, dir / "link");
  const Records before = files_below(copy);
  for (const fs::path& dataset : {copy, dir / "link", copy / "cat", copy / "cat/1.jpg", dir / "scratch"}) {
    const CommandResult result = as_job_on(dataset, R"(echo "job $$"; "$dsverify" sync "$1" "$2"; exit $?)");
    EXPECT_EQ(result.exit_code, 1) << dataset << result.err;
    const std::string process = result.out.substr(4, result.out.find('\n') - 4);
    EXPECT_THAT(result.out, AllOf(HasSubstr("a job is using"), HasSubstr("process " + process)));
    EXPECT_TRUE(files_below(copy) == before);
  }
  EXPECT_EQ(sync(source, copy).verdict, Verdict::kOk);
}

TEST_F(InUse, WhatADatasetLinksToIsHeldToo) {
  make_next_version();
  for (const fs::path target : {"cat", "cat/1.jpg"}) {
    fs::remove_all(dir / "view");
    fs::create_directories(dir / "view");
    fs::create_symlink(copy / target, dir / "view" / target.filename());
    make_manifest(dir / "view");
    EXPECT_THAT(as_job_on(dir / "view", R"("$dsverify" sync "$1" "$2")").out, HasSubstr("a job is using"))
        << target;
  }
}

TEST_F(InUse, NoFolderIsMadeAndNoOtherVersionIsRepairedInto) {
  make_next_version();
  const Records before = files_below(copy);
  for (const char* script :
       {R"("$dsverify" sync "$1" "$2/fox")", R"("$dsverify" repair "$2/fox" --from "$1")",
        R"("$dsverify" repair "$2" --from "$1" --manifest "$1/dsverify.manifest")"})
    EXPECT_THAT(as_job_on(copy, script).out, HasSubstr("a job is using"));
  EXPECT_TRUE(files_below(copy) == before);
  EXPECT_FALSE(fs::exists(copy / "fox"));
}

TEST_F(InUse, NoRepairTakesAJobFromTheManifestThatItWasCheckedBy) {
  write_file(copy / "cat/1.jpg", jpeg(99));
  make_manifest(copy / "cat");
  ASSERT_EQ(command({"manifest", copy, "-o", dir / "mine"}).exit_code, 0);
  for (const char* job : {R"("$2/cat")", R"("$2" --manifest "$3")"}) {
    const CommandResult result =
        shell(R"("$dsverify" run -q )" + std::string(job) + R"( -- "$dsverify" repair "$2" --from "$1")",
              {source, copy, dir / "mine"});
    EXPECT_THAT(result.out, HasSubstr("a job is using")) << job << result.err;
    EXPECT_TRUE(read_file(copy / "cat/1.jpg") == jpeg(99));
  }
}

TEST_F(InUse, AJobOnAPartIsRepairedByTheManifestThatItWasCheckedBy) {
  const CommandResult result =
      as_job_on(copy / "cat", R"(echo edited > "$2/cat/1.jpg"; "$dsverify" repair "$2" --from "$1")");
  EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
}

TEST_F(InUse, AJobOnAnotherPartOrCopyHoldsNothingBack) {
  make_next_version();
  EXPECT_EQ(as_job_on(source, R"("$dsverify" run "$2" --from "$1" -- true)").exit_code, 0);
  write_file(copy / "cat/1.jpg", "edited");
  EXPECT_EQ(as_job_on(copy / "dog", R"("$dsverify" sync "$1" "$2")").exit_code, 0);
}

TEST_F(InUse, RepairAndWhatChangesNothingGoAhead) {
  const CommandResult result = as_job_on(copy, R"(set -e
      "$dsverify" run "$2" --from "$1" -- true; "$dsverify" sync "$1" "$2"
      echo edited > "$2/cat/1.jpg"; "$dsverify" repair "$2" --from "$1")");
  EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
}

TEST_F(InUse, OneRunCanStageADatasetAndAPartOfIt) {
  make_manifest(source / "cat");
  const CommandResult result =
      shell(R"("$dsverify" run "$2" "$2/cat" --from "$1" --from "$1/cat" -- true)", {source, copy});
  EXPECT_EQ(result.exit_code, 0) << result.err;
}

TEST_F(InUse, CleanAndUndoAreRefusedToo) {
  write_file(copy / "cat/1.jpg", "edited");
  sync(source, copy);
  EXPECT_THAT(as_job_on(copy, R"("$dsverify" undo "$2" --json)").out, HasSubstr("in-use"));
  write_file(copy / "cat/1.jpg", first_half(jpeg(1)));
  make_manifest(copy, with<ManifestOptions>(&ManifestOptions::overwrite, true));
  EXPECT_THAT(as_job_on(copy, R"("$dsverify" clean "$2" --quarantine "$2.out" --json)").out,
              HasSubstr("in-use"));
  EXPECT_TRUE(fs::exists(copy / "cat/1.jpg"));
}

TEST_F(InUse, ARankThatAsksForItsTurnIsNoJobToTheOneThatWrites) {
  const Dataset dataset = Dataset::of_folder(copy);
  jobs::DatasetLock lock(dataset);
  lock.become(jobs::DatasetLock::Role::kChecker, nullptr);
  EXPECT_FALSE(jobs::find_holder(dataset, {"cat/1.jpg"}, {}));
  EXPECT_TRUE(jobs::find_holder(Dataset::of_folder(copy / "cat"), {"1.jpg"}, {}));
  lock.become(jobs::DatasetLock::Role::kJob, nullptr);
  EXPECT_TRUE(jobs::find_holder(dataset, {"cat/1.jpg"}, {}));
}

TEST_F(InUse, RanksThatStageIntoANewFolderTogetherAllStart) {
  const CommandResult result = shell(R"(
      for round in {1..25}; do
        for rank in {1..6}; do "$dsverify" run -q "$2/$round" --from "$1" -- sleep 0.03 || echo refused & done
        wait
      done)",
                                     {source, dir / "nodes"});
  EXPECT_EQ(result.out, "") << result.err;
}

TEST_F(InUse, OfManyStagingsOfTwoVersionsNoneGivesAJobAMix) {
  fs::copy(source, dir / "other", fs::copy_options::recursive);
  for (const auto& [path, content] : files_below(source))
    write_file(dir / "other" / path, jpeg(content.size()));
  make_manifest(dir / "other", with<ManifestOptions>(&ManifestOptions::overwrite, true));
  const CommandResult result = shell(R"(
      for i in {1..24}; do
        from=$1; (( i % 2 )) && from=$3
        sleep 0.0$(( i % 7 ))
        "$dsverify" run -q "$2" --from "$from" -- bash -c \
          'sleep 0.02; diff -rq -x "dsverify*" "$1" "$2" > /dev/null && echo whole || echo mixed' job "$from" "$2" &
      done; wait)",
                                     {source, copy, dir / "other"});
  EXPECT_THAT(result.out, AllOf(HasSubstr("whole"), Not(HasSubstr("mixed"))));
  EXPECT_THAT(result.err, Not(HasSubstr("does not match")));
}

}  // namespace
}  // namespace dsverify::test
