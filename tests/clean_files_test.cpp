// What clean takes out of a folder of images, and the annotations that it mends.
#include <fmt/format.h>

#include "support/cleaning.hpp"

namespace dsverify::test {
namespace {

using CleanFiles = Cleaning;

// With {0} for each number from 0 to 9, except `left_out`.
std::string ten_rows(const std::string& row, int left_out = -1) {
  std::string rows;
  for (int i = 0; i < 10; ++i) rows += i == left_out ? "" : fmt::format(fmt::runtime(row), i);
  return rows;
}

TEST_F(CleanFiles, ASoundDatasetIsLeftAlone) {
  add_images("cat/");
  EXPECT_EQ(clean(), kNone);
  EXPECT_FALSE(fs::exists(quarantine));
}

TEST_F(CleanFiles, AnImageTakesItsSidecarsAlong) {
  add_images("cat/");
  for (const char* name : {"cat/3.txt", "cat/3.json", "cat/4.txt"}) add(name, "a cat");
  add("cat/3.jpg", cut);
  add("cat/empty.jpg", "");
  fs::create_symlink("nowhere", root / "cat/link.jpg");
  EXPECT_EQ(clean(), (Strings{"cat/3.jpg", "cat/3.json", "cat/3.txt", "cat/empty.jpg"}));
  EXPECT_EQ(fs::read_symlink(quarantine / "cat/link.jpg"), "nowhere");
}

TEST_F(CleanFiles, YoloLosesImageLabelAndLineTogether) {
  add_images("images/train/");
  for (int i = 0; i < 10; ++i) add(fmt::format("labels/train/{}.txt", i), "0 .5 .5 .2 .2\n");
  add("labels/train/7.txt", "5 .5 .5 .2 .2\n");
  add("train.txt", ten_rows("./images/train/{0}.jpg\r\n"));
  EXPECT_EQ(clean(with<CleanOptions>(&Options::classes, 2)),
            (Strings{"images/train/7.jpg", "labels/train/7.txt", "train.txt"}));
  EXPECT_EQ(text_of("train.txt"), ten_rows("./images/train/{0}.jpg\r\n", 7));
}

TEST_F(CleanFiles, TablesLoseOnlyTheRowAndKeepEveryOtherByte) {
  for (const auto& [name, head, row] : std::vector<std::array<std::string, 3>>{
           {"train.csv", "\xEF\xBB\xBFimage,label,note\r\n",
            "img/{0}.jpg,{0},\"two\nlines, \"\"quoted\"\"\"\r\n"},
           {"train.tsv", "path\tlabel\n", "img/{0}.jpg\t1\n"},
           {"metadata.jsonl", "", "{{\"file_name\": \"img/{0}.jpg\",  \"text\": \"\\u00e9\"}}\n"},
           {"train.txt", "\xEF\xBB\xBF", "img/{0}.jpg {0}\n"}}) {
    for (const int victim : {0, 4, 9}) {
      SCOPED_TRACE(fmt::format("{} {}", name, victim));
      fs::remove_all(root);
      fs::remove_all(quarantine);
      add_images("img/");
      add(name, head + ten_rows(row));
      add(fmt::format("img/{}.jpg", victim), cut);
      if (victim == 4) fs::remove(root / "img/4.jpg");
      clean();
      EXPECT_EQ(text_of(name), head + ten_rows(row, victim));
    }
  }
}

TEST_F(CleanFiles, CocoLosesTheImageAndItsAnnotations) {
  for (const size_t victim : {0U, 5U, 9U}) {
    fs::remove_all(quarantine);
    add_images("train/");
    nlohmann::json file = coco();
    add("annotations/instances_train.json", file.dump(victim == 5 ? -1 : 2));
    add(fmt::format("train/{}.jpg", victim), cut);
    clean();
    file["images"].erase(victim);
    file["annotations"].erase(victim);
    EXPECT_EQ(nlohmann::json::parse(text_of("annotations/instances_train.json")), file);
  }
}

TEST_F(CleanFiles, ABadBoxCostsItsImage) {
  add_images("train/");
  nlohmann::json file = coco();
  file["annotations"][2]["bbox"] = {2, 3, -10, 8};
  add("annotations/instances_train.json", file.dump());
  EXPECT_EQ(clean(), (Strings{"annotations/instances_train.json", "train/2.jpg"}));
}

TEST_F(CleanFiles, AnnotationsThatDoNotParseAreLeftAndNamed) {
  add_images("train/");
  add("annotations/instances_train.json", first_half(coco().dump()));
  const Records before = files_below(root);
  EXPECT_EQ(try_clean().findings, Strings{"error bad-annotation"});
  EXPECT_TRUE(files_below(root) == before);
}

TEST_F(CleanFiles, ImagesAndMasksGoTogether) {
  add_images("images/");
  add_masks("masks/");
  add("images/1.jpg", cut);
  add("masks/2.png", mask_png(24, 32));
  add("masks/3.png", first_half(mask_png(32, 24)));
  fs::remove(root / "masks/4.png");
  EXPECT_EQ(clean(), (Strings{"images/1.jpg", "images/2.jpg", "images/3.jpg", "images/4.jpg", "masks/1.png",
                              "masks/2.png", "masks/3.png"}));
}

TEST_F(CleanFiles, VocLosesTheIdInEveryImageSet) {
  add_images("VOC/JPEGImages/");
  for (int i = 0; i < 10; ++i) add(fmt::format("VOC/Annotations/{}.xml", i), "<annotation/>");
  add("VOC/ImageSets/Main/train.txt", ten_rows("{0}\n"));
  add("VOC/ImageSets/Main/ant_train.txt", ten_rows("{0} -1\n"));
  add("VOC/Annotations/6.xml", "<annotation><obj");
  EXPECT_THAT(clean(), testing::IsSupersetOf({"VOC/Annotations/6.xml", "VOC/JPEGImages/6.jpg"}));
  EXPECT_EQ(text_of("VOC/ImageSets/Main/train.txt"), ten_rows("{0}\n", 6));
  EXPECT_EQ(text_of("VOC/ImageSets/Main/ant_train.txt"), ten_rows("{0} -1\n", 6));
}

TEST_F(CleanFiles, ListsThatRunSideBySideStayInStepOrAreNamed) {
  add_images("images/gull/");
  add("images.txt", ten_rows("1{0} gull/{0}.jpg\n"));
  add("parts.json", R"({"gull/2.jpg": [1, 2]})");
  add("image_class_labels.txt", ten_rows("1{0} 7\n"));
  add("captions.txt", ten_rows("bird number {0}\n"));
  add("images/gull/2.jpg", cut);
  const Outcome outcome = try_clean();
  EXPECT_EQ(outcome.findings, Strings(2, "warning index-outdated"));
  EXPECT_THAT(outcome.text, AllOf(HasSubstr("captions.txt"), HasSubstr("parts.json mentions 2.jpg")));
  EXPECT_EQ(text_of("image_class_labels.txt"), ten_rows("1{0} 7\n", 2));
}

TEST_F(CleanFiles, ListsOfIdsLoseTheRow) {
  add_images("images/pie/p_");
  const Records lists{{"annotations/trainval.txt", "p_{0} 1 1 1\n"},
                      {"meta/train.txt", "pie/p_{0}\n"},
                      {"ids.csv", "p_{0},7\n"}};
  for (const auto& [path, row] : lists) add(path, ten_rows(row));
  add("pairs.txt", "images/pie/p_0.jpg images/pie/p_3.jpg 1\nimages/pie/p_1.jpg images/pie/p_2.jpg 0\n");
  add("images/pie/p_3.jpg", cut);
  clean();
  for (const auto& [path, row] : lists) EXPECT_EQ(text_of(path), ten_rows(row, 3));
  EXPECT_EQ(text_of("pairs.txt"), "images/pie/p_1.jpg images/pie/p_2.jpg 0\n");
}

TEST_F(CleanFiles, FoldersInStepLoseTheSameStemButClassesDoNot) {
  for (const char* folder : {"stereo/left/", "stereo/right/", "pets/cat/", "pets/dog/"}) add_images(folder);
  for (int i = 0; i < 10; ++i) add(fmt::format("stereo/calib/{}.yml", i), "f: 1");
  add("stereo/left/3.jpg", cut);
  add("pets/cat/4.jpg", cut);
  EXPECT_EQ(clean(),
            (Strings{"pets/cat/4.jpg", "stereo/calib/3.yml", "stereo/left/3.jpg", "stereo/right/3.jpg"}));
}

TEST_F(CleanFiles, LabelsByPositionStopItUntilOverruled) {
  add_images("val/v_");
  add("ground_truth.txt", ten_rows("49{0}\n"));
  add("val/v_3.jpg", cut);
  EXPECT_THAT(try_clean().findings, testing::Contains("error clean-unsure"));
  EXPECT_FALSE(fs::exists(quarantine));
  EXPECT_EQ(clean(with<CleanOptions>(&Options::ignore, {"clean-unsure"})), Strings{"val/v_3.jpg"});
}

TEST_F(CleanFiles, NeitherAllOfADatasetNorHalfOfAPairIsTaken) {
  add_images("images/");
  add_masks("masks/");
  EXPECT_THAT(try_clean(with<CleanOptions>(&Options::classes, 1)).findings,
              testing::Contains("error clean-unsure"));
  add("images/3.jpg", cut);
  root /= "images";
  EXPECT_THAT(try_clean().text, HasSubstr("Clean the folder that holds both"));
  EXPECT_FALSE(fs::exists(quarantine));
}

}  // namespace
}  // namespace dsverify::test
