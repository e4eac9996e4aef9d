// What sync, run --from and repair keep, and how undo brings it back.
#include "formats/manifest/reader.hpp"
#include "support/failing_io.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

class Kept : public testing::Test {
 protected:
  void SetUp() override {
    write_files(source, {{"notes.csv", "a,1\n"}});
    write_database(source / "db", numbered_records(60, 40'000));
    publish(source);
    ASSERT_EQ(command({"sync", source, copy}).exit_code, 0);
  }

  static void publish(const fs::path& root) {
    make_manifest(root, with<ManifestOptions>(&ManifestOptions::overwrite, true));
  }

  // Its files, its folders and its manifest.
  static Records state_of(const fs::path& root) {
    Records state = files_below(root);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
      if (entry.is_directory()) state[entry.path().lexically_relative(root)] = "a folder";
    }
    std::erase_if(state, [](const auto& file) {
      return file.first.ends_with("lock.mdb") || file.first.starts_with("dsverify.manifest.") ||
             file.first.starts_with(".dsverify");
    });
    return state;
  }

  uint64_t bytes_kept() const {
    uint64_t bytes = 0;
    for (const auto& [path, content] : files_below(copy))
      bytes += path.starts_with("dsverify.manifest.kept") ? content.size() : 0;
    return bytes;
  }

  // The command has to name the file, and undo has to bring back all that there was.
  static void expect_undoable(const fs::path& root, const Strings& words, const std::string& named) {
    const Records before = state_of(root);
    const CommandResult result = command(words);
    EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
    EXPECT_THAT(result.out + result.err,
                AllOf(HasSubstr(named), HasSubstr("dsverify undo " + root.string())));
    EXPECT_EQ(check(root, with(&Options::strict, true)).findings, kNone);
    EXPECT_EQ(command({"undo", root}).exit_code, 0);
    EXPECT_TRUE(state_of(root) == before);
  }

  void make_next_version() const {
    ++version;
    fs::remove_all(source / "dog");
    write_files(source,
                {{"dog", "now a file"}, {"fox/" + std::to_string(version) + ".jpg", jpeg(version + 50)}});
    Environment(source / "db").commit([&](Transaction& txn) {
      txn.put(key(7 * version), noise(key(version), 40'000));
    });
    publish(source);
  }

  // Stops `work` at each step in turn, from the state that the copy is in now.
  void at_each_step(bool (*stop)(uint64_t, const std::function<void()>&), const std::function<void()>& work,
                    const std::function<void()>& afterwards) const {
    shell(R"(cp -a "$1" "$2")", {copy, dir / "start"});
    for (uint64_t steps = 0;; ++steps) {
      SCOPED_TRACE(steps);
      shell(R"(rm -r "$1"; cp -a "$2" "$1")", {copy, dir / "start"});
      if (!stop(steps, work)) {
        EXPECT_GT(steps, 10U);
        return;
      }
      afterwards();
    }
  }

  void expect_safe_steps(bool (*stop)(uint64_t, const std::function<void()>&)) const {
    write_files(copy, {{"cat/mine.jpg", jpeg(77)}, {"notes.csv", "a week of work"}});
    publish(copy);
    const Records mine = state_of(copy);
    make_next_version();
    const auto syncing = [&] { sync(source, copy, with<SyncOptions>(&Options::threads, 1)); };
    at_each_step(stop, syncing, [&] {
      undo(copy);
      EXPECT_TRUE(state_of(copy) == mine);
    });
    fs::remove_all(dir / "start");
    at_each_step(
        stop, [&] { undo(copy, with<UndoOptions>(&Options::threads, 1)); },
        [&] {
          EXPECT_TRUE(state_of(copy) == mine || state_of(copy) == state_of(source) || !check(copy).ok());
          undo(copy);
          EXPECT_TRUE(state_of(copy) == mine);
        });
  }

  TempDir dir{"/dev/shm"};
  fs::path source = image_folder(dir / "source");
  fs::path copy = dir / "copy";
  mutable size_t version = 0;
};

TEST_F(Kept, EveryCommandKeepsAnEditAndNamesItEvenWhenQuiet) {
  write_file(copy / "notes.csv", "a week of work\n");
  fs::permissions(copy / "notes.csv", fs::perms{0640});
  fs::remove_all(copy / "dog");
  const fs::file_time_type edited = fs::last_write_time(copy / "notes.csv");
  expect_undoable(copy, {"sync", source, copy, "-q"}, "notes.csv");
  expect_undoable(copy, {"run", copy, "--from", source, "-q", "--", "true"}, "notes.csv");
  expect_undoable(copy, {"repair", copy, "--from", source, "-q"}, "notes.csv");
  EXPECT_EQ(fs::last_write_time(copy / "notes.csv"), edited);
  EXPECT_EQ(fs::status(copy / "notes.csv").permissions(), fs::perms{0640});
  EXPECT_EQ(bytes_kept(), 0U);
  EXPECT_EQ(command({"undo", copy}).exit_code, 3);
}

TEST_F(Kept, ADryRunNamesWhatWouldBeKeptOrPutBack) {
  write_file(copy / "notes.csv", "mine");
  Records before = files_below(copy);
  EXPECT_THAT(command({"sync", source, copy, "--dry-run"}).out, HasSubstr("notes.csv"));
  EXPECT_TRUE(files_below(copy) == before);
  sync(source, copy);
  before = files_below(copy);
  EXPECT_THAT(command({"undo", copy, "--dry-run"}).out, HasSubstr("would put back notes.csv"));
  command({"undo", copy, "--dry-run", "--discard"});
  EXPECT_TRUE(files_below(copy) == before);
  EXPECT_EQ(command({"undo", copy, "--discard"}).exit_code, 0);
  EXPECT_EQ(bytes_kept(), 0U);
}

TEST_F(Kept, SwappedArgumentsAndOtherDatasetsCostNothing) {
  make_next_version();
  expect_undoable(source, {"sync", copy, source}, "fox/1.jpg");
  write_files(dir / "dogs", {{"pug/1.jpg", jpeg(90)}});
  publish(dir / "dogs");
  expect_undoable(dir / "dogs", {"sync", source, dir / "dogs"}, "pug/1.jpg");
  write_database(dir / "bare/db", numbered_records(5, 10));
  expect_undoable(dir / "bare", {"sync", source, dir / "bare"}, "db/data.mdb");
}

TEST_F(Kept, AFollowerKeepsNothingWhileSomeSourceHasItsVersion) {
  make_next_version();
  EXPECT_EQ(sync(source, copy).findings.size(), 0U);
  fs::copy(source, dir / "mirror", fs::copy_options::recursive);
  write_file(dir / "mirror/notes.csv", "newer");
  publish(dir / "mirror");
  EXPECT_EQ(sync(dir / "mirror", copy).findings.size(), 0U);
  EXPECT_EQ(bytes_kept(), 0U);
  fs::remove_all(dir / "mirror");
  expect_undoable(copy, {"sync", source, copy}, "notes.csv");
}

TEST_F(Kept, ASourceThatHasLostItsFilesVouchesForNothing) {
  publish(write_files(dir / "other", {{"x.jpg", jpeg(90)}}));
  fs::remove(source / "cat/1.jpg");
  expect_undoable(copy, {"sync", dir / "other", copy}, "cat/1.jpg");
  fs::create_symlink(copy / "cat/1.jpg", source / "cat/1.jpg");
  expect_undoable(copy, {"sync", dir / "other", copy}, "cat/1.jpg");
}

TEST_F(Kept, AClassThatIsDroppedGoesOrIsNamed) {
  write_files(source, {{"ant/1.jpg", jpeg(70)}, {"bee/1.jpg", jpeg(71)}});
  publish(source);
  sync(source, copy);
  write_files(copy, {{"ant/.DS_Store", "Finder's"}, {"bee/notes.txt", "mine"}});
  for (const char* folder : {"ant", "bee"}) fs::remove_all(source / folder);
  publish(source);
  EXPECT_THAT(command({"sync", source, copy}).out, HasSubstr("the folder bee has no images"));
  EXPECT_FALSE(fs::exists(copy / "ant"));
  EXPECT_EQ(read_file(copy / "bee/notes.txt"), "mine");
  undo(copy);
  EXPECT_EQ(read_file(copy / "ant/.DS_Store"), "Finder's");
}

TEST_F(Kept, WhatFollowsADatabaseIsKeptUnlessItIsBlank) {
  fs::resize_file(copy / "db/data.mdb", 20 * kMiB);
  make_next_version();
  EXPECT_EQ(sync(source, copy).findings.size(), 0U);
  write_file(copy / "db/data.mdb", read_file(copy / "db/data.mdb") + std::string(kMiB, '\0') + "mine");
  make_next_version();
  EXPECT_THAT(command({"sync", source, copy}).out, HasSubstr("db/data.mdb"));
}

TEST_F(Kept, OfALargeFileOnlyTheOverwrittenExtentsAreKept) {
  flip(copy / "db/data.mdb", 700'000);
  expect_undoable(copy, {"repair", copy, "--from", source}, "db/data.mdb");
  sync(source, copy);
  EXPECT_THAT(bytes_kept(), testing::AllOf(testing::Ge(512 * kKiB), testing::Lt(520 * kKiB)));
  undo(copy, with<UndoOptions>(&UndoOptions::discard, true));
  fs::resize_file(copy / "db/data.mdb", 700'000);
  expect_undoable(copy, {"sync", source, copy}, "db/data.mdb");
}

TEST_F(Kept, AFileThatIsKeptInPartOutlivesLaterVersions) {
  flip(copy / "db/data.mdb", 700'000);
  const std::string mine = read_file(copy / "db/data.mdb");
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(sync(source, copy).verdict, Verdict::kOk);
    make_next_version();
  }
  EXPECT_THAT(command({"undo", copy}).out, HasSubstr("kept from another version"));
  EXPECT_TRUE(read_file(copy / "db/data.mdb") == mine);
}

TEST_F(Kept, NoPatchGoesOverWhatHasBeenWrittenSince) {
  flip(copy / "db/data.mdb", 700'000);
  sync(source, copy);
  Environment(copy / "db").commit([](Transaction& txn) { txn.put("mine", "x"); });
  const Records before = files_below(copy);
  EXPECT_EQ(command({"undo", copy}).exit_code, 1);
  EXPECT_TRUE(files_below(copy) == before);
  EXPECT_EQ(command({"undo", copy, "--ignore", "undo-refused"}).exit_code, 0);
  EXPECT_EQ(command({"undo", copy}).exit_code, 0);
  EXPECT_TRUE(read_file(copy / "db/data.mdb") == before.at("db/data.mdb"));
}

TEST_F(Kept, UndoGoesBackInTimeAndLosesNothingItself) {
  for (const char* text : {"first", "second"}) {
    write_file(copy / "notes.csv", text);
    sync(source, copy);
  }
  write_file(copy / "notes.csv", "third");
  for (const char* text : {"second", "first", "third"}) {
    EXPECT_EQ(undo(copy).verdict, Verdict::kOk);
    EXPECT_EQ(read_file(copy / "notes.csv"), text);
  }
}

TEST_F(Kept, UndoDropsOnlyTheBytesThatItHasSeenAtTheSource) {
  for (const auto& [path, offset] : {std::pair{"notes.csv", uint64_t{2}}, {"db/data.mdb", kMiB}}) {
    const Records synced = state_of(copy);
    flip(copy / path, offset);
    sync(source, copy);
    flip(source / path, offset + 1);
    EXPECT_EQ(undo(copy).verdict, Verdict::kOk);
    EXPECT_EQ(undo(copy).verdict, Verdict::kOk);
    EXPECT_TRUE(state_of(copy) == synced) << path;
    flip(source / path, offset + 1);
    EXPECT_EQ(undo(copy).verdict, Verdict::kOk);
    EXPECT_EQ(bytes_kept(), 0U);
    sync(source, copy, with<SyncOptions>(&SyncOptions::discard, true));
  }
}

TEST_F(Kept, AnImageThatWasMovedToAnotherClassGoesThereAgain) {
  fs::create_directory(copy / "fox");
  fs::rename(copy / "cat/1.jpg", copy / "fox/1.jpg");
  expect_undoable(copy, {"repair", copy, "--from", source}, "fox/1.jpg");
}

TEST_F(Kept, AFileThatIsMovedBackHasANameAtEveryStep) {
  fs::rename(copy / "cat/1.jpg", copy / "dog/1.jpg");
  at_each_step(
      kill_after_steps,
      [&] { repair(copy, with<RepairOptions>(&RepairOptions::from, {source}, &Options::threads, 1U)); },
      [&] { EXPECT_TRUE(fs::exists(copy / "cat/1.jpg") || fs::exists(copy / "dog/1.jpg")); });
}

TEST_F(Kept, DamageToWhatIsKeptIsNeverPutBack) {
  write_file(copy / "notes.csv", "a week of work");
  sync(source, copy);
  for (const char* name : {"dsverify.manifest.kept-1-bytes", "dsverify.manifest.kept-1"}) {
    flip(copy / name, 5);
    EXPECT_NE(undo(copy).verdict, Verdict::kOk);
    EXPECT_EQ(read_file(copy / "notes.csv"), "a,1\n");
  }
}

TEST_F(Kept, WithNoRoomToKeepNothingChangesUnlessItIsDiscarded) {
  write_file(copy / "notes.csv", noise("mine", 3 * kMiB));
  const Records before = files_below(copy);
  const FailingIo full({.free_blocks = 100});
  for (const Strings& words :
       {Strings{"sync", source, copy, "--json"}, {"repair", copy, "--from", source, "--json"}}) {
    EXPECT_THAT(command(words).out, HasSubstr("no-room"));
    EXPECT_TRUE(files_below(copy) == before);
  }
  EXPECT_EQ(command({"sync", source, copy, "--discard"}).exit_code, 0);
  EXPECT_EQ(bytes_kept(), 0U);
}

TEST_F(Kept, ALimitOnTheSizeOfFilesIsNoRoomToo) {
  write_file(copy / "notes.csv", noise("mine", 3 * kMiB));
  const CommandResult result =
      shell(R"(ulimit -f 999; "$dsverify" run "$2" --from "$1" -- true)", {source, copy});
  EXPECT_EQ(result.exit_code, 123);
  EXPECT_THAT(result.err, HasSubstr("too little room to keep"));
}

TEST_F(Kept, WithNoRoomForTwoVersionsOnlyADiscardRemovesFirst) {
  fs::remove_all(source / "db");
  write_file(source / "other.bin", noise("other", 2 * kMiB));
  publish(source);
  const FailingIo full({.free_blocks = 100});
  EXPECT_EQ(command({"sync", source, copy}).exit_code, 3);
  EXPECT_EQ(command({"sync", source, copy, "--discard"}).exit_code, 0);
  EXPECT_TRUE(state_of(copy) == state_of(source));
}

TEST_F(Kept, AKillAtAnyStepOfASyncOrItsUndoLosesNothing) { expect_safe_steps(kill_after_steps); }

TEST_F(Kept, AFullDiskAtAnyStepOfASyncOrItsUndoLosesNothing) { expect_safe_steps(fill_disk_after_steps); }

TEST_F(Kept, AnEditAfterAKillAtAnyStepIsKept) {
  write_file(source / "notes.csv", "newer");
  make_next_version();
  at_each_step(
      kill_after_steps, [&] { sync(source, copy, with<SyncOptions>(&Options::threads, 1)); },
      [&] {
        write_file(copy / "notes.csv", "made in between");
        EXPECT_EQ(sync(source, copy).verdict, Verdict::kOk);
        EXPECT_TRUE(state_of(copy) == state_of(source));
        undo(copy);
        EXPECT_EQ(read_file(copy / "notes.csv"), "made in between");
      });
}

TEST_F(Kept, AHalfWrittenExtentIsFinished) {
  make_next_version();
  shell(R"(cp -a "$1" "$2")", {copy, dir / "start"});
  for (uint64_t writes = 0; writes < 9; ++writes) {
    shell(R"(rm -r "$1"; cp -a "$2" "$1")", {copy, dir / "start"});
    kill_after_writes(writes, [&] { sync(source, copy, with<SyncOptions>(&Options::threads, 1)); });
    EXPECT_EQ(sync(source, copy).findings.size(), 0U) << writes;
  }
}

TEST_F(Kept, AFolderOfVersionControlThatIsThereIsLeftAlone) {
  write_files(source, {{".git/HEAD", "main"}, {".git/refs/main", "1"}});
  make_manifest(source, with<ManifestOptions>(&ManifestOptions::overwrite, true, &ManifestOptions::include,
                                              Strings{".git"}));
  ASSERT_EQ(sync(source, copy).verdict, Verdict::kOk);
  EXPECT_TRUE(files_below(copy / ".git") == files_below(source / ".git"));
  write_file(copy / ".git/HEAD", "mine");
  fs::remove_all(copy / ".git/refs");
  for (const Strings& words : {Strings{"sync", source, copy}, {"repair", copy, "--from", source}}) {
    const CommandResult result = command(words);
    EXPECT_EQ(result.exit_code, 0);
    EXPECT_THAT(result.out, HasSubstr(".git belongs to version control"));
  }
  publish(source);
  EXPECT_EQ(sync(source, copy).verdict, Verdict::kOk);
  EXPECT_EQ(files_below(copy / ".git"), (Records{{"HEAD", "mine"}}));
}

TEST_F(Kept, RepairMendsAManifestButTakesNoOtherVersions) {
  const std::string whole = read_file(source / "dsverify.manifest");
  std::string flipped = whole;
  flipped[whole.size() - 3] ^= 1;
  for (const std::string& damaged :
       {first_half(whole), std::string(whole).replace(600, 512, 512, '\0'), flipped}) {
    write_file(copy / "dsverify.manifest", damaged);
    EXPECT_EQ(command({"repair", copy, "--from", source}).exit_code, 0);
    EXPECT_TRUE(read_file(copy / "dsverify.manifest") == whole);
  }
  make_next_version();
  write_file(copy / "dsverify.manifest", first_half(whole));
  const Records before = state_of(copy);
  EXPECT_NE(command({"repair", copy, "--from", source}).exit_code, 0);
  EXPECT_TRUE(state_of(copy) == before);
}

TEST(KeptInVersion1, IsPutBack) {
  const TempDir dir;
  fs::copy(source_file("testdata/kept-v1"), dir.path(), fs::copy_options::recursive);
  EXPECT_EQ(undo(dir.path()).verdict, Verdict::kOk);
  EXPECT_EQ(read_file(dir / "labels.txt"), "mine\n");
  EXPECT_EQ(read_file(dir / "dog/mine.txt"), "only here\n");
  EXPECT_EQ(check(dir.path(), with(&Options::strict, true)).findings, kNone);
}

// The bytes are laid out as that release wrote them, just after it had put the new manifest in place.
TEST_F(Kept, ASyncThatRelease02LeftUnfinishedCarriesOn) {
  make_next_version();
  const std::string checksum(view(manifest::Reader(copy / "dsverify.manifest").checksum()));
  fs::remove(copy / "dsverify.manifest.origin");
  fs::rename(copy / "dsverify.manifest",
             copy / (".dsverify-partial-old-" + to_hex(view(hash::xxh128(checksum)))));
  fs::copy(source / "dsverify.manifest", copy / "dsverify.manifest");
  write_file(copy / ".dsverify-partial-sync", std::string("\0\1\0\0", 4) + checksum);
  EXPECT_EQ(sync(source, copy).verdict, Verdict::kOk);
  EXPECT_TRUE(state_of(copy) == state_of(source));
  for (const auto& [path, content] : files_below(copy)) EXPECT_THAT(path, Not(HasSubstr("partial")));
}

}  // namespace
}  // namespace dsverify::test
