// Masks and other partners; classes and splits; and valid images that stop a loader.
#include <fmt/format.h>

#include "support/annotated.hpp"
#include "support/archives.hpp"
#include "support/databases.hpp"

namespace dsverify::test {
namespace {

using Partners = Annotated;

struct PartnerNames {
  std::string image_before, image_after, mask_before, mask_after;
};

TEST_F(Partners, AreFoundByEachConvention) {
  for (const auto& [image_before, image_after, mask_before, mask_after] : std::vector<PartnerNames>{
           {"images/", ".jpg", "masks/", ".png"},
           {"set/img_dir/val/", ".jpg", "set/ann_dir/val/", ".png"},
           {"train/", ".jpg", "train_masks/", "_mask.png"},
           {"val/", ".jpg", "valannot/", "_L.png"},
           {"imgs/", "_img.jpg", "gts/", "_gt.png"},
           {"Images/image_", ".jpg", "Labels/label_", ".png"},
           {"images/", ".jpg", "annotations/trimaps/", ".png"},
           {"leftImg8bit/train/ulm/u_", "_leftImg8bit.jpg", "gtFine/train/ulm/u_", "_gtFine_labelIds.png"},
           {"benign/", "_sat.jpg", "benign/", "_mask.png"}}) {
    SCOPED_TRACE(mask_before + mask_after);
    fs::remove_all(root);
    add_images(image_before, 10, image_after);
    add_masks(mask_before, 10, mask_after);
    EXPECT_EQ(decode(with(&Options::shape, WantedShape{3})).findings, kNone);
    fs::remove(root / fmt::format("{}3{}", mask_before, mask_after));
    add(fmt::format("{}6{}", mask_before, mask_after), mask_png(24, 32));
    EXPECT_THAT(decode().bad, testing::UnorderedElementsAreArray(
                                  each("pair-mismatch", {fmt::format("{}3{}", image_before, image_after),
                                                         fmt::format("{}6{}", mask_before, mask_after)})));
  }
}

TEST_F(Partners, EqualStemsAloneMakeNone) {
  add_images("with_mask/");
  add_masks("without_mask/", 9);
  add_images("face/");
  add("face_mask/1.jpg", jpeg(1));
  const Outcome outcome = decode();
  EXPECT_EQ(outcome.findings, kNone);
  EXPECT_EQ(outcome.report.coverage.annotations, kNone);
}

TEST_F(Partners, ATestSplitMayHaveNoneAndAFewLeaveItUnsure) {
  add_images("images/train/");
  add_images("images/test/");
  add_masks("masks/train/");
  EXPECT_EQ(decode().findings, kNone);
  add_masks("masks/test/", 4);
  EXPECT_THAT(decode().text, HasSubstr("unverified: masks/test: only 4 of 10 samples have this part"));
  add_masks("masks/test/", 11);
  EXPECT_THAT(decode().text, HasSubstr("warning: masks/test: some of these parts have no sample"));
}

TEST_F(Partners, ScaledPairsAreFoundUnderTheNamesOfSet5) {
  add_images("GTmod12/");
  for (size_t i = 1; i < 10; ++i) add(fmt::format("LRbicx2/{}.jpg", i), jpeg(i, {3, 12, 16}));
  EXPECT_EQ(decode().bad, Strings{"pair-mismatch GTmod12/0.jpg"});
}

TEST_F(Partners, SizesAreInOneWholeRatio) {
  add_images("DIV2K_train_HR/");
  for (size_t i = 0; i < 10; ++i) {
    add(fmt::format("DIV2K_train_LR_bicubic/X2/{}x2.jpg", i), jpeg(i, {3, 12, 16}));
    add(fmt::format("DIV2K_train_LR_bicubic/X3/{}x3.jpg", i), jpeg(i, {3, 8, 10}));
  }
  EXPECT_EQ(decode().findings, kNone);
  EXPECT_TRUE(inspect(root).profile.value_or(Profile{}).labels.empty());
  add("DIV2K_train_LR_bicubic/X2/4x2.jpg", jpeg(4, {3, 6, 8}));
  EXPECT_THAT(
      decode().text,
      HasSubstr(
          "it is 8x6, and DIV2K_train_HR/4.jpg is 32x24, where the other pairs differ by a factor of 2"));
}

TEST_F(Partners, AMaskThatFitsOnlyTheUnrotatedImageIsAWarning) {
  add_images("images/");
  add_masks("masks/");
  add("images/2.jpg", with_orientation(jpeg(2, {3, 32, 24}), 6));
  EXPECT_EQ(decode().findings, kNone);
  add("images/2.jpg", with_orientation(jpeg(2, {3, 24, 32}), 6));
  EXPECT_EQ(decode().findings, Strings{"warning shape-differs"});
}

TEST_F(Partners, MayBeInTwoDatabases) {
  Records high;
  Records low;
  for (size_t i = 0; i < 60; ++i) {
    high[key(i)] = jpeg(i, {3, 32, 32}) + noise(key(i), 40'000);
    low[key(i)] = jpeg(i, {3, 8, i == 50 ? 9U : 8U});
  }
  low.erase(key(59));
  write_database(root / "train_HR.lmdb", high);
  write_database(root / "train_LR.lmdb", low);
  EXPECT_EQ(decode().bad, each("pair-mismatch", {key(59), key(50)}));
}

TEST_F(Partners, DatabasesForRestorationArePairedByTheirUsualNames) {
  Records targets;
  for (size_t i = 0; i < 20; ++i) targets[key(i)] = jpeg(i, {3, 16, 16});
  Records inputs = targets;
  inputs.erase(key(7));
  for (const auto& [high, low] : Records{{"train_sharp_with_val", "train_sharp_bicubic_with_val"},
                                         {"sharp_crops", "blur_crops"},
                                         {"gt_crops", "input_crops"},
                                         {"target", "input"}}) {
    fs::remove_all(root);
    write_database(root / (high + ".lmdb"), targets);
    write_database(root / (low + ".lmdb"), inputs);
    EXPECT_EQ(decode().bad, Strings{"pair-mismatch " + key(7)}) << low;
  }
}

TEST_F(Partners, OneRoundedSideAmongExactOnesIsAWarning) {
  add_images("HR/", 20);
  for (size_t i = 0; i < 20; ++i) add(fmt::format("LR/{}.jpg", i), jpeg(i, {3, 6, 8}));
  add("HR/7.jpg", jpeg(7, {3, 24, 34}));
  EXPECT_EQ(decode().findings, Strings{"warning shape-differs"});
  for (size_t i = 0; i < 10; ++i) add(fmt::format("HR/{}.jpg", i), jpeg(i, {3, 24, 34}));
  EXPECT_EQ(decode().findings, kNone);
}

TEST_F(Partners, TheValuesOfClassMasksLieWithinTheClasses) {
  add_images("images/");
  add_masks("masks/");
  add("masks/1.png", mask_png(32, 24, 255));
  const CheckOptions two = with(&Options::classes, 2);
  EXPECT_EQ(decode(two).findings, kNone);
  for (const PngOptions& options :
       {PngOptions{}, PngOptions{.palette = true}, PngOptions{.palette = true, .bits = 2},
        PngOptions{.bits = 4, .interlaced = true}}) {
    add("masks/5.png", mask_png(32, 24, 2, options));
    EXPECT_EQ(decode(two).bad, Strings{"label-range masks/5.png"}) << options.bits;
  }
  fs::rename(root / "masks", root / "masks_instance");
  EXPECT_EQ(decode(two).bad, kNone);
}

TEST_F(Partners, AClassThatNeverOccursIsNamedWithTheValuesThatDo) {
  add_images("images/", 1);
  add("masks/0.png", mask_png(32, 24, 255));
  EXPECT_THAT(decode(with(&Options::classes, 2)).text,
              HasSubstr("never occur in the masks: 1. The values that do are 0, 255"));
}

using Splits = Annotated;

TEST_F(Splits, HaveTheSameClassesAndNoneEmpty) {
  for (const char* folder :
       {"train/ant/", "train/bee/", "train/fly/", "val/ant/", "val/bee/", "val/fly/", "test/unknown/"})
    add_images(folder, 1);
  EXPECT_EQ(decode().findings, kNone);
  fs::remove(root / "val/bee/0.jpg");
  EXPECT_THAT(decode().text, HasSubstr("bee: it is empty"));
  fs::remove(root / "val/bee");
  add_images("val/Bee/", 1);
  const Outcome outcome = decode();
  EXPECT_EQ(outcome.findings, Strings{"warning classes-differ"});
  EXPECT_THAT(outcome.text, testing::AllOf(HasSubstr("Bee: train has no such class"),
                                           HasSubstr("bee: only train has this class")));
}

TEST_F(Splits, NoLeaksNamesEveryCopyInFilesAndInRecords) {
  const CheckOptions no_leaks = with(&Options::no_leaks, true);
  add_images("train/images/");
  add_masks("train/masks/");
  EXPECT_EQ(decode(no_leaks).findings, Strings{"warning no-splits"});
  add_images("val/images/");
  add_masks("val/masks/");
  fs::copy(root / "train/images/1.jpg", root / "train/images/2.jpg", fs::copy_options::overwrite_existing);
  EXPECT_EQ(decode(no_leaks).findings, kNone);
  add("test-0.tar", tar_of({{"a.jpg", read_file(root / "train/images/1.jpg")}}));
  EXPECT_EQ(decode(no_leaks).bad,
            each("split-overlap", {"a.jpg", "train/images/1.jpg", "train/images/2.jpg"}));
  EXPECT_EQ(command({"check", root, "--no-leaks", "--shard", "0/2"}).exit_code, 2);
}

TEST_F(Splits, ALeakedPairIsOneErrorAndBothAreListed) {
  add_images("train/", 2);
  add("val/a.jpg", read_file(root / "train/1.jpg"));
  const Outcome outcome = decode(with(&Options::no_leaks, true));
  EXPECT_EQ(outcome.findings, Strings{"error split-overlap"});
  EXPECT_THAT(
      outcome.text,
      HasSubstr("val/a.jpg is in two splits: it is in val, and train has an exact copy as train/1.jpg"));
  EXPECT_EQ(outcome.bad, each("split-overlap", {"train/1.jpg", "val/a.jpg"}));
}

TEST_F(Splits, ListsMakeSplitsButFoldsDoNotLeakIntoEachOther) {
  const CheckOptions no_leaks = with(&Options::no_leaks, true);
  add_images("", 2);
  write_files(root, {{"train_0.txt", "0.jpg"},
                     {"val_0.txt", "1.jpg"},
                     {"train_1.txt", "1.jpg"},
                     {"val_1.txt", "0.jpg"},
                     {"train_val.txt", "0.jpg\n1.jpg"}});
  EXPECT_EQ(decode(no_leaks).findings, kNone);
  add("val_0.txt", "0.jpg\n1.jpg");
  EXPECT_THAT(decode(no_leaks).text, HasSubstr("0.jpg is in two splits: it is listed for train and for val"));
}

TEST_F(Splits, ADatabaseOfDatumsShouldBeShuffledForTraining) {
  Records sorted;
  Records shuffled;
  for (int i = 0; i < 40; ++i) {
    sorted[key(static_cast<size_t>(i))] = raw_datum({1, 1, 1}, "a", 1 - i / 20);
    shuffled[key(static_cast<size_t>(i))] = raw_datum({1, 1, 1}, "a", i % 2);
  }
  write_database(root / "val_lmdb", sorted);
  write_database(root / "train_lmdb", shuffled);
  EXPECT_EQ(decode().findings, kNone);
  write_database(root / "train2_lmdb", sorted);
  EXPECT_EQ(decode().findings, Strings{"warning unshuffled"});
}

using ValidImages = Annotated;

TEST_F(ValidImages, WhatPillowRefusesIsAWarning) {
  add("a.png", mask_png(8, 8, 1, {.text = std::string(kMiB, 'a')}));
  EXPECT_EQ(decode().findings, kNone);
  add("a.png", mask_png(8, 8, 1, {.text = std::string(kMiB + 1, 'a')}));
  EXPECT_EQ(decode().findings, Strings{"warning loader-refuses"});
}

TEST_F(ValidImages, InspectNamesTheRareKindsAndShapeMakesThemAGate) {
  add_images("");
  write_files(root, {{"grey.jpg", jpeg(1, {1, 24, 32})},
                     {"palette.png", mask_png(32, 24, 1, {.palette = true})},
                     {"deep.png", mask_png(32, 24, 1, {.bits = 16})},
                     {"turned.jpg", with_orientation(jpeg(2, {3, 24, 32}), 6)}});
  EXPECT_THAT(to_text(inspect(root)),
              testing::AllOf(HasSubstr("1 16-bit: deep.png"), HasSubstr("2 grey: deep.png, grey.jpg"),
                             HasSubstr("1 palette: palette.png"), HasSubstr("1 rotated: turned.jpg")));
  EXPECT_EQ(decode(with(&Options::shape, WantedShape{3})).bad,
            each("shape-differs", {"deep.png", "grey.jpg", "palette.png"}));
  EXPECT_EQ(decode(with(&Options::shape, WantedShape{{}, 24, 32})).bad, Strings{"shape-differs turned.jpg"});
  EXPECT_EQ(command({"check", root, "--no-manifest", "--shape", "*x*x*"}).exit_code, 0);
  for (const char* wrong : {"3x4", "3x0x4", "3xx4", "3x4x5x6"})
    EXPECT_EQ(command({"check", root, "--shape", wrong}).exit_code, 2) << wrong;
}

TEST_F(ValidImages, ShapeSparesTheMasksOfAShard) {
  add("a.tar", tar_of({{"0.jpg", jpeg(0)}, {"0.seg.png", mask_png(8, 8)}, {"1.jpg", jpeg(1, {1, 8, 8})}}));
  EXPECT_EQ(decode(with(&Options::shape, WantedShape{3})).bad, Strings{"shape-differs 1.jpg"});
}

}  // namespace
}  // namespace dsverify::test
