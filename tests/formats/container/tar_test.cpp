// What is particular to tar and WebDataset. conformance_test.cpp has what every format shares.
#include <random>

#include "formats/manifest/writer.hpp"
#include "support/archives.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

class Tar : public testing::Test {
 protected:
  Outcome bare(const std::string& archive, const CheckOptions& options = {}) const {
    write_file(file, archive);
    return check_bare(root, options);
  }
  Outcome decoded(const Members& members) const { return bare(tar_of(members), with(&Options::classes, 3U)); }

  // As the first release wrote them: with no records, and with extents only for a large file.
  void write_manifest_without_records() const {
    const std::string bytes = read_file(file);
    manifest::Writer writer(root / "dsverify.manifest");
    manifest::Contents contents;
    manifest::Entry& entry = contents.files.emplace_back(
        manifest::Entry{contents.paths.add("a.tar"), bytes.size(), hash::sha256(bytes), hash::xxh128(bytes)});
    if (bytes.size() > manifest::kLargestSmallFile) {
      std::vector<hash::ExtentDigest> extents(hash::extent_count(bytes.size()));
      hash::hash_extents(hash::choose_kernel("auto"), hash::Algorithms::kBoth, 0, bytes, extents);
      entry.pages = std::make_unique<manifest::Pages>(writer.add_pages(extents, bytes.size()));
    }
    contents.dataset_id = manifest::dataset_id(contents.files);
    writer.finish(contents);
    writer.commit();
  }

  TempDir dir;
  fs::path root = dir / "data";
  fs::path file = root / "a.tar";
};

TEST_F(Tar, ItsIdAndItsListingAreThoseOfAPlainFile) {
  write_file(file, tar_of(labelled_images(3)));
  write_manifest_without_records();
  const std::string listing = command({"list", root}).out;
  const Report before = check(root).report;
  const Report after = make_manifest(root, with<ManifestOptions>(&ManifestOptions::overwrite, true)).report;
  EXPECT_EQ(after.dataset_id, before.dataset_id);
  EXPECT_EQ(command({"list", root}).out, listing);
  EXPECT_THAT(command({"check", root, "--json"}).out,
              HasSubstr(R"("containers":[{"path":"a.tar","format":"tar","records":6}])"));
}

TEST_F(Tar, ACopyOfWhatAManifestListsPassesWhateverItHolds) {
  for (const std::string& bytes : {tar_of(labelled_images(3)).substr(0, 9000), std::string("<html>"),
                                   tar_of({{"a", noise("", 9 * kMiB)}}) + "more"}) {
    write_file(file, bytes);
    write_manifest_without_records();
    for (CheckOptions options :
         {CheckOptions{}, with(&CheckOptions::records, true), with(&CheckOptions::quick, true)}) {
      options.strict = true;
      EXPECT_EQ(check(root, options).findings, kNone);
    }
  }
}

TEST_F(Tar, AManifestWithoutRecordsNamesWhatItCan) {
  write_file(file, tar_of({{"a.bin", noise("a", 5 * kMiB)}, {"b.bin", noise("b", 5 * kMiB)}}));
  write_manifest_without_records();
  flip(file, 7 * kMiB);
  EXPECT_EQ(check(root).bad, Strings{"file-corrupt b.bin"});
  flip(file, 5 * kMiB + 100);
  EXPECT_EQ(check(root).bad, Strings{"file-corrupt a.tar"});
  fs::resize_file(file, 6 * kMiB);
  EXPECT_EQ(check(root).bad, Strings{"truncated b.bin"});
}

TEST_F(Tar, TheMembersNamedAreThoseThatLibarchiveGetsWrong) {
  std::mt19937_64 random(1);
  Records records;
  for (size_t i = 0; i < 40; ++i) records[key(i) + ".bin"] = noise(key(i), 1 + random() % 1500);
  const std::string healthy = tar_of(members_of(records));
  write_file(file, healthy);
  make_manifest(root);
  for (unsigned round = 0; round < 100 * rounds(); ++round) {
    write_file(file, healthy);
    const bool cut = round % 3 == 0;
    const uint64_t offset = 512 + random() % (healthy.size() - 512);
    cut ? fs::resize_file(file, offset) : flip(file, offset, random() % 8);
    const Records read = read_with_libarchive(file).records;
    Strings wrong;
    for (const auto& [name, value] : records) {
      if (!read.contains(name) || read.at(name) != value) wrong.push_back(name);
    }
    EXPECT_EQ(check(root).bad,
              each(cut ? "truncated" : "file-corrupt", wrong.empty() ? Strings{"a.tar"} : wrong))
        << offset;
  }
}

TEST_F(Tar, ItIsReadOnceToMakeAManifestOrToDecode) {
  Members members;
  for (size_t i = 0; i < 4; ++i) {
    members.emplace_back(key(i) + ".jpg", jpeg(i));
    members.emplace_back(key(i) + ".bin", noise(key(i), i * 3 * kMiB + 77));
  }
  write_file(file, tar_of(members));
  const uint64_t most = fs::file_size(file) + 64 * kKiB;
  EXPECT_LT(make_manifest(root).report.coverage.bytes_read, most);
  const Outcome outcome = check(root, with(&Options::decode, true));
  EXPECT_EQ(outcome.findings, kNone);
  EXPECT_LT(outcome.report.coverage.bytes_read, most);
  EXPECT_THAT(command({"list", root, "--records"}).out,
              HasSubstr(to_hex(view(hash::sha256(members.back().second)))));
}

TEST_F(Tar, AMemberMayBeLongerThanEightGibibytes) {
  constexpr uint64_t kSize = 9 * kGiB;
  const std::string header = tar_of({{"huge.bin", ""}}).substr(0, 512);
  const std::string pax =
      with_field(tar_of({{"pax", "19 size=9663676416\n"}}).substr(0, 1024), 0, kTypeField, "x");
  const std::string base256 = std::string("\x80\0\0\0", 4).append(view(encode(kSize, std::endian::big)));
  for (const std::string& start : {pax + header, with_field(header, 0, kSizeField, base256)}) {
    write_file(file, start);
    overwrite(file, start.size() + kSize, tar_of({{"after.txt", "text"}}));
    const Outcome outcome = check_bare(root, with(&CheckOptions::sample, 0.01, &CheckOptions::seed, 1U));
    EXPECT_EQ(outcome.findings, kNone);
    EXPECT_EQ(outcome.report.coverage.records, 2U);
  }
}

TEST_F(Tar, AbsurdHeadersAreRefusedWithoutReadingOn) {
  const std::string start =
      with_field(tar_of({{"a.txt", "1"}, {"b.txt", "2"}}), 1024, kSizeField, "77777777777");
  for (const auto& [type, words] :
       Records{{"0", "it ends inside b.txt"}, {"x", "past the limit of 16 MiB"}, {"L", "past the limit"}}) {
    write_file(file, with_field(start, 1024, kTypeField, type));
    fs::resize_file(file, 2 * kGiB);
    const Outcome outcome = check_bare(root);
    EXPECT_THAT(outcome.text, HasSubstr(words));
    EXPECT_LT(outcome.report.coverage.bytes_read, 8 * kMiB);
  }
}

TEST_F(Tar, ArchivesNestToEightLevels) {
  std::string archive = tar_of({{"a.txt", "text"}});
  for (int level = 1; level < 8; ++level) archive = tar_of({{"in.tar", archive}});
  EXPECT_EQ(bare(archive).findings, kNone);
  const Outcome outcome = bare(tar_of({{"in.tar", archive}}));
  EXPECT_EQ(outcome.findings, Strings{"error structure"});
  EXPECT_THAT(outcome.text, HasSubstr("limit of 8 levels"));
}

TEST_F(Tar, DamageInsideOneNestedArchiveSparesTheOthers) {
  const std::string inner = tar_of(labelled_images(2));
  const Outcome outcome =
      bare(tar_of({{"n1.tar", inner.substr(0, 900)}, {"n2.tar", inner}}), with(&Options::decode, true));
  EXPECT_EQ(outcome.bad, Strings{"truncated n1.tar/000000.jpg"});
  EXPECT_EQ(outcome.report.coverage.decoded, 2U);
  EXPECT_EQ(bare(tar_of({{"n1.tar", noise("", 900)}})).findings, Strings{"error structure"});
}

TEST_F(Tar, QuickFindsACutByTheEndMarker) {
  const std::string archive = tar_of(labelled_images(3));
  EXPECT_EQ(bare(archive.substr(0, archive.find("000002.jpg")), with(&CheckOptions::quick, true)).findings,
            Strings{"error truncated"});
}

TEST_F(Tar, UnusualPaddingIsAWarning) {
  EXPECT_EQ(bare(tar_of(labelled_images(3)) + std::string(kMiB, '\0')).findings,
            Strings{"warning zero-padding"});
}

TEST_F(Tar, OtherDataUnderItsNameIsAPlainFile) {
  for (const std::string start : {"Rar!\x1A", "\x80\x02\x8A\x0A"}) {
    EXPECT_EQ(bare(start + noise("", 5000)).findings, kNone);
    EXPECT_TRUE(make_manifest(root, with<ManifestOptions>(&ManifestOptions::overwrite, true))
                    .report.containers.empty());
    EXPECT_EQ(check(root, with(&CheckOptions::hash, Hash::kXxh3)).findings, kNone);
  }
  EXPECT_EQ(bare(noise("", 2 * kMiB)).findings, Strings{"warning wrong-format"});
  // PyTorch's .pth.tar is a zip archive, and is judged as one.
  EXPECT_EQ(bare("PK\x03\x04" + noise("", 5000)).findings, Strings{"error truncated"});
}

TEST_F(Tar, ThePiecesOfASplitArchiveArePlainFiles) {
  const std::string archive = tar_of(labelled_images(3));
  write_files(root, {{"a.tar.partaa", archive.substr(0, 9000)}, {"a.tar.partab", archive.substr(9000)}});
  EXPECT_EQ(check_bare(root).findings, kNone);
  fs::remove(root / "a.tar.partab");
  EXPECT_EQ(check_bare(root).findings, Strings{"error truncated"});
}

TEST_F(Tar, APieceMayHaveAnEndingAfterItsNumber) {
  const std::string archive = tar_of(labelled_images(3), "gnutar", "gzip");
  const std::string start = archive.substr(0, 9000);
  write_files(root, {{"x.tar.009.gz.part", start}, {"x.tar.010.gz.part", archive.substr(9000)}});
  EXPECT_EQ(check_bare(root).findings, kNone);
  // These are two downloads that were interrupted.
  write_files(root, {{"000.tar.gz.part", start}, {"001.tar.gz.part", start}});
  EXPECT_EQ(check_bare(root).findings, Strings(2, "error truncated"));
}

TEST_F(Tar, AListOfChecksumsCoversItAndItsMembersDecode) {
  write_file(file, tar_of(labelled_images(3)));
  ASSERT_EQ(shell(R"(cd "$1" && md5sum a.tar >../MD5SUMS)", {root}).exit_code, 0);
  const CheckOptions options = with(&CheckOptions::manifest, dir / "MD5SUMS", &Options::decode, true);
  EXPECT_EQ(check(root, options).report.coverage.decoded, 3U);
  EXPECT_EQ(check(root, options).findings, kNone);
  flip(file, 2000);
  EXPECT_EQ(check(root, options).findings, Strings{"error file-corrupt"});
}

TEST_F(Tar, MembersWithOneStemAreOneSample) {
  write_file(file, tar_of({{"d.1/a.left.jpg", jpeg(1)},
                           {"d.1/._a.left.jpg", "junk"},
                           {"d.1/a.right.jpg", jpeg(2)},
                           {"d.1/a.cls", " 2\n"},
                           {"__meta__/x.jpg", "junk"},
                           {"README", "text"},
                           {"b.txt", ""},
                           {"b.cls", "2"},
                           {"b.JPG", jpeg(3)},
                           {"b.dat", "array\x01"}}));
  const Report report = inspect(root);
  EXPECT_TRUE(report.findings.empty());
  EXPECT_EQ(report.coverage.decoded, 3U);
  EXPECT_EQ(report.coverage.not_decoded, 1U);
  const Profile profile = report.profile.value_or(Profile{});
  EXPECT_EQ(profile.samples, 2U);
  EXPECT_EQ(profile.labels, (std::map<std::string, uint64_t>{{"2", 2}}));
  EXPECT_EQ(profile.layouts, std::set<std::string>{"WebDataset"});
  EXPECT_EQ(make_gallery(report).thumbnails.back().labels.at(0).name, "2");
}

TEST_F(Tar, WhatStopsWebDatasetIsNamed) {
  const Outcome outcome = decoded({{"0.jpg", jpeg(0)},
                                   {"0.cls", "3"},
                                   {"1.jpg", jpeg(1)},
                                   {"1.cls", "cat"},
                                   {"2.jpg", jpeg(2)},
                                   {"2.jpg", jpeg(2)},
                                   {"2.cls", "1"},
                                   {"3.jpg", "<html>"},
                                   {"4.json", ""},
                                   {"5.cls", "-1"},
                                   {"article.cls", "% LaTeX"}});
  EXPECT_EQ(outcome.bad, (Strings{"label-range 0.cls", "decode-failed 1.cls", "decode-failed 2.jpg",
                                  "decode-failed 3.jpg", "decode-failed 4.json", "label-range 5.cls"}));
}

TEST_F(Tar, MoreOfWhatStopsWebDatasetIsNamed) {
  const Outcome outcome = decoded({{"d/._0.cls", "macOS"},
                                   {"d/0.cls", "1"},
                                   {"d/._0.jpg", "macOS"},
                                   {"d/0.jpg", jpeg(0)},
                                   {"d/1.cls", "1"},
                                   {"d/1.jpg", jpeg(1)},
                                   {"d/1.JPG", jpeg(1)},
                                   {"d/2.json", R"({"width": 2)"},
                                   {"d/3.json", "{\"width\": NaN}\n"}});
  EXPECT_EQ(outcome.bad, each("decode-failed", {"d/._0.jpg", "d/1.JPG", "d/2.json"}));
}

TEST_F(Tar, InALabelledShardEachImageNeedsItsLabelAndEachLabelItsImage) {
  Members members = labelled_images(50);
  std::erase_if(members,
                [](const auto& each) { return each.first == "000007.cls" || each.first == "000009.jpg"; });
  const Outcome outcome = decoded(members);
  EXPECT_EQ(outcome.bad, each("pair-mismatch", {"000007.jpg", "000009.cls"}));
  EXPECT_THAT(outcome.text, HasSubstr("000007.jpg: no .cls member"));
}

TEST_F(Tar, ASamplesJsonIsHeldToPythonsParser) {
  const auto bad_with = [&](const std::string& text) {
    return decoded({{"0.jpg", jpeg(0)}, {"0.json", text}}).bad;
  };
  for (const std::string& text :
       Strings{R"({"a": {"b": 1})", R"({"a": "\ud83d", "b": {"c": 1})", "{'a': 1}", "[1,]", "[1e999, 2",
               "{}{}", "cat", "[\"caf\xE9\"]", std::string("{}\0{}", 5), std::string(kMiB, '[') + "]"})
    EXPECT_EQ(bad_with(text), Strings{"decode-failed 0.json"}) << text.substr(0, 40);
  for (const std::string& text : Strings{R"({"a": [NaN, -Infinity, 1e999]})", R"(["\ud83d"])",
                                         "\xEF\xBB\xBF{}\n", "7", R"("a cat")", std::string("{\0}\0", 4)})
    EXPECT_EQ(bad_with(text), kNone) << text;
}

TEST_F(Tar, JsonOutsideASampleOnlyHasToBeWhole) {
  EXPECT_EQ(decoded({{"0.jpg", jpeg(0)}, {"lines.json", "{}\n{}\n"}, {"cut.json", R"({"a": {"b": 1})"}}).bad,
            Strings{"decode-failed cut.json"});
}

TEST_F(Tar, AShardOrASplitMayHaveNoLabels) {
  EXPECT_EQ(decoded({{"0.jpg", jpeg(0)}, {"0.txt", "a cat"}, {"1.jpg", jpeg(1)}}).bad, kNone);
  EXPECT_EQ(
      decoded(
          {{"train/0.jpg", jpeg(0)}, {"train/0.cls", "1"}, {"train/notes.txt", ""}, {"test/0.jpg", jpeg(1)}})
          .findings,
      kNone);
}

TEST_F(Tar, MembersThatAreNoArchivesOnDiskAreNoneInsideOne) {
  const std::string inner = tar_of(labelled_images(3));
  const Outcome outcome = bare(tar_of({{"model.pth.tar.gz", deflated("\x80\x02" + noise("", 5000), true)},
                                       {"a.tar.00", inner.substr(0, 9000)},
                                       {"a.tar.01", inner.substr(9000)}}));
  EXPECT_EQ(outcome.findings, kNone);
  EXPECT_EQ(outcome.report.coverage.records, 3U);
}

TEST_F(Tar, EachDamagedNestedArchiveIsNamed) {
  const std::string cut = tar_of({{"a.txt", "text"}}).substr(0, 1024);
  const std::string text = bare(tar_of({{"n1.tar", cut}, {"n2.tar", cut}})).text;
  EXPECT_THAT(text, HasSubstr("a.tar holds 2 archives that are truncated\n       n1.tar, n2.tar\n"));
}

TEST_F(Tar, SplitsOwnNamesAreKnown) {
  const std::string archive = tar_of(labelled_images(3));
  write_files(root, {{"xaa", archive.substr(0, 9000)}, {"xab", archive.substr(9000)}});
  EXPECT_EQ(check_bare(root).findings, kNone);
}

TEST_F(Tar, ZerosAreAnEmptyArchiveOnlyAtTheLengthOfOne) {
  EXPECT_EQ(bare(std::string(10'240, '\0')).findings, kNone);
  EXPECT_EQ(bare(std::string(4096, '\0')).findings, Strings{"error wrong-format"});
}

TEST_F(Tar, SalvageRefusesIt) {
  write_file(file, tar_of(labelled_images(1)));
  EXPECT_EQ(command({"salvage", file, "-o", dir / "new"}).exit_code, 2);
}

}  // namespace
}  // namespace dsverify::test
