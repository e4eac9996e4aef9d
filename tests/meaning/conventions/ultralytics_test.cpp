// The right values where dsverify has to agree with Ultralytics. tests/system/loaders.sh asks Ultralytics
// itself.
#include <fmt/format.h>

#include "support/annotated.hpp"
#include "support/job.hpp"

namespace dsverify::test {
namespace {

class Ultralytics : public Annotated {
 protected:
  void SetUp() override {
    for (const std::string split : {"train", "val"}) add_images("images/" + split + "/", 8);
    label_all(kBox);
    add("data.yaml", kYaml);
  }

  void label_all(const std::string& line, const std::string& folder = "labels") const {
    for (int i = 0; i < 16; ++i)
      add(fmt::format("{}/{}/{}.txt", folder, i < 8 ? "train" : "val", i % 8), line);
  }
  void expect(const std::string& finding, const std::string& words) const {
    const Outcome outcome = decode();
    EXPECT_EQ(outcome.findings, Strings{finding}) << outcome.text;
    EXPECT_THAT(outcome.text, HasSubstr(words));
  }
  void expect_of_labels(const std::string& text, const std::string& finding, const std::string& words) const {
    add("labels/train/4.txt", text);
    expect(finding, words);
  }

  const std::string kYaml = "train: images/train\nval: images/val\nnames: [ant]\n";
  const std::string kBox = "0 .5 .5 .2 .2\n";
  const std::string kPolygon = "0 -0.03 .2 .3 .1 .35 .3 .02 .4\n";
  const std::string failed = "error decode-failed";
  const std::string odd = "warning odd-annotation";
};

TEST_F(Ultralytics, APolygonIsBoundedByItsBox) {
  label_all(kPolygon);
  EXPECT_EQ(decode().findings, kNone);
  expect_of_labels("0 -0.3 .1 .9 .1 .9 .4\n", failed, "whose box has the coordinate 1.2");
  expect_of_labels("0 .1 .1 .4 .1 .4 .4 .3\n", failed, "odd count of coordinates");
  expect_of_labels(kBox + kPolygon, failed, "line 2 mixes boxes with polygons");
  expect_of_labels(kBox, odd, "some files of labels have boxes and the others polygons");
}

TEST_F(Ultralytics, OnlyAForkMarksAnAbsentKeypointWithMinusOne) {
  label_all("0 .5 .5 .2 .2 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1\n");
  EXPECT_EQ(decode().findings, kNone);
  label_all(kBox);
  expect_of_labels("0 .5 .5 .2 .2 .4 .4 2\n", odd, "data.yaml has no kpt_shape");
  add("data.yaml", kYaml + "kpt_shape: [1, 3]\n");
  label_all("0 .5 .5 .2 .2 .4 .4 2\n");
  EXPECT_EQ(decode().findings, kNone);
  expect_of_labels("0 .5 .5 .2 .2 -1 -1 0\n", failed, "the coordinate -1");
}

TEST_F(Ultralytics, WhatItDropsIsNamed) {
  expect_of_labels(kBox + kBox, odd, "line 2 repeats an earlier one");
  expect_of_labels("0 .5 .5 -0.001 .2\n", failed, "negative width");
  expect_of_labels(std::string("\xFF\xFE"
                               "0\0 \0",
                               6),
                   failed, "UTF-16");
  label_all(kBox);
  add("images/train/4.jpg", jpeg(1, {3, 9, 32}));
  expect("error loader-refuses", "it is 32x9, and a side needs 10 pixels");
  fs::remove(root / "images/train/4.jpg");
  add("images/train/4.jfif", jpeg(1, {3, 10, 32}));
  expect("warning loader-refuses", "images/train/4.jfif");
}

TEST_F(Ultralytics, APathThatItCannotFollowIsNamed) {
  for (const char* top : {"/content/old", "../datasets/old"}) {
    add("data.yaml", fmt::format("path: {}\n{}", top, kYaml));
    expect(odd, fmt::format("its path leads to {}/images/train", top));
  }
  add("data.yaml", "train: images\\train\nval: images/val\nnc: 1\n");
  expect(odd, "its train leads to");
  for (const std::string& top : {root.string(), std::string("../datasets/data"), std::string(".")}) {
    add("data.yaml", fmt::format("path: {}\n{}", top, kYaml));
    EXPECT_EQ(decode().findings, kNone) << top;
  }
}

TEST_F(Ultralytics, APassIsCachedThoughItsPathsAreLookedFor) {
  const TempDir on_disk("/var/tmp");
  const CacheIn cache(on_disk / "cache");
  fs::copy(root, on_disk / "data", fs::copy_options::recursive);
  make_manifest(on_disk / "data");
  const Strings words = {"check", on_disk / "data", "--decode", "--cached"};
  EXPECT_EQ(command(words).exit_code, 0);
  EXPECT_THAT(command(words).out, HasSubstr("; cached"));
}

TEST_F(Ultralytics, ItTakesTheLinesOfAListAsTheyAre) {
  add("data.yaml", "train: train.txt\nval: images/val\nnc: 1\n");
  for (const char* line : {"./images/train/1.jpg \n", ".\\images\\train\\1.jpg\n"}) {
    add("train.txt", line + std::string("./images/train/2.jpg\n"));
    expect(odd, "line 1: its loader takes the name as it is written");
  }
}

TEST_F(Ultralytics, LabelsThatAreLostOrLieElsewhereAreNamed) {
  for (int i = 0; i < 6; ++i) fs::remove(root / fmt::format("labels/train/{}.txt", i));
  expect(odd, "6 of 8 images have no labels there");
  fs::remove_all(root / "labels/train");
  expect("error file-missing", "no image has any labels in labels/train/");
  for (int i = 0; i < 8; ++i) add(fmt::format("images/train/{}.txt", i), kBox);
  expect("error file-missing", "YOLO looks for its labels in labels/train/, and they are in images/train/");
}

TEST_F(Ultralytics, AFolderOfImagesAboveTheDatasetMisleadsIt) {
  root = dir / "images/set";
  add_images("train/", 1);
  add("train/0.txt", kBox);
  add("data.yaml", "train: train\nval: [train]\nnc: 1\n");
  EXPECT_THAT(decode().text, HasSubstr("looks for its labels in " + (dir / "labels/set/train/").string()));
}

TEST_F(Ultralytics, ACacheThatIsOlderThanItsLabelsIsNamed) {
  add("labels/train.cache", "cache");
  const auto now = fs::last_write_time(root / "labels/train.cache");
  EXPECT_EQ(decode().findings, kNone);
  fs::last_write_time(root / "labels/val/4.txt", now + std::chrono::seconds(1));
  EXPECT_EQ(decode().findings, kNone);
  fs::last_write_time(root / "labels/train/4.txt", now + std::chrono::seconds(1));
  expect(odd, "labels/train.cache: it is older than labels/train/4.txt");
}

}  // namespace
}  // namespace dsverify::test
