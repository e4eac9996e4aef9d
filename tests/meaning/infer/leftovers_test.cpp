// Annotations that nothing reads are named, and other files are not.
#include <fmt/format.h>

#include "support/annotated.hpp"

namespace dsverify::test {
namespace {

class Leftovers : public Annotated {
 protected:
  void expect_named(const std::string& path) const {
    const Outcome outcome = decode();
    EXPECT_EQ(outcome.findings, Strings{"warning not-understood"}) << path;
    EXPECT_THAT(outcome.text, HasSubstr(path));
  }
};

TEST_F(Leftovers, AListOfVideosIsNamedAndATableOfClassesIsNot) {
  add_images("frames/bike/v1/");
  add_images("frames/walk/v2/");
  add("labels.txt", "bike\nwalk\n");
  add("train_log.txt", "epoch 1 of 3\n");
  EXPECT_EQ(decode().findings, kNone);
  for (const char* list : {"train.txt", "sep_trainlist.txt", "sets/test-dev.txt"}) {
    add(list, "bike/v1 10 0\nwalk/v2 10 1\n");
    expect_named(list);
    fs::remove(root / list);
  }
}

TEST_F(Leftovers, AListOfBareIdsIsNamedThoughTheSamplesHaveMasks) {
  add_images("imgs/", 10, "_img.jpg");
  add_masks("gts/", 10, "_gt.png");
  add("splits/val.txt", "1\n2\n");
  expect_named("splits/val.txt");
}

TEST_F(Leftovers, AFileThatStartsWithALongIdIsNamed) {
  add_images("images/103579");
  add("images_box.txt", "1035794 3 1 9 9\n");
  expect_named("images_box.txt");
}

TEST_F(Leftovers, LabelsAreNamedThoughTheSequencesLookLikeClasses) {
  add_images("train/a/img1/");
  add_images("train/b/img1/");
  for (const char* labels : {"train/a/gt/gt.txt", "train/b/annotations.xml"}) {
    add(labels, "1,1,9,4,9,10,1,1,1\n");
    expect_named(labels);
    fs::remove(root / labels);
  }
}

TEST_F(Leftovers, ProseBesideAnImageIsItsCaptionUnlessItsNameSaysOtherwise) {
  add_images("", 1);
  for (const char* caption : {"0.txt", "0.jpg.txt", "0_caption.txt"}) add(caption, "a person under the sky");
  EXPECT_EQ(decode().findings, kNone);
  add("0_atr.txt", "001 # 0 # 1 # sky # sky");
  expect_named("0_atr.txt");
}

TEST_F(Leftovers, MasksThatAreNotNamedAfterTheirImageAreNoSamples) {
  for (const char* id : {"ab", "cd"}) {
    add(fmt::format("train/{0}/images/{0}.png", id), mask_png(32, 24));
    add_masks(fmt::format("train/{}/masks/", id), 2);
  }
  expect_named("train/cd/masks/1.png");

  fs::remove_all(root);
  add_masks("imagesTr/case_", 3, "_0000.png");
  add_masks("labelsTr/case_", 3);
  expect_named("labelsTr/case_1.png");
}

}  // namespace
}  // namespace dsverify::test
