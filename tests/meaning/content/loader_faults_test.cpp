// Faults that are easily taken for something healthy, and the reverse.
#include <gmock/gmock.h>

#include "support/annotated.hpp"

namespace dsverify::test {
namespace {

using testing::HasSubstr;

class Lookalikes : public Annotated {
 protected:
  // A line for each number up to `count`, which stands where the pattern has a #.
  static std::string lines(const std::string& pattern, int count = 10) {
    std::string text;
    for (int i = 0; i < count; ++i) {
      for (const char c : pattern + "\n") text += c == '#' ? std::to_string(i) : std::string(1, c);
    }
    return text;
  }
  Outcome with_file(const std::string& path, const std::string& content,
                    const CheckOptions& options = {}) const {
    add(path, content);
    return decode(options);
  }
  void add_yolo() {
    add_images("images/train/", 4);
    add_images("images/val/", 4);
    for (const char* path : {"labels/train/0.txt", "labels/val/0.txt"}) add(path, "0 .5 .5 .2 .2\n");
  }

  const Strings odd = {"warning odd-annotation"};
  const Strings bad = {"error bad-annotation"};
  const std::string yolo_paths = "train: images/train\nval: images/val\n";
};

TEST_F(Lookalikes, AnotherSplitDoesNotStandInForARowsImage) {
  add_images("train/", 6);
  add_images("test/", 10);
  EXPECT_EQ(with_file("train.csv", "image,label\n" + lines("#.jpg,0")).findings,
            Strings{"unverified unsure"});
  EXPECT_THAT(decode().text, HasSubstr("only 6 of its 10 images are in train"));
}

TEST_F(Lookalikes, ALostSplitIsNamedThoughAnotherIsNumberedAlike) {
  add_images("train/");
  add("annotations/instances_train.json", coco().dump());
  EXPECT_THAT(with_file("annotations/instances_val.json", coco().dump()).text,
              HasSubstr("only among those for train"));
}

TEST_F(Lookalikes, NumbersInTheNamesOfListsDoNotHideALeak) {
  add_images("", 3);
  add("train_80.txt", "0.jpg\n1.jpg");
  EXPECT_EQ(with_file("val_20.txt", "1.jpg\n2.jpg", with(&Options::no_leaks, true)).bad,
            Strings{"split-overlap 1.jpg"});
}

TEST_F(Lookalikes, WhatIsNamedAsCocoHasToBeIt) {
  add_images("train/");
  const auto without = [](const char* pointer) {
    return coco().patch({{{"op", "remove"}, {"path", pointer}}}).dump();
  };
  const auto findings = [&](const std::string& text) {
    return with_file("instances_train.json", text).findings;
  };
  EXPECT_EQ(findings("{'images': []}"), bad);
  EXPECT_EQ(findings(without("/images")), bad);
  EXPECT_EQ(findings(without("/categories")), bad);
  EXPECT_EQ(findings("[" + coco().dump() + "]"), Strings{"warning skipped"});
  for (const char* pointer : {"/annotations", "/annotations/2/bbox", "/images/2/width"})
    EXPECT_EQ(findings(without(pointer)), odd) << pointer;
  nlohmann::json changed = coco();
  changed["annotations"][0]["segmentation"] = {1, 1, 9, 1, 9, 9};
  EXPECT_EQ(findings(changed.dump()), odd);
  changed = coco();
  for (nlohmann::json& object : changed["annotations"]) object["bbox"] = {0.1, 0.1, 0.5, 0.5};
  EXPECT_EQ(findings(changed.dump()), odd);
}

TEST_F(Lookalikes, AConfigurationThatYoloWouldRefuseIsNamed) {
  add_yolo();
  EXPECT_EQ(with_file("data.yaml", yolo_paths).findings, bad);
  EXPECT_EQ(with_file("data.yaml", "train:images/train\nval:images/val\nnc:1\n").findings, bad);
  EXPECT_EQ(with_file("data.yaml", "train: images/train\nnc: 1\n").findings, bad);
  add("val.txt", "elsewhere/a.jpg\n");
  EXPECT_THAT(with_file("data.yaml", "train: images/train\nval: val.txt\nnc: 1\n").findings,
              testing::Contains("error file-missing"));
  for (const char* name : {"data.yaml", "val.txt"}) fs::remove(root / name);
  EXPECT_EQ(with_file("custom.yaml", yolo_paths + "names: [ant\n").findings, Strings{"warning skipped"});
}

TEST_F(Lookalikes, LabelsHaveTheColumnsAndNamesThatYoloReads) {
  add_yolo();
  EXPECT_THAT(with_file("data.yaml", yolo_paths + "nc: 1\nkpt_shape: [17, 3]\n").text,
              HasSubstr("line 1 has 5 numbers, where data.yaml calls for 56"));
  add("data.yaml", yolo_paths + "nc: 1\n");
  EXPECT_EQ(with_file("labels/val/0.txt", "0 .5 .5 .2 .2 .93\n").findings, bad);
  EXPECT_EQ(with_file("labels/val/0.txt", "").findings, odd);
  EXPECT_THAT(with_file("labels/val/1.jpg.txt", "0 .5 .5 .2 .2\n").text, HasSubstr("labels/val/1.jpg.txt"));
}

TEST_F(Lookalikes, RowsThatDoNotFitTheRestAreNamed) {
  add_images("");
  const std::string table = "image,label\n" + lines("#.jpg,1.0", 9);
  const CheckOptions two = with(&Options::classes, 2);
  EXPECT_EQ(with_file("train.csv", table + ",\n", two).findings, kNone);
  EXPECT_EQ(with_file("train.csv", table + "9.jpg,7.0\n", two).findings, Strings{"error label-range"});
  for (const char* row : {"9.jpg,", ",1", "9.jp"})
    EXPECT_EQ(with_file("train.csv", table + row).findings, odd) << row;
  fs::remove(root / "train.csv");
  for (const char* line : {"9.jpg", "9.j"})
    EXPECT_EQ(with_file("train.txt", lines("#.jpg 1", 9) + line).findings, odd) << line;
}

TEST_F(Lookalikes, ImagesAreFoundAfterNumbersAndByIds) {
  add_images("cat/cat", 3);
  add_images("dog/dog", 2);
  EXPECT_EQ(with_file("train.txt", lines("0 cat/cat#.jpg", 3) + lines("1 dog/dog#.jpg", 3)).bad,
            Strings{"file-missing dog/dog2.jpg"});
  fs::rename(root / "train.txt", root / "removed.txt");
  EXPECT_EQ(decode().findings, kNone);
  EXPECT_EQ(with_file("train.csv", "id_code,diagnosis\n" + lines("cat#,0", 4)).findings,
            Strings{"unverified unsure"});
}

TEST_F(Lookalikes, TheIdsOfAnImageSetMayHaveSpaces) {
  add_images("JPEGImages/im (", 2, ").jpg");
  add("Annotations/im (0).xml", "<annotation/>");
  EXPECT_EQ(with_file("ImageSets/Main/train.txt", lines("im (#)", 2)).bad,
            Strings{"file-missing Annotations/im (1).xml"});
}

TEST_F(Lookalikes, ASplitWithoutMasksAndAMaskInColourAreNamed) {
  add_images("train/images/");
  add_masks("train/ground_truth/");
  add_images("test/images/");
  EXPECT_EQ(decode().findings, kNone);
  add_images("val/images/");
  EXPECT_THAT(decode().text, HasSubstr("val/images: its images have no partners"));
  add_masks("val/ground_truth/", 9);
  EXPECT_THAT(with_file("val/ground_truth/9.jpg", jpeg(1, {3, 24, 32})).text,
              HasSubstr("a few masks have colour"));
  EXPECT_THAT(decode(with(&Options::classes, 2)).text, HasSubstr("not held to --classes"));
}

TEST_F(Lookalikes, PartnersGoByTheirExactNamesFirst) {
  for (const char* name : {"_L", "_R"}) {
    add_images("images/p", 5, name + std::string(".jpg"));
    add_masks("masks/p", 5, name + std::string(".png"));
  }
  add("images/p_1_R.jpg", jpeg(1, {3, 8, 8}));
  EXPECT_EQ(decode().bad, Strings{"pair-mismatch images/p_1_R.jpg"});
  EXPECT_EQ(with_file("masks/p_1_R.png", mask_png(8, 8)).findings, kNone);
}

TEST_F(Lookalikes, AClassMayBeEmptyButForThumbnailsOrInAnotherCase) {
  for (const char* folder : {"train/a/", "train/b/", "val/A/", "val/B/"}) add_images(folder, 2);
  EXPECT_EQ(decode().findings, Strings{"warning classes-differ"});
  fs::remove_all(root / "val");
  EXPECT_EQ(with_file("train/c/Thumbs.db", "x").findings, Strings{"error classes-differ"});
}

}  // namespace
}  // namespace dsverify::test
