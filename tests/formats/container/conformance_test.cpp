// What every format has to do. support/specimens.hpp says what a format brings.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <random>

#include "formats/container/formats.hpp"
#include "support/failing_io.hpp"
#include "support/samples.hpp"
#include "support/specimens.hpp"
#include "support/writers.hpp"

namespace dsverify::test {
namespace {

const std::vector<Specimen>& all_specimens() {
  static const std::vector<Specimen> specimens = [] {
    std::vector<Specimen> all;
    for (const std::vector<Specimen>& some : {lmdb_specimens(), tar_specimens(), written_specimens()})
      all.insert(all.end(), some.begin(), some.end());
    return all;
  }();
  return specimens;
}

TEST(Specimens, CoverEveryFormatWithFaultsAndOddities) {
  const std::vector<Specimen>& all = all_specimens();
  for (const container::Format* format : container::formats()) {
    // arrays_test.cpp and python/media/conformance.py have those with no records.
    if (format->holds == container::Holds::kNoRecords || format->holds == container::Holds::kStream) continue;
    const auto covers = [&](const Specimen& each) {
      return each.format == format->name && !each.faults.empty() && !each.oddities.empty();
    };
    EXPECT_TRUE(std::any_of(all.begin(), all.end(), covers)) << format->name;
  }
}

class Conformance : public testing::TestWithParam<Specimen> {
 protected:
  void SetUp() override {
    if (GetParam().needs_writers && !has_writers())
      GTEST_SKIP() << "tools/install-writers.sh has not been run";
  }

  void start_over() const {
    fs::remove_all(root);
    fs::create_directories(root);
  }

  void write(const Records& records) const {
    start_over();
    GetParam().write(file, records);
  }

  // About 3 MB, so that there are extents to divide.
  static Records many_images() {
    Records records;
    for (size_t i = 0; i < 60; ++i) records[key(i) + ".jpg"] = jpeg(i, {3, 8, 8}) + noise(key(i), 50'000);
    return records;
  }

  nlohmann::json merged_from_shards(Strings words) const {
    words.insert(words.begin(), {"check", root, "--json"});
    Strings merge = {"merge", "--json"};
    for (int i = 0; i < 3; ++i) {
      Strings shard = words;
      shard.insert(shard.end(), {"--shard", fmt::format("{}/3", i)});
      write_file(merge.emplace_back(dir / fmt::format("{}.json", i)), command(shard).out);
    }
    return nlohmann::json::parse(command(merge).out);
  }

  TempDir dir;
  fs::path root = dir / "data";
  fs::path file = root / GetParam().file_name;
};

TEST_P(Conformance, AHealthyFilePassesEveryCheck) {
  write(ten_records());
  EXPECT_EQ(check_bare(root, with(&CheckOptions::quick, true)).findings, kNone);
  const std::string id = make_manifest(root).report.dataset_id.value_or("");
  for (const CheckOptions& options :
       {CheckOptions{}, with(&CheckOptions::quick, true), with(&CheckOptions::records, true),
        with(&CheckOptions::hash, Hash::kXxh3),
        with(&Options::direct, true, &Options::ignore, Strings{"cache-not-bypassed"}),
        with(&CheckOptions::no_manifest, true),
        with(&CheckOptions::no_manifest, true, &CheckOptions::expect_id, id)}) {
    const Outcome outcome = check(root, options);
    EXPECT_TRUE(outcome.ok()) << outcome.text;
    EXPECT_THAT(outcome.findings, testing::Each(testing::StartsWith("note")));
    EXPECT_EQ(outcome.report.coverage.records, 10U);
  }
  const std::string listing = command({"list", root, "--records"}).out;
  for (size_t number = 0; const auto& [name, value] : ten_records()) {
    const std::string line = GetParam().numbers_records
                                 ? fmt::format(":{}\n", number++)
                                 : to_hex(view(hash::sha256(value))) + "  [a-z.:]*" + name;
    EXPECT_THAT(listing, testing::ContainsRegex(line));
  }
}

TEST_P(Conformance, ItIsKnownByItsBytesUnderAnyName) {
  write(ten_records());
  fs::copy_file(file, dir / "download");
  EXPECT_EQ(check_bare(dir / "download").report.coverage.records, 10U);
}

TEST_P(Conformance, WhatStandsInForItIsRefused) {
  write(ten_records());
  for (const std::string& content :
       Strings{"", std::string(kMiB, '\0'), "<!DOCTYPE html><html>Quota exceeded</html>",
               "version https://git-lfs.github.com/spec/v1\n", "Not Found"}) {
    // It is then a shard of no records.
    if (content.empty() && !GetParam().shows_every_cut) continue;
    write_file(file, content);
    EXPECT_EQ(check_bare(root, with(&CheckOptions::quick, true)).findings,
              Strings{"error " + GetParam().code_for_impostor})
        << content.substr(0, 9);
    EXPECT_FALSE(try_manifest(root).report.manifest_written);
  }
}

TEST_P(Conformance, NamedFaultsHaveExactFindingsAndAreRepaired) {
  write(ten_records());
  make_manifest(root);
  fs::copy(root, dir / "source");
  for (const KnownFault& fault : GetParam().faults) {
    SCOPED_TRACE(fault.name);
    fault.apply(file);
    EXPECT_EQ(check_bare(root).findings, fault.without_manifest) << check_bare(root).text;
    const Outcome outcome = check(root);
    EXPECT_EQ(outcome.findings, fault.with_manifest) << outcome.text;
    EXPECT_EQ(outcome.bad, fault.bad);
    EXPECT_FALSE(check(root, with(&CheckOptions::fail_fast, true)).ok());
    EXPECT_EQ(try_manifest(root, with<ManifestOptions>(&ManifestOptions::output, dir / "m",
                                                       &ManifestOptions::overwrite, true))
                  .findings,
              fault.without_manifest);
    EXPECT_EQ(command({"repair", root, "--from", dir / "source"}).exit_code, 0);
    ASSERT_EQ(read_file(file), read_file(dir / "source" / GetParam().file_name));
  }
  EXPECT_EQ(check(root).findings, kNone);
}

TEST_P(Conformance, LegalOdditiesPass) {
  const Oddity usual{"nothing odd", [](const fs::path& to) { GetParam().write(to, ten_records()); }, 10};
  std::vector<Oddity> oddities = GetParam().oddities;
  oddities.push_back(usual);
  for (const Oddity& oddity : oddities) {
    SCOPED_TRACE(oddity.name);
    start_over();
    oddity.write(file);
    for (const Outcome& outcome :
         {check_bare(root), make_manifest(root), check(root, with(&CheckOptions::records, true))}) {
      EXPECT_EQ(outcome.findings, kNone) << outcome.text;
      EXPECT_EQ(outcome.report.coverage.records, oddity.records);
    }
    EXPECT_EQ(check_bare(root, with(&CheckOptions::quick, true)).findings, kNone);
  }
}

void damage_at_random(const fs::path& file, std::mt19937_64& random) {
  const uint64_t size = fs::file_size(file);
  const uint64_t anywhere = random() % size;
  const uint64_t near_a_header = std::min(round_down(anywhere, 512) + random() % 160, size - 1);
  switch (random() % 5) {
    case 0: return fs::resize_file(file, anywhere);
    case 1: return overwrite(file, anywhere, std::string(std::min(random() % 20'000, size - anywhere), '\0'));
    case 2:
      return overwrite(file, anywhere, noise(key(anywhere), std::min(random() % 2000, size - anywhere)));
    case 3: return flip(file, near_a_header, random() % 8);
    default: return flip(file, anywhere, random() % 8);
  }
}

TEST_P(Conformance, APassIsTrueAfterSeededDamage) {
  std::mt19937_64 random(1);
  Records records;
  for (size_t i = 0; i < 60; ++i)
    records[record_key(i)] = noise(key(i), random() % (i % 10 == 0 ? 9000 : 600));
  write(records);
  make_manifest(root);
  const std::string healthy = read_file(file);
  const std::optional<std::string> truth = GetParam().read(file);
  ASSERT_TRUE(truth);
  unsigned failures = 0;
  for (unsigned round = 0; round < 60 * rounds(); ++round) {
    write_file(file, healthy);
    damage_at_random(file, random);
    const std::optional<std::string> read = GetParam().read(file);
    const Outcome listed = check(root, with(&Options::threads, 1U));
    const Outcome bare = check_bare(root);
    SCOPED_TRACE(fmt::format("round {}\n{}{}", round, listed.text, bare.text));
    ASSERT_NE(listed.report.verdict, Verdict::kUnverified);
    EXPECT_TRUE(!listed.ok() || (read == truth && bare.ok()));
    // A reader accepts a cut only between records, where some formats keep no trace of it.
    const bool is_cut = fs::file_size(file) < healthy.size();
    const bool only_a_manifest_can_tell = is_cut && read && !GetParam().shows_every_cut;
    EXPECT_TRUE(!bare.ok() || !GetParam().checksums_values || read == truth || only_a_manifest_can_tell);
    EXPECT_EQ(check(root, with(&CheckOptions::records, true, &Options::threads, 4U)).bad, listed.bad);
    EXPECT_TRUE(!bare.ok() || !is_cut || read == truth || only_a_manifest_can_tell);
    failures += listed.ok() ? 0U : 1U;
  }
  EXPECT_GT(failures, 20U);
}

TEST_P(Conformance, ABadSectorIsAReadErrorAndNothingElse) {
  write(many_images());
  make_manifest(root);
  const FailingIo failing({.file = file, .bad_begin = kMiB + 5000, .bad_end = kMiB + 5001});
  for (const Outcome& outcome : {check(root), check(root, with(&Options::decode, true)), check_bare(root)})
    EXPECT_EQ(outcome.findings, Strings{"error read-error"}) << outcome.text;
}

TEST_P(Conformance, AWriterAtWorkIsNotDamage) {
  write(many_images());
  const FailingIo failing({.file = file, .meanwhile = [&] { fs::resize_file(file, kMiB); }});
  EXPECT_EQ(check_bare(root).findings, Strings{"unverified changed-during-check"});
}

TEST_P(Conformance, RecordsAreSamples) {
  Records records = many_images();
  records[key(41) + ".jpg"] = first_half(jpeg(41));
  const std::string bad_key = GetParam().numbers_records ? "41" : key(41) + ".jpg";
  write(records);
  EXPECT_EQ(check_bare(root).findings, kNone);
  make_manifest(root);
  for (const Outcome& outcome :
       {check_bare(root, with(&Options::decode, true)), check(root, with(&Options::decode, true))}) {
    EXPECT_EQ(outcome.bad, Strings{"decode-failed " + bad_key});
    EXPECT_EQ(outcome.report.coverage.decoded, 59U);
  }
  EXPECT_EQ(inspect(root).profile.value_or(Profile{}).shapes, (std::map<Shape, uint64_t>{{{3, 8, 8}, 59}}));
  const Gallery gallery = make_gallery(inspect(root));
  ASSERT_EQ(gallery.thumbnails.size(), 48U);
  EXPECT_EQ(gallery.thumbnails[0].location.key, bad_key);
  for (const Thumbnail& thumbnail : gallery.thumbnails)
    EXPECT_THAT(thumbnail.jpeg, testing::StartsWith("\xFF\xD8"));
}

TEST_P(Conformance, ANearCopyOfARecordIsFoundAndShown) {
  Records records = many_images();
  records[key(41) + ".jpg"] = jpeg(41, {1, 48, 48});
  write(records);
  write_files(root,
              {{"val/other.jpg", jpeg(42, {1, 48, 48})}, {"val/again.jpg", jpeg(41, {1, 48, 48}, true)}});
  fs::create_directory(root / "train");
  for (const fs::path& each : std::vector<fs::path>(fs::directory_iterator(root), {})) {
    if (each.filename() != "val" && each.filename() != "train")
      fs::rename(each, root / "train" / each.filename());
  }
  const Outcome outcome = check_bare(root, with(&Options::no_leaks, true));
  EXPECT_EQ(outcome.findings, (Strings{"error split-overlap", "warning odd-sample"})) << outcome.text;
  const Gallery gallery = make_gallery(outcome.report);
  ASSERT_EQ(gallery.leaks.size(), 1U);
  const auto& [original, copy, is_exact] = gallery.leaks[0];
  EXPECT_EQ(original.location.key, GetParam().numbers_records ? "41" : key(41) + ".jpg");
  EXPECT_EQ(copy.location.path, "val/again.jpg");
  EXPECT_FALSE(is_exact);
  EXPECT_THAT(original.jpeg, testing::AllOf(testing::StartsWith("\xFF\xD8"), copy.jpeg));
}

TEST_P(Conformance, ShardsAddUpToOneCheck) {
  write(many_images());
  make_manifest(root);
  for (const Strings& flags : {Strings{"--decode"}, Strings{"--decode", "--no-manifest"}}) {
    const nlohmann::json merged = merged_from_shards(flags);
    EXPECT_EQ(merged["verdict"], "ok");
    EXPECT_EQ(merged["coverage"]["decoded"], 60);
    EXPECT_EQ(merged["coverage"]["records"], 60);
  }
  flip(file, 2 * kMiB + 5000);
  EXPECT_EQ(merged_from_shards({})["verdict"], "damaged");
  EXPECT_EQ(merged_from_shards({"--decode"})["verdict"], "damaged");
}

INSTANTIATE_TEST_SUITE_P(Formats, Conformance, testing::ValuesIn(all_specimens()),
                         [](const auto& specimen) { return specimen.param.name; });

}  // namespace
}  // namespace dsverify::test
