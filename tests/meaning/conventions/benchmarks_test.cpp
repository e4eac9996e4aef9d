// The annotations and layouts of common benchmarks.
#include <fmt/format.h>

#include "support/cleaning.hpp"

namespace dsverify::test {
namespace {

using Benchmarks = Cleaning;

TEST_F(Benchmarks, CleanCutsNoFrameThatAnotherListMayCount) {
  add_images("r_", 3);
  add("r_0.jpg", cut);
  std::string frames;
  for (int i = 0; i < 3; ++i)
    frames +=
        fmt::format(R"({}{{"file_path": "r_{}", "transform_matrix": [[1,0,0,0], [0,1,0,0], [0,0,1,4]]}})",
                    i == 0 ? "" : ",", i);
  for (const auto& [field, value] : Records{{"times", "[0.1, 0.5, 0.9]"}, {"i_test", "[2]"}}) {
    add("transforms.json", fmt::format(R"({{"frames": [{}], "{}": {}}})", frames, field, value));
    expect_unsure("the field " + field);
  }
}

TEST_F(Benchmarks, CleanCutsNoAnnotationThatTwoImagesShare) {
  add_images("");
  nlohmann::json merged = coco();
  merged["images"].push_back(merged["images"][0]);
  merged["images"].back()["file_name"] = "lost.jpg";
  add("train.json", merged.dump());
  EXPECT_THAT(try_clean(overruling()).text, HasSubstr("two of its images have one id"));
  EXPECT_EQ(text_of("train.json"), merged.dump());
}

TEST_F(Benchmarks, CleanTakesOutNoClassThatItsListLacks) {
  add_images("images/", 20);
  for (int i = 0; i < 20; ++i) add(fmt::format("labels/{}.txt", i), fmt::format("{} .5 .5 .2 .2\n", i % 3));
  add("data.yaml", "train: images\nval: images\nnames: [ant, bee]\n");
  expect_unsure("6 labels have a class that the dataset's list lacks");

  fs::remove_all(root);
  add_images("");
  nlohmann::json stale = coco();
  for (size_t i = 0; i < 5; ++i) stale["annotations"][i]["category_id"] = 77;
  add("train.json", stale.dump());
  expect_unsure("5 labels have a class");
}

TEST_F(Benchmarks, UltralyticsNeedsSomeLabelsAndFlipsThatAreKeypoints) {
  add_images("images/");
  for (int i = 0; i < 10; ++i) add(fmt::format("labels/{}.txt", i), "\r\n");
  add("data.yaml", "train: images\nval: images\nnames: [ant]\nkpt_shape: [2, 2]\nflip_idx: [1, 0]\n");
  EXPECT_THAT(decode().findings, testing::Contains("error file-missing"));
  add("labels/1.txt", "0 .5 .5 .2 .2 .5 .5 .4 .4\n");
  EXPECT_EQ(decode().findings, kNone);
  add("data.yaml", replaced(text_of("data.yaml"), "[1, 0]", "[2, 1]"));
  EXPECT_EQ(decode().bad, Strings{"bad-annotation data.yaml"});
}

TEST_F(Benchmarks, CleanLeavesNoLabelsToAnImageWithTheSameStem) {
  add_images("p");
  for (int i = 0; i < 10; ++i)
    add(fmt::format("p{}.xml", i), fmt::format("<annotation><filename>p{}.jpg</filename></annotation>", i));
  add("p4.jpeg", jpeg(1));
  add("p4.jpg", cut);
  expect_unsure("how p4.xml goes with p4.jpeg");
}

TEST_F(Benchmarks, ALabelmeFileMayHoldItsImage) {
  add_images("p", 3);
  for (int i = 0; i < 4; ++i)
    add(fmt::format("p{}.json", i), R"({"shapes": [], "imagePath": "old.jpg", "imageData": "/9j/"})");
  EXPECT_EQ(decode().findings, kNone);
}

TEST_F(Benchmarks, AFrameNeedsItsDepthMap) {
  add_images("images/", 2);
  add_masks("depth/", 1);
  const std::string frame =
      R"({"file_path": "images/#.jpg", "depth_file_path": "depth/#.png", "transform_matrix": [[1,0,0,0], [0,1,0,0], [0,0,1,4]]})";
  add("transforms.json",
      R"({"frames": [)" + replaced(frame, "#", "0") + "," + replaced(frame, "#", "1") + "]}");
  EXPECT_EQ(decode().bad, Strings{"file-missing depth/1.png"});
}

TEST_F(Benchmarks, OnlyTheMiddleFrameOfAClipMayHaveATarget) {
  for (int clip = 0; clip < 4; ++clip) {
    add(fmt::format("GT/000{}_2.jpg", clip), jpeg(1, {3, 48, 64}));
    add_images(fmt::format("LR/000{}_", clip), 5);
  }
  EXPECT_EQ(decode().findings, kNone);
}

TEST_F(Benchmarks, KittiNeedsItsLabelsAndWhatItsSensorsRecorded) {
  for (const std::string split : {"training", "testing"}) {
    add_images(split + "/image_2/00", 10);
    for (int i = 0; i < 10; ++i)
      add(fmt::format("{}/calib/00{}.txt", split, i), "P0: 1 0 0 0 0 1 0 0 0 0 1 0\n");
  }
  for (int i = 0; i < 10; ++i)
    add(fmt::format("training/label_2/00{}.txt", i), i == 0 ? "" : "Car 0 0 0 1 2 9 8 1 1 1 1 1 1 0\n");
  add("ImageSets/train.txt", "001\n002\n");
  EXPECT_EQ(decode().findings, kNone);
  for (const char* lost : {"training/image_2/002.jpg", "training/label_2/003.txt", "testing/calib/004.txt"})
    fs::remove(root / lost);
  EXPECT_THAT(decode().bad, testing::IsSupersetOf({"file-missing training/image_2/002.jpg",
                                                   "pair-mismatch testing/image_2/004.jpg"}));
  EXPECT_THAT(decode().text, HasSubstr("training/image_2/003.jpg"));
}

TEST_F(Benchmarks, ARotatedBoxHasAnArea) {
  add_images("images/");
  for (int i = 0; i < 10; ++i)
    add(fmt::format("labelTxt/{}.txt", i), fmt::format("1 1 9 1 9 {0} 1 {0} ship 0\n", i + 1));
  EXPECT_THAT(decode().text, HasSubstr("its box is empty"));
  add("labelTxt/0.txt", "5 1 9 5 5 9 1 5 ship 0\n");
  EXPECT_EQ(decode().findings, kNone);
}

TEST_F(Benchmarks, SplitsNumberTheirClassesAlike) {
  for (const std::string split : {"train", "val"}) {
    add_images(split + "/");
    add("instances_" + split + ".json", coco().dump());
  }
  EXPECT_EQ(decode().findings, kNone);
  nlohmann::json renumbered = coco();
  for (nlohmann::json& each : renumbered["categories"]) each["id"] = each["id"].get<int>() + 1;
  for (nlohmann::json& each : renumbered["annotations"])
    each["category_id"] = each["category_id"].get<int>() + 1;
  add("instances_val.json", renumbered.dump());
  EXPECT_THAT(decode().text, HasSubstr("its id is 4, and instances_train.json gives it 3"));
}

TEST_F(Benchmarks, CvatNamesTheFramesOfItsTracks) {
  add_images("images/frame_00000", 3);
  const auto with_box_in = [&](int frame) {
    add("annotations.xml",
        fmt::format(
            R"(<annotations><track label="ant"><box frame="0" outside="0" xtl="1" ytl="1" xbr="9" ybr="9"/>)"
            R"(<box frame="{}" outside="0" xtl="1" ytl="1" xbr="9" ybr="9"/><box frame="9" outside="1"/></track></annotations>)",
            frame));
    return decode();
  };
  EXPECT_EQ(with_box_in(2).findings, kNone);
  EXPECT_EQ(with_box_in(3).bad, Strings{"file-missing images/frame_000003"});
}

TEST_F(Benchmarks, MvtecHasMasksOnlyForItsDefects) {
  for (const char* folder :
       {"bottle/train/good/", "bottle/test/good/", "bottle/test/broken/", "bottle/test/dirty/"})
    add_images(folder);
  for (const char* folder : {"bottle/ground_truth/broken/", "bottle/ground_truth/dirty/"})
    add_masks(folder, 10, "_mask.png");
  EXPECT_EQ(decode().findings, kNone);
  fs::remove(root / "bottle/ground_truth/dirty/4_mask.png");
  EXPECT_EQ(decode().bad, Strings{"pair-mismatch bottle/test/dirty/4.jpg"});
}

TEST_F(Benchmarks, AnomaliesAreOnlyInTheTestSet) {
  for (const char* folder : {"train/good/", "test/good/", "test/broken/"}) add_images(folder);
  EXPECT_EQ(decode().findings, kNone);
  add_images("train/dirty/");
  EXPECT_EQ(decode().findings, Strings{"warning classes-differ"});
}

TEST_F(Benchmarks, ChangeDetectionNeedsBothDates) {
  for (const auto& [first, second] : Records{{"A", "B"}, {"t1", "t2"}}) {
    fs::remove_all(root);
    for (const std::string& date : {first, second}) add_images("train/" + date + "/train_");
    add_masks("train/label/train_");
    EXPECT_EQ(decode().findings, kNone);
    add("train/" + second + "/train_3.jpg", jpeg(1, {3, 20, 32}));
    fs::remove(root / "train" / second / "train_4.jpg");
    EXPECT_EQ(decode().bad,
              each("pair-mismatch", {"train/" + first + "/train_4.jpg", "train/" + second + "/train_3.jpg"}));
  }
}

TEST_F(Benchmarks, IsicHasSuperpixelsBesideItsImages) {
  add_images("ISIC-2017_Training_Data/ISIC_00");
  add_masks("ISIC-2017_Training_Data/ISIC_00", 10, "_superpixels.png");
  add_masks("ISIC-2017_Training_Part1_GroundTruth/ISIC_00", 10, "_segmentation.png");
  EXPECT_EQ(decode().findings, kNone);
  fs::remove(root / "ISIC-2017_Training_Part1_GroundTruth/ISIC_004_segmentation.png");
  EXPECT_EQ(decode().bad, Strings{"pair-mismatch ISIC-2017_Training_Data/ISIC_004.jpg"});
}

}  // namespace
}  // namespace dsverify::test
