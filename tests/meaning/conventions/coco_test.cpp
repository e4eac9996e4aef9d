// COCO's JSON, and with it how references find their samples.
#include "support/annotated.hpp"
#include "support/archives.hpp"
#include "support/databases.hpp"

namespace dsverify::test {
namespace {

class Coco : public Annotated {
 protected:
  void SetUp() override { add_images("train2017/"); }

  Outcome with_json(const nlohmann::json& content, const CheckOptions& options = {}) const {
    return with_text(content.dump(), options);
  }
  Outcome with_text(const std::string& text, const CheckOptions& options = {}) const {
    add(path, text);
    return decode(options);
  }
  Outcome with_change(const std::string& pointer, const nlohmann::json& value) const {
    nlohmann::json changed = coco();
    changed[nlohmann::json::json_pointer(pointer)] = value;
    return with_json(changed);
  }

  std::string path = "annotations/instances_train2017.json";
};

struct CocoChange {
  std::string pointer;
  const char* value;
  std::string words{};
};

TEST_F(Coco, ASoundFileIsNamedOnTheVerdictLine) {
  const Outcome outcome = with_json(coco());
  EXPECT_EQ(outcome.findings, kNone);
  EXPECT_THAT(outcome.text, HasSubstr("10 decoded; checked COCO;"));
  EXPECT_EQ(inspect(root).profile.value_or(Profile{}).labels,
            (std::map<std::string, uint64_t>{{"ant", 5}, {"bee", 5}}));
}

TEST_F(Coco, ALongFileSaysTheSameOnAnyNumberOfThreads) {
  nlohmann::json content = coco();
  nlohmann::json& objects = content["annotations"];
  while (objects.size() < 600) {
    nlohmann::json object = objects[objects.size() % 10];
    object.update({{"id", 1000 + objects.size()}, {"note", std::string(10'000, 'a')}});
    objects.push_back(object);
  }
  objects[300]["image_id"] = "three";
  objects[599]["id"] = 1010;
  add(path, content.dump());
  for (const unsigned threads : {1U, 4U}) {
    CheckOptions options = with(&Options::decode, true);
    options.threads = threads;
    const Outcome outcome = check_bare(root, options);
    EXPECT_EQ(outcome.report.findings.at(0).count, 2U);
    EXPECT_THAT(outcome.text, HasSubstr("annotation 1300: its image_id is \"three\""));
    EXPECT_THAT(outcome.text, HasSubstr("annotation 1010 of 9.jpg: its id, 1010, has been used before"));
  }
}

TEST_F(Coco, WhatStopsALoaderIsAnError) {
  for (const auto& [pointer, value, words] : std::vector<CocoChange>{
           {"/annotations/4/id", "100", "annotation 100 of 4.jpg: its id, 100, has been used before"},
           {"/annotations/4/id", "null", "it has no id"},
           {"/annotations/4/image_id", "\"4\"", "its image_id is \"4\", which"},
           {"/annotations/4/category_id", "0", "its category_id is 0, which"},
           {"/annotations/4", "null", "an item of its annotations: it is not a JSON object"},
           {"/annotations/10", R"([{"id": 7}])", "an item of its annotations: it is not a JSON object"},
           {"/annotations", "null", "its annotations has to be a list"},
           {"/images/10", "7", "an item of its images: it is not a JSON object"},
           {"/categories/2", "\"fly\"", "an item of its categories: it is not a JSON object"},
           {"/annotations/4/bbox", "[1, 2, 3]", "not four numbers"},
           {"/annotations/4/bbox", "[1, 2, \"3\", 4]", "not four numbers"},
           {"/annotations/4/bbox", "[[1, 2, 3, 4]]", "not four numbers"},
           {"/annotations/4/bbox", "[9, 9, -3, 4]", "inverted: -3x4 at 9,9"},
           {"/images/10", R"({"id": 4, "file_name": "4.jpg"})", "its id, 4, has been used before"},
           {"/images/10", R"({"id": 10})", "it has no file_name"},
           {"/categories/2", R"({"id": 3, "name": "fly"})", "fly: its id, 3"}}) {
    const Outcome outcome = with_change(pointer, nlohmann::json::parse(value));
    EXPECT_EQ(outcome.bad, Strings{"bad-annotation " + path}) << value;
    EXPECT_THAT(outcome.text, HasSubstr(words));
  }
}

TEST_F(Coco, WhatIsOnlyOddIsAWarning) {
  for (const auto& [pointer, value, words] : std::vector<CocoChange>{
           {"/annotations/4/bbox", "[1, 2, 0, 4]", "empty"},
           {"/annotations/4/id", "0", "scores a match with it as a miss"},
           {"/annotations/4/id", "\"a name\"", "1 of its annotations has no number for an id"},
           {"/annotations/4",
            R"({"id": 7, "image_id": 4, "category_id": 3, "bbox": [1, 2, 3, 4], "iscrowd": 0})",
            "has no area"},
           {"/annotations/4",
            R"({"id": 7, "image_id": 4, "category_id": 3, "bbox": [1, 2, 3, 4], "area": 12})",
            "has no iscrowd"},
           {"/annotations/4/bbox", "[20, 2, 20, 4]", "outside the image"},
           {"/annotations/4/segmentation", "[[1, 2, 3, 4]]", "polygons"},
           {"/images/10", R"({"id": 10, "file_name": "4.jpg", "width": 32, "height": 24})",
            "listed before"}}) {
    const Outcome outcome = with_change(pointer, nlohmann::json::parse(value));
    EXPECT_EQ(outcome.findings, Strings{"warning odd-annotation"}) << value;
    EXPECT_THAT(outcome.text, HasSubstr(words));
  }
}

TEST_F(Coco, HealthyOdditiesPass) {
  add_images("train2017/background", 2);
  add("results.json", R"([{"image_id": 77, "category_id": 5, "bbox": [1]}])");
  add("gallery.json", R"({"images": ["a.jpg"], "annotations": {"a": 1}})");
  for (const auto& [pointer, value, words] : std::vector<CocoChange>{
           {"/annotations/4/image_id", "4.0"},
           {"/annotations/4/bbox", "[-0.5, 0, 33, 24.9]"},
           {"/annotations/4/bbox", "[16, 12, 4, 4, -45]"},
           {"/annotations/4/segmentation", R"({"counts": [5, 763], "size": [24, 32]})"},
           {"/annotations/4/attributes", R"({"id": 100, "bbox": "none"})"},
           {"/annotations/4", R"({"id": 7, "image_id": 4, "caption": "no category"})"},
           {"/images/4", R"({"id": 4, "file_name": ".\\4.jpg", "width": 32, "height": 24})"}})
    EXPECT_EQ(with_change(pointer, nlohmann::json::parse(value)).findings, kNone) << value;
  EXPECT_EQ(with_text("{\"score\": [NaN, -Infinity],\r\n" + coco().dump().substr(1)).findings, kNone);
}

TEST_F(Coco, AFileThatIsNotWholeNamesTheCause) {
  const std::string whole = coco().dump();
  std::string with_nan = whole;
  with_nan.replace(whole.find("10.5"), 4, "NaN");
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {first_half(whole), "cut short"},
           {whole.substr(0, 5), "cut short"},
           {first_half(whole) + std::string(99, '\0'), "zeros from byte"},
           {whole + std::string(9, '\0'), "zeros from byte"},
           {whole + whole, "does not parse at byte"},
           {"", "it is empty"},
           {"<html>", "HTML page"},
           {std::string("\xFF\xFE{\0", 4), "UTF-16"},
           {"\xEF\xBB\xBF" + whole, "byte order mark"},
           {"{\"info\": \"caf\xE9\", " + whole.substr(1), "not UTF-8"},
           {with_nan, "NaN"}}) {
    const Outcome outcome = with_text(text);
    EXPECT_EQ(outcome.bad, Strings{"bad-annotation " + path}) << words;
    EXPECT_THAT(outcome.text, HasSubstr(words));
  }
}

TEST_F(Coco, AFileOfManyPiecesIsReadAcrossThem) {
  nlohmann::json large = coco();
  for (int i = 0; i < 30'000; ++i)
    large["annotations"].push_back({{"id", 1000 + i},
                                    {"image_id", 1},
                                    {"category_id", 3},
                                    {"bbox", {1, 2, 3, 4}},
                                    {"area", 12},
                                    {"iscrowd", 0}});
  EXPECT_EQ(with_json(large).findings, kNone);
}

TEST_F(Coco, AnAnnotationWithoutTheOutlineThatOthersHaveIsNamed) {
  nlohmann::json outlined = coco();
  for (nlohmann::json& object : outlined["annotations"]) object["segmentation"] = {{1, 1, 9, 1, 9, 9}};
  outlined["annotations"][1]["segmentation"] = {{"counts", "a"}, {"size", {32, 24}}};
  EXPECT_THAT(with_json(outlined).text, HasSubstr("its segmentation gives 24x32, and it is 32x24"));
  outlined["annotations"][1]["segmentation"] = {{"counts", {9, 759}}, {"size", {24, 32}}};
  EXPECT_EQ(with_json(outlined).findings, kNone);
  outlined["annotations"][2]["segmentation"] = nlohmann::json::array();
  EXPECT_THAT(with_json(outlined).text, HasSubstr("annotation 102 of 2.jpg: it has no segmentation"));
}

TEST_F(Coco, KeypointsHaveToFitTheirCategory) {
  nlohmann::json people = coco();
  people["categories"][0]["keypoints"] = {"nose", "eye"};
  people["annotations"][0]["keypoints"] = {1, 1, 2, 0, 0, 0};
  EXPECT_EQ(with_json(people).findings, kNone);
  people["annotations"][0]["keypoints"] = {1, 1, 0, 0};
  EXPECT_THAT(with_json(people).text, HasSubstr("4 numbers for keypoints, and its category needs 6"));
  people["annotations"][0]["keypoints"] = {{1, 1, 2}, {0, 0, 0}};
  EXPECT_EQ(with_json(people).findings, kNone);
  people["annotations"][0].update({{"keypoints", {1, 1, 2}}, {"keypoints_2", {1, 1, 2, 0, 0, 0}}});
  EXPECT_EQ(with_json(people).findings, kNone);
}

TEST_F(Coco, PanopticMasksAreItsImagesPartners) {
  path = "annotations/panoptic_train2017.json";
  nlohmann::json panoptic = coco();
  for (int i = 0; i < 10; ++i)
    panoptic["annotations"][static_cast<size_t>(i)] = {
        {"image_id", i},
        {"file_name", std::to_string(i) + ".png"},
        {"segments_info", {{{"id", 5}, {"category_id", 3}, {"bbox", {1, 1, 2, 2}}}}}};
  EXPECT_EQ(with_json(panoptic).findings, Strings{"warning skipped"});
  add_masks("annotations/panoptic_train2017/");
  add_masks("annotations/stuff_train2017_pixelmaps/");
  EXPECT_EQ(with_json(panoptic).findings, kNone);
  fs::remove(root / "annotations/panoptic_train2017/3.png");
  add("annotations/panoptic_train2017/4.png", mask_png(30, 24));
  panoptic["annotations"][5]["segments_info"][0]["category_id"] = 4;
  EXPECT_EQ(with_json(panoptic).bad,
            (Strings{"bad-annotation " + path, "file-missing annotations/panoptic_train2017/3.png",
                     "pair-mismatch annotations/panoptic_train2017/4.png"}));
}

TEST_F(Coco, ClassesBoundTheCategoriesInUseAndNotTheirIds) {
  EXPECT_EQ(with_json(coco(), with(&Options::classes, 2)).findings, kNone);
  EXPECT_EQ(with_json(coco(), with(&Options::classes, 1)).findings, Strings{"error label-range"});
}

TEST_F(Coco, AStatedSizeIsThatOfTheUprightImage) {
  add("train2017/5.jpg", with_orientation(jpeg(5, {3, 32, 24}), 6));
  EXPECT_EQ(with_json(coco()).findings, kNone);
  add("train2017/5.jpg", with_orientation(jpeg(5, {3, 24, 32}), 8));
  EXPECT_THAT(decode().text,
              HasSubstr("gives 32x24, and it is 24x32 once its EXIF orientation, 8, is applied"));
  add("train2017/5.jpg", jpeg(5, {3, 48, 64}));
  EXPECT_EQ(decode().findings, Strings{"warning shape-differs"});
}

TEST_F(Coco, PathsMayStartAnywhere) {
  fs::remove(root / "train2017/3.jpg");
  for (const std::string folder :
       {"", "train2017/", "../train2017/", "/mnt/coco/train2017/", "C:\\data\\old\\"})
    EXPECT_EQ(with_json(coco(folder)).bad, Strings{"file-missing train2017/3.jpg"}) << folder;
}

TEST_F(Coco, FilesOfTheSameNameElsewhereDoNotStandInForAnImage) {
  fs::remove(root / "train2017/3.jpg");
  for (const std::string folder : {"val2017/", "masks/", "other/set/train2017/"}) add_images(folder);
  add("train2017.tar", tar_of({{"train2017/3.jpg", jpeg(1)}}));
  EXPECT_EQ(with_json(coco()).bad, Strings{"file-missing train2017/3.jpg"});
}

TEST_F(Coco, ASplitThatWasNotDownloadedIsOneWarningThoughAnotherHasSomeOfItsNames) {
  fs::remove_all(root);
  add_images("val2017/", 4);
  EXPECT_EQ(with_json(coco()).findings, Strings{"warning skipped"});
  add_images("val2017/", 12);
  EXPECT_EQ(decode().findings, Strings{"warning skipped"});
  // One split may have been carved out of another's folder, whose own list then leaves those images out.
  add("annotations/val.txt", "10.jpg\n11.jpg\n");
  EXPECT_EQ(decode().findings, kNone);
}

TEST_F(Coco, AnotherLetterCaseOrExtensionIsNamed) {
  fs::rename(root / "train2017/3.jpg", root / "train2017/3.jpeg");
  EXPECT_THAT(with_json(coco()).text, HasSubstr("there is train2017/3.jpeg, with another extension"));
  fs::remove_all(root);
  add_images("train2017/", 10, ".JPG");
  const Outcome outcome = with_json(coco());
  EXPECT_EQ(outcome.bad.size(), 10U);
  EXPECT_THAT(outcome.text, HasSubstr("there is train2017/3.JPG, in another letter case"));
}

TEST_F(Coco, RecordsMeetReferencesAsFilesDo) {
  fs::remove_all(root);
  Members members;
  for (size_t i = 0; i < 9; ++i)
    members.emplace_back("train2017/" + std::to_string(i) + ".jpg", jpeg(i, {3, i == 2 ? 48U : 24U, 32}));
  add("images.tar", tar_of(members));
  const Outcome outcome = with_json(coco());
  EXPECT_EQ(outcome.findings, (Strings{"error record-missing", "warning shape-differs"}));
  EXPECT_EQ(outcome.bad, Strings{"record-missing train2017/9.jpg"});
}

TEST_F(Coco, ItIsJudgedOnlyUnderDecodeAndOnlyIfItIsTheManifests) {
  fs::remove(root / "train2017/3.jpg");
  add(path, coco().dump());
  EXPECT_EQ(check_bare(root).findings, kNone);
  make_manifest(root, with<ManifestOptions>(&Options::ignore, Strings{"file-missing"}));
  EXPECT_EQ(check(root).findings, kNone);
  EXPECT_EQ(check(root, with(&Options::decode, true)).findings, Strings{"note file-missing"});
  overwrite(root / path, 30, "?");
  EXPECT_EQ(check(root, with(&Options::decode, true)).findings, Strings{"error file-corrupt"});
}

}  // namespace
}  // namespace dsverify::test
