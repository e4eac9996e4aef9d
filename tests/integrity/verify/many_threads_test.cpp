// Datasets that are large enough for their lists to be shared out among threads.
#include "support/outcome.hpp"

namespace dsverify::test {
namespace {

TEST(ManyThreads, FindEachRecordThatDiffers) {
  const TempDir dir;
  const Records source = numbered_records(30'000, 100);
  const fs::path manifest = dir / "source.manifest";
  make_manifest(write_database(dir / "source", source, 30'000),
                with<ManifestOptions>(&ManifestOptions::output, manifest.string()));
  const auto bad_in = [&](const std::string& name, const std::function<void(Records&)>& change) {
    Records records = source;
    change(records);
    return check(write_database(dir / name, records, 7000),
                 with(&CheckOptions::manifest, manifest.string(), &CheckOptions::records, true,
                      &Options::threads, 8U))
        .bad;
  };
  EXPECT_EQ(bad_in("same", [](Records&) {}), Strings{});
  for (const size_t number : {0U, 14'000U, 29'999U}) {
    const std::string at = key(number);
    EXPECT_EQ(bad_in("less" + at, [&](Records& all) { all.erase(at); }), Strings{"record-missing " + at});
    EXPECT_EQ(bad_in("other" + at, [&](Records& all) { all[at] += "x"; }), Strings{"record-corrupt " + at});
  }
}

TEST(ManyThreads, CountTheKeysOfALayoutAsOneDoes) {
  const TempDir dir;
  Records records = numbered_records(30'000, 100);
  records.erase(key(20'000));
  write_database(dir / "db", records, 30'000);
  for (const unsigned threads : {1U, 8U}) {
    const Outcome outcome = check_bare(dir / "db", with(&Options::threads, threads));
    EXPECT_EQ(outcome.findings, Strings{"warning key-gap"});
    EXPECT_EQ(outcome.report.findings.at(0).count, 1U);
    EXPECT_THAT(outcome.text, HasSubstr(key(20'000)));
  }
}

TEST(ManyThreads, MatchMoreFilesThanOneSectionLists) {
  const TempDir dir;
  const fs::path data = dir / "data";
  const auto name_of = [](size_t number) { return std::to_string(number % 7) + "/" + key(number); };
  write_file(dir / "content", "the same");
  for (size_t folder = 0; folder < 7; ++folder) fs::create_directories(data / std::to_string(folder));
  for (size_t number = 0; number < 17'000; ++number)
    fs::create_hard_link(dir / "content", data / name_of(number));
  make_manifest(data, with<ManifestOptions>(&Options::threads, 1U));
  const std::string alone = read_file(data / "dsverify.manifest");
  make_manifest(data, with<ManifestOptions>(&Options::threads, 8U, &ManifestOptions::overwrite, true));
  EXPECT_TRUE(read_file(data / "dsverify.manifest") == alone);

  for (const size_t number : {0U, 16'995U}) fs::remove(data / name_of(number));
  EXPECT_EQ(check(data, with(&Options::threads, 8U)).bad,
            (Strings{"file-missing " + name_of(0), "file-missing " + name_of(16'995)}));
}

}  // namespace
}  // namespace dsverify::test
