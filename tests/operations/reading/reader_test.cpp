// liblmdb and libarchive write the data, and judge what a reader has to give.
#include "dsverify/reader.hpp"

#include <gtest/gtest.h>

#include <random>

#include "operations/reading/key_index.hpp"
#include "support/archives.hpp"
#include "support/job.hpp"

namespace dsverify::test {
namespace {

Records all_read_by(const Reader& reader) {
  Records records;
  for (uint64_t position = 0; position < reader.size(); ++position) {
    const std::string name = reader.key_at(position);
    records[name] = reader.read(name).value_or("absent");
  }
  return records;
}

// It fails the test if any value that it gives is wrong.
size_t count_damaged(const Reader& reader, const Records& written) {
  size_t damaged = 0;
  for (const auto& [name, value] : written) {
    try {
      EXPECT_TRUE(reader.read(name) == value) << name;
    } catch (const DamagedRecord&) {
      ++damaged;
    }
  }
  return damaged;
}

using Reading = Job;

TEST(KeyIndex, FindsEveryKeyAndNoOtherWithRoomForOneBlock) {
  reading::KeyIndexWriter writer("/tmp", sizeof(uint32_t));
  constexpr uint32_t kCount = 20'000;
  for (uint32_t i = 0; i < kCount; ++i) writer.add(key(2 * i + 1), view(encode(i)));
  const reading::KeyIndex index = writer.finish(/*budget=*/1);
  ASSERT_EQ(index.size(), kCount);
  const auto expect_found = [&](uint32_t i) {
    EXPECT_EQ(index.key_at(i), key(2 * i + 1));
    EXPECT_EQ(index.facts_of(key(2 * i + 1)), view(encode(i)));
    EXPECT_EQ(index.facts_of(key(2 * i)), std::nullopt);
  };
  for (uint32_t i = 0; i < kCount; ++i) expect_found(i);
  for (uint32_t i = 0; i < 50; ++i) expect_found(i * 7919 % kCount);
  EXPECT_EQ(index.facts_of(key(2 * kCount)), std::nullopt);
}

TEST_F(Reading, GivesWhatLiblmdbDoesInEachOrderOfKeys) {
  for (const unsigned flags : {0U, unsigned{MDB_REVERSEKEY}, unsigned{MDB_INTEGERKEY}}) {
    const fs::path path = dir / std::to_string(flags);
    Environment(path).commit([&](Transaction& txn) {
      const MDB_dbi tree = txn.tree("images", flags);
      for (uint64_t i = 0; i < 3000; ++i)
        txn.put(tree, view(encode(i * 1'000'003)), noise(key(i), i % 50 == 0 ? 5000 : i % 50));
    });
    make_manifest(path);
    for (const bool no_manifest : {false, true}) {
      EXPECT_TRUE(all_read_by(Reader(path, {.no_manifest = no_manifest, .database = "images"})) ==
                  read_database(path, "images"));
      EXPECT_THROW(Reader(path, {.no_manifest = no_manifest}), UsageError);
    }
  }
}

TEST_F(Reading, FindsEachRecordThatTheWalkDoesOnOtherPlatforms) {
  for (const std::string name : {"v1-32le", "v1-64be", "v3-plain", "v3-named", "v3-checksummed"}) {
    write_file(dir / name / "data.mdb", read_file(source_file("testdata/formats/" + name + ".mdb")));
    make_manifest(dir / name);
    std::map<std::string, Records> digests;
    list(dir / name, [&](const ListedItem& item) {
      digests[std::string(item.database)][std::string(item.key.value_or(""))] = item.sha256;
    });
    size_t trees = 0;
    for (const auto& [tree, listed] : digests) {
      try {
        Records read = all_read_by(Reader(dir / name, {.database = tree}));
        for (auto& [its_key, value] : read) value = to_hex(view(hash::sha256(value)));
        EXPECT_TRUE(read == listed) << name << " " << tree;
        ++trees;
      } catch (const UsageError& error) {
        EXPECT_THAT(error.what(), HasSubstr("DUPSORT"));
      }
    }
    EXPECT_GT(trees, 0) << name;
  }
}

TEST_F(Reading, NeverGivesAWrongValueAfterSeededDamage) {
  Records written = numbered_records(600, 60);
  for (size_t i = 0; i < written.size(); i += 20) written[key(i)] = noise(key(i), 6000);
  write_file(dir / "a.tar", tar_of(members_of(written)));
  for (const fs::path& target : {write_database(dir / "small", written, 600) / "data.mdb", dir / "a.tar"}) {
    make_manifest(target);
    const std::string sound = read_file(target);
    size_t damaged = 0;
    for (unsigned seed = 0; seed < 40 * rounds(); ++seed) {
      std::mt19937_64 random(seed);
      write_file(target, sound);
      const Reader before(target);
      ASSERT_TRUE(before.read(key(0)));
      for (int i = 0; i < 8; ++i)
        flip(target, round_down(random() % sound.size(), i % 2 == 0 ? 1 : 4096) + random() % 32,
             random() % 8);
      if (seed % 4 == 0) fs::resize_file(target, random() % sound.size());
      damaged += count_damaged(before, written) + count_damaged(Reader(target), written);
      EXPECT_EQ(before.read("absent"), std::nullopt);
    }
    EXPECT_GT(damaged, 0);
  }
}

TEST_F(Reading, ARecordThatWasDeletedOrAddedIsJudgedByTheManifest) {
  const Reader reader(db);
  Environment(db).commit([&](Transaction& txn) {
    txn.erase(txn.tree(), key(5));
    txn.put("new", "value");
  });
  EXPECT_THROW(reader.read(key(5)), DamagedRecord);
  EXPECT_EQ(reader.read("new"), std::nullopt);
}

TEST_F(Reading, CarriesOnAfterCommitsAndAfterARepair) {
  const Records written = read_database(db);
  fs::copy(db, dir / "copy");
  const Reader reader(db);
  corrupt(7);
  EXPECT_EQ(count_damaged(reader, written), 1);
  ASSERT_EQ(command({"repair", db, "--from", dir / "copy"}).exit_code, 0);
  EXPECT_EQ(count_damaged(reader, written), 0);
  for (size_t i = 0; i < 20; ++i)
    Environment(db).commit([&](Transaction& txn) { txn.put(key(i * 10) + "+", "more"); });
  EXPECT_EQ(count_damaged(reader, written), 0);
}

TEST_F(Reading, DamageRevokesCachedPasses) {
  fs::copy_file(db / "dsverify.manifest", dir / "other.manifest");
  Environment(db).commit([&](Transaction& txn) { txn.put(key(7), "another value"); });
  make_manifest(db, with<ManifestOptions>(&ManifestOptions::overwrite, true));
  cached();
  ASSERT_TRUE(cached());
  EXPECT_THROW(Reader(db, {.manifest = dir / "other.manifest"}).read(key(7)), DamagedRecord);
  EXPECT_FALSE(cached());
}

TEST_F(Reading, AManifestThatIsOverwrittenIsBlamedAndNotTheData) {
  const Reader reader(db);
  ASSERT_TRUE(reader.read(key(0)));
  const fs::path manifest = db / "dsverify.manifest";
  write_file(manifest, std::string(fs::file_size(manifest), 'x'));
  EXPECT_THROW(reader.read(key(0)), DatasetError);
}

TEST_F(Reading, FindsTheManifestAboveItAndHoldsItToAnId) {
  const std::string id = check(db).report.dataset_id.value_or("");
  EXPECT_EQ(Reader(db, {.expect_id = id}).size(), 200);
  write_database(dir / "set/train", numbered_records(3, 10));
  write_file(dir / "set/images/a.txt", "a");
  make_manifest(dir / "set");
  EXPECT_EQ(all_read_by(Reader(dir / "set/train")), numbered_records(3, 10));
  EXPECT_EQ(all_read_by(Reader(dir / "set/images")), (Records{{"a.txt", "a"}}));
  EXPECT_THROW(Reader(dir / "set/train", {.expect_id = id}), DatasetError);
}

TEST_F(Reading, WithoutAManifestACutHidesNoKeySilently) {
  fs::resize_file(file, fs::file_size(file) / 2);
  const Reader reader(db, {.no_manifest = true});
  EXPECT_THROW(reader.read(key(199)), DamagedRecord);
  EXPECT_THROW(reader.size(), DatasetError);
}

TEST_F(Reading, WithoutAManifestPagesThatAWriterHasReusedAreNotRead) {
  const Records written = read_database(db);
  const Reader reader(db, {.no_manifest = true});
  for (size_t round = 0; round < 6; ++round) {
    EXPECT_EQ(count_damaged(reader, written), 0);
    for (size_t i = 0; i < 5; ++i)
      Environment(db).commit(
          [&](Transaction& txn) { txn.put(key(round + 30 * i), written.at(key(round + 30 * i))); });
  }
}

TEST_F(Reading, WithoutAManifestAnArchiveThatIsWrittenAnewIsNotRead) {
  write_file(dir / "a.tar", tar_of({{"a", "1"}, {"b", "2"}}));
  const Reader reader(dir / "a.tar", {.no_manifest = true});
  write_file(dir / "a.tar", tar_of({{"b", "2"}, {"a", "1"}}));
  EXPECT_THROW(reader.read("a"), DamagedRecord);
}

TEST_F(Reading, WithoutAManifestAFolderWithACutFileIsAnotherVersion) {
  write_file(dir / "files/a", "whole");
  const Reader reader(dir / "files", {.no_manifest = true});
  write_file(dir / "files/a", "cut");
  EXPECT_THROW(reader.read("a"), DamagedRecord);
  EXPECT_NE(Reader(dir / "files", {.no_manifest = true}).version(), reader.version());
}

TEST_F(Reading, RefusesWhatIsNoMapping) {
  write_file(dir / "twice.tar", tar_of({{"a", "1"}, {"a", "2"}}));
  write_file(dir / "packed.tar.gz", tar_of({{"a", "1"}}, "gnutar", "gzip"));
  write_file(dir / "a.zip", tar_of({{"a", "1"}}, "zip"));
  write_file(dir / "a.txt", "text");
  Environment(dir / "repeats").commit([](Transaction& txn) { txn.put(txn.tree("", MDB_DUPSORT), "a", "1"); });
  for (const char* name : {"twice.tar", "packed.tar.gz", "a.zip", "a.txt", "repeats"}) {
    EXPECT_THROW(Reader(dir / name, {.no_manifest = true}), UsageError) << name;
    make_manifest(dir / name);
    EXPECT_THROW(Reader(dir / name), UsageError) << name;
  }
}

}  // namespace
}  // namespace dsverify::test
