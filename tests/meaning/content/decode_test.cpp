// The decode phase over whole datasets, and inspect.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

using nlohmann::json;

class Decode : public testing::Test {
 protected:
  Outcome decode(const Records& records, CheckOptions options = {}) {
    options.decode = true;
    fs::remove_all(dir / "db");
    return check_bare(write_database(dir / "db", records), options);
  }
  json profile() {
    json found = json::parse(command({"inspect", dir.path(), "--json"}).out)["profile"];
    found.erase("memory");
    return found;
  }

  TempDir dir;
};

TEST_F(Decode, ImageFilesAreDecodedUnaskedOnlyWithoutAManifest) {
  write_files(image_folder(dir.path()),
              {{"cat/cut.jpg", first_half(jpeg(9))}, {"cat/empty.png", ""}, {"dog/page.jpg", "<html>"}});
  const Strings bad = each("decode-failed", {"cat/cut.jpg", "cat/empty.png", "dog/page.jpg"});
  EXPECT_EQ(check(dir.path()).bad, bad);
  EXPECT_EQ(try_manifest(dir.path(), with<ManifestOptions>(&Options::decode, true)).bad, bad);
  EXPECT_EQ(try_manifest(dir.path()).bad, each("decode-failed", {"cat/empty.png", "dog/page.jpg"}));
  for (const char* name : {"cat/empty.png", "dog/page.jpg"}) fs::remove(dir / name);
  make_manifest(dir.path());
  EXPECT_TRUE(check(dir.path()).ok());
  EXPECT_EQ(check(dir.path(), with(&Options::decode, true)).bad, Strings{bad[0]});
}

TEST_F(Decode, OddImagesWarnAndPass) {
  write_files(dir.path(), {{"cmyk.jpg", jpeg(1, {4, 8, 8})},
                           {"gif.jpg", fixture("still.gif")},
                           {"png.JPEG", fixture("still.png")}});
  const Outcome outcome = check_bare(dir.path());
  EXPECT_EQ(outcome.findings, Strings(3, "warning odd-sample"));
  EXPECT_EQ(outcome.report.coverage.decoded, 3U);
}

TEST_F(Decode, EachSampleIsReadOnceAndHasOneCause) {
  Records records;
  for (size_t i = 0; i < 20; ++i) records[key(i)] = jpeg(i, {3, 300, 300});
  const fs::path file = write_database(dir / "db", records) / "data.mdb";
  write_files(dir.path(), {{"a.jpg", jpeg(1)}, {"large.jpg", jpeg(2) + std::string(9 * kMiB, 'x')}});
  const uint64_t size = make_manifest(dir.path()).report.coverage.bytes_read;
  const Coverage coverage = check(dir.path(), with(&Options::decode, true)).report.coverage;
  EXPECT_EQ(coverage.decoded, 22U);
  EXPECT_LE(coverage.bytes_read, size);
  EXPECT_LT(size, 9 * kMiB + fs::file_size(file) * 11 / 10);

  overwrite(file, Anatomy(file).run_of(key(3)) + 16, "junk");
  overwrite(dir / "a.jpg", 0, "junk");
  EXPECT_EQ(check(dir.path(), with(&Options::decode, true)).findings,
            (Strings{"error record-corrupt", "error file-corrupt"}));
}

TEST_F(Decode, AValueThatIsNoImageFailsAmongImages) {
  Records records = recognition_records(12);
  const Outcome whole = decode(records);
  EXPECT_EQ(whole.findings, Strings{});
  EXPECT_EQ(std::pair(whole.report.coverage.decoded, whole.report.coverage.not_decoded),
            std::pair(12UL, 0UL));
  Strings victims;
  for (const std::string& value : Strings{"", std::string(500, '\0'), "<html>", "Not Found", noise("x", 500)})
    records[victims.emplace_back(fmt::format("image-{:09}", victims.size() + 1))] = value;
  records["label-000000001"] = "";
  EXPECT_EQ(decode(records).bad, each("decode-failed", victims));
}

TEST_F(Decode, NamedKeysAreJudgedTogetherAndMetadataIsSpared) {
  const Outcome outcome = decode({{"ant", jpeg(1)},
                                  {"bee", jpeg(2)},
                                  {"cat", jpeg(3)},
                                  {"dog", ""},
                                  {"elk", jpeg(4)},
                                  {"classes", "ant bee cat"},
                                  {"mean", noise("mean", 12)}});
  EXPECT_EQ(outcome.bad, Strings{"decode-failed dog"});
}

TEST_F(Decode, UnknownValuesAreNeitherPassedNorCorrupt) {
  Records records = numbered_records(300, 100);
  records[key(1)].replace(0, 3, "\xFF\xD8\xFF");
  records[key(2)] = std::string(100, '\0');
  const Outcome outcome = decode(records);
  EXPECT_EQ(outcome.findings, Strings{"unverified nothing-decoded"});
  EXPECT_EQ(outcome.report.coverage.not_decoded, 300U);
}

TEST_F(Decode, ACutPickleFailsAmongPicklesOfAnything) {
  Records records;
  for (size_t i = 0; i < 300; ++i) records[key(i)] = fixture("keys.pickle4");
  records[key(7)].pop_back();
  EXPECT_EQ(decode(records).bad, each("decode-failed", {key(7)}));
}

TEST_F(Decode, ClassesBoundLabelsAndMixedShapesWarn) {
  const Records records = {{key(0), raw_datum({3, 1, 2}, "123456", 2)},
                           {key(1), raw_datum({3, 1, 2}, "123456", 1456)},
                           {key(2), raw_datum({1, 2, 3}, "123456", -1)}};
  EXPECT_EQ(decode(records).findings, Strings{"warning shape-differs"});
  EXPECT_EQ(decode(records, with(&Options::classes, 3U)).bad, each("label-range", {key(1), key(2)}));
  EXPECT_EQ(decode({{"a", jpeg(1)}}, with(&Options::classes, 3U)).findings, Strings{"warning no-labels"});
}

TEST_F(Decode, ClassFoldersAreThoseThatLoadersSee) {
  for (const char* path :
       {"train/bus/a/1.jpg", "train/bus/b/1.jpg", "train/car/1.jpg", "train/train/1.jpg", "val/bus/1.jpg"})
    write_file(dir / "set" / path, jpeg(1));
  EXPECT_EQ(profile()["labels"], json::parse(R"({"bus": 3, "car": 1, "train": 1})"));
  EXPECT_EQ(check_bare(dir / "set/train", with(&Options::classes, 3U)).findings, Strings{});
  fs::create_directory(dir / "set/train/ant");
  EXPECT_THAT(check_bare(dir.path(), with(&Options::classes, 3U)).text,
              HasSubstr("set/train has 4 class folders, and --classes is 3"));
}

TEST_F(Decode, ManyBadImagesDoNotOutvoteTheLayout) {
  Records records = recognition_records(10);
  for (size_t i = 2; i <= 10; ++i) records[fmt::format("image-{:09}", i)] = "404: Not Found";
  records["label-000000001"] = std::string(20, '\0');
  EXPECT_EQ(decode(records).bad.size(), 10U);
}

TEST_F(Decode, YoloListsAndBoxesAreReadAsPeopleSaveThem) {
  write_files(dir.path(), {{"labels/a.txt",
                            "\xEF\xBB\xBF"
                            "0 0.5 0.5 0.2 0.2\r\n\r\n1\t.1 .1 +.2 2e-1 "},
                           {"labels/b.txt", "7 0.5 0.5 0.2 0.2"},
                           {"labels/c.txt", "0 320 240 50 50"},
                           {"labels/d.txt", ""},
                           {"labels/e.txt", "0 .5 .5 .2 .2 .4 .4 2"},
                           {"removed.txt", "images/x.jpg\nimages/y.jpg\nimages/a.jpg"}});
  for (const std::string name : {"a", "b", "c", "d", "e", "f"})
    write_file(dir / ("images/" + name + ".jpg"), jpeg(1));
  for (const std::string start :
       {"images/", "./images/", "data/images/", "/home/other/set/images/", "C:\\set\\images\\"}) {
    write_file(dir / "train.txt", fmt::format("\xEF\xBB\xBF{0}a.jpg\r\n\r\n{0}gone.jpg\r\n{0}f.jpg", start));
    EXPECT_EQ(
        check_bare(dir.path(), with(&Options::classes, 2U)).bad,
        (Strings{"file-missing images/gone.jpg", "label-range labels/b.txt", "decode-failed labels/c.txt"}))
        << start;
  }
}

TEST_F(Decode, CaptionsAreNotBoxes) {
  write_files(dir.path(), {{"a.jpg", jpeg(1)}, {"a.txt", "a cat on 2 mats"}});
  EXPECT_EQ(check_bare(dir.path(), with(&Options::decode, true)).findings, Strings{});
}

TEST_F(Decode, LabelsInAnotherFormatAreNotPassedOverInSilence) {
  write_files(dir.path(), {{"images/a.jpg", jpeg(1)}, {"labels/a.txt", "0 0,5 0,5 0,2 0,2"}});
  EXPECT_EQ(check_bare(dir.path(), with(&Options::decode, true)).findings, Strings{"warning not-understood"});
}

TEST_F(Decode, OpenCvIsLoadedOnlyOnNeedAndItsAbsenceIsNoPass) {
  EXPECT_EQ(shell("ldd \"$dsverify\" | grep -ciE 'opencv|cuda'").out, "0\n");
  const std::string script = R"(DSVERIFY_MODULE_DIR=/none "$dsverify" check --no-manifest "$1")";
  EXPECT_EQ(shell(script, {image_folder(dir.path())}).exit_code, 0);
  for (const auto& [image, module] : {std::pair{"still.webp", "codecs"}, {"still.bmp", "opencv"}}) {
    write_file(dir / module / image, fixture(image));
    const CommandResult result = shell(script, {dir / module});
    EXPECT_EQ(result.exit_code, 3);
    EXPECT_THAT(result.out, HasSubstr("dsverify-" + std::string(module) + ".so is not installed"));
  }
}

TEST_F(Decode, InspectShowsShapesLabelsAndTheLargest) {
  write_database(dir / "db", {{"00000000_a", raw_datum({3, 1, 2}, "123456", 0)},
                              {"00000001_b", raw_datum({3, 1, 2}, "654321", 1456)},
                              {"00000002_c", encoded_datum(jpeg(1), 0)}});
  EXPECT_EQ(profile(), json::parse(R"({"layouts": ["Caffe or DIGITS"], "samples": 3,
      "formats": {"JPEG in Datum": 1, "raw bytes in Datum": 2}, "labels": {"0": 2, "1456": 1},
      "shapes": [{"channels": 3, "height": 1, "width": 2, "count": 2}, {"channels": 3, "height": 64, "width": 96, "count": 1}],
      "largest": {"path": "db/data.mdb", "key": "00000002_c", "channels": 3, "height": 64, "width": 96, "elements": 18432},
      "kinds": {}, "duplicates": 0, "most_copied": [], "near_duplicates": 0, "most_near_copied": [],
      "overlaps": [], "videos": null})"));
  EXPECT_THAT(command({"inspect", dir.path()}).out,
              HasSubstr("largest     db/data.mdb:00000002_c: 3x64x96, 73.7 kB as float32"));
}

TEST_F(Decode, InspectFindsDuplicatesAndLeaksBetweenSplits) {
  write_files(image_folder(dir / "train"), {{"test_tube/copy.jpg", jpeg(1)}});
  write_database(dir / "val_lmdb", {{"a", encoded_datum(jpeg(2), 5)}, {"b", encoded_datum(jpeg(99), 5)}});
  const json found = profile();
  EXPECT_EQ(found["labels"], json::parse(R"({"5": 2, "cat": 3, "dog": 3, "test_tube": 1})"));
  EXPECT_EQ(found["duplicates"], 2);
  EXPECT_EQ(found["overlaps"], json::parse(R"([{"splits": ["train", "val"], "count": 1, "near": 0,
      "examples": [{"path": "train/dog/2.jpg"}, {"path": "val_lmdb/data.mdb", "key": "a"}]}])"));
}

}  // namespace
}  // namespace dsverify::test
