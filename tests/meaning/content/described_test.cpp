// What a declared description holds a dataset to, and what a guess that is not sure says.
#include <fmt/format.h>

#include "support/annotated.hpp"
#include "support/archives.hpp"

namespace dsverify::test {
namespace {

class Described : public Annotated {
 protected:
  // For one split, whose keys these are.
  Outcome with_split(const std::string& keys, const std::string& more = "") const {
    add("dsverify.yaml", fmt::format("splits: {{train: {{{}}}}}\n{}", keys, more));
    return decode();
  }
};

TEST_F(Described, ADeclaredPartHasNoThreshold) {
  add_images("a/");
  add_masks("b/", 1);
  EXPECT_EQ(with_split("samples: 'a/{id}.jpg', parts: [{is: mask, path: 'b/{id}.png'}]").bad.size(), 9U);
  EXPECT_EQ(
      with_split("samples: 'a/{id}.jpg', parts: [{is: mask, path: 'b/{id}.png', optional: true}]").findings,
      kNone);
}

TEST_F(Described, APatternThatMatchesNothingIsAnErrorUnlessTheSplitIsPartial) {
  add_images("a/");
  EXPECT_EQ(with_split("samples: ['a/{id}.jpg', 'b/{id}.jpg']").findings, Strings{"error file-missing"});
  EXPECT_EQ(with_split("samples: ['a/{id}.jpg', 'b/{id}.jpg'], partial: true").findings, kNone);
}

TEST_F(Described, ARootSaysWhichOfTwoFoldersIsMeant) {
  add_images("one/");
  add_images("two/", 3);
  add("boxes.data", coco().dump());
  const auto under = [&](const std::string& folder) {
    return with_split("samples: '" + folder +
                      "/{id}.jpg', parts: [{is: coco, path: boxes.data, root: " + folder + "}]");
  };
  EXPECT_EQ(under("one").findings, kNone);
  EXPECT_EQ(under("two").bad.size(), 7U);
}

TEST_F(Described, APartialSplitMayLackShards) {
  for (const char* name : {"s-00000-of-00004.tar", "s-00002-of-00004.tar"})
    add(name, tar_of(labelled_images(2)));
  EXPECT_FALSE(with_split("samples: 's-*.tar/{id}'").ok());
  EXPECT_EQ(with_split("samples: 's-*.tar/{id}', partial: true").findings, kNone);
}

TEST_F(Described, RawValuesAreHeldToTheirShape) {
  write_database(root / "db", {{"a", noise("a", 48)}, {"b", noise("b", 47)}});
  const Outcome outcome = with_split("samples: 'db/{id}', raw: {dtype: uint8, shape: 3x4x4}");
  EXPECT_EQ(outcome.bad, Strings{"decode-failed b"});
  EXPECT_EQ(outcome.report.coverage.decoded, 1U);
}

TEST_F(Described, TheKeysOfADatabaseAreItems) {
  write_database(root / "db", {{"x-a", jpeg(1)}, {"x-b", jpeg(2)}, {"y-a", "cat"}});
  EXPECT_EQ(with_split("samples: 'db/x-{id}', parts: [{is: file, path: 'db/y-{id}'}]").bad,
            Strings{"pair-mismatch x-b"});
}

TEST_F(Described, RowsAreCountedAndHeldToTheClasses) {
  add_images("a/", 3);
  const std::string split = "samples: 'a/{id}.jpg', parts: [{is: rows, path: y.json}]";
  add("y.json", "[0, 1, 2]");
  EXPECT_EQ(with_split(split).findings, kNone);
  EXPECT_EQ(with_split(split, "classes: 2").findings, Strings{"error label-range"});
  add("y.json", "[0, 1]");
  EXPECT_THAT(with_split(split).text, AllOf(HasSubstr("y.json"), HasSubstr("DAMAGED")));
}

TEST_F(Described, ClassFoldersAreHeldToTheNamesOfTheClasses) {
  add_images("ant/", 2);
  add_images("bea/", 2);
  EXPECT_EQ(with_split("samples: '{class}/{id}.jpg'", "classes: [ant, bea]").findings, kNone);
  EXPECT_THAT(with_split("samples: '{class}/{id}.jpg'", "classes: [ant, bee]").text,
              AllOf(HasSubstr("bea"), HasSubstr("DAMAGED")));
}

TEST_F(Described, OtherAloneCorrectsAGuessAndLeavesTheRest) {
  add_images("images/");
  add_masks("masks/", 9);
  add_masks("labels/", 5);
  EXPECT_THAT(decode().findings, testing::UnorderedElementsAre("error pair-mismatch", "unverified unsure"));
  add("dsverify.yaml", "other: [labels]");
  EXPECT_EQ(decode().findings, Strings{"error pair-mismatch"});
}

TEST_F(Described, EachLineThatADoubtShowsSettlesIt) {
  add_images("images/");
  add_masks("masks/", 5);
  const std::string text = decode().text;
  const auto with_line_after = [&](const std::string& words) {
    const size_t line = text.find(words + "- ") + words.size() + 2;
    return with_split("samples: 'images/{id}.jpg', parts: [" +
                      text.substr(line, text.find('\n', line) - line) + "]");
  };
  EXPECT_EQ(with_line_after("If each needs one: ").bad.size(), 5U);
  EXPECT_EQ(with_line_after("If not: ").findings, kNone);
}

TEST_F(Described, FilesThatNothingReadAreNamedUntilTheyAreExplained) {
  add_images("shots/s");
  for (int i = 0; i < 10; ++i) add(fmt::format("marks/s{}.dat", i), "7 7\n");
  add("notes.xml", "<image name='s3.jpg'/>");
  add("README.md", "s3.jpg is the best.");
  EXPECT_THAT(decode().text,
              AllOf(HasSubstr("marks/s0.dat"), HasSubstr("notes.xml"), Not(HasSubstr("README"))));
  EXPECT_EQ(
      with_split("samples: 'shots/{id}.jpg', parts: [{is: file, path: 'marks/{id}.dat'}]", "other: notes.xml")
          .findings,
      kNone);
}

TEST_F(Described, ADescriptionInAFolderOrAnArchiveGovernsThatFolder) {
  add_images("set/a/", 3);
  add_masks("set/b/", 2);
  add("set/dsverify.yaml",
      "splits: {train: {samples: 'a/{id}.jpg', parts: [{is: mask, path: 'b/{id}.png'}]}}");
  EXPECT_EQ(decode().bad, Strings{"pair-mismatch set/a/2.jpg"});
  write_file(dir / "set.zip", tar_of(members_of(files_below(root)), "zip"));
  EXPECT_EQ(check_bare(dir / "set.zip", with(&Options::decode, true)).bad,
            Strings{"pair-mismatch set/a/2.jpg"});
  add_images("more/images/");
  add_masks("more/masks/", 9);
  EXPECT_EQ(decode().bad, (Strings{"pair-mismatch more/images/9.jpg", "pair-mismatch set/a/2.jpg"}));
}

TEST_F(Described, FoldersThatCameAsAnArchiveEachArePaired) {
  Members images;
  Members masks;
  for (size_t i = 0; i < 10; ++i) {
    images.emplace_back(fmt::format("leftImg8bit/train/ulm/{}_leftImg8bit.jpg", i), jpeg(i, {3, 24, 32}));
    if (i != 3)
      masks.emplace_back(fmt::format("gtFine/train/ulm/{}_gtFine_labelIds.png", i), mask_png(32, 24));
  }
  add("leftImg8bit.zip", tar_of(images, "zip"));
  add("gtFine.zip", tar_of(masks, "zip"));
  EXPECT_EQ(decode().bad, Strings{"pair-mismatch leftImg8bit/train/ulm/3_leftImg8bit.jpg"});
}

TEST_F(Described, ASampleNeedsNoExtensionToBeLoaded) {
  add_images("a/", 2, "");
  EXPECT_EQ(with_split("samples: 'a/{id}'").findings, kNone);
  add("a/2", first_half(jpeg(2)));
  add("a/3", "");
  EXPECT_EQ(with_split("samples: 'a/{id}'").bad, (Strings{"decode-failed a/2", "decode-failed a/3"}));
}

TEST_F(Described, AnUpdateDoesNotForgetADescriptionThatLiesElsewhere) {
  add_images("a/", 2);
  write_file(dir / "own.yaml", "splits: {train: {samples: 'a/{id}.jpg'}}");
  EXPECT_EQ(command({"manifest", root, "--description", dir / "own.yaml"}).exit_code, 0);
  EXPECT_THAT(command({"manifest", root, "--update"}).err, HasSubstr("made with --description"));
  EXPECT_EQ(command({"manifest", root, "--update", "--description", dir / "own.yaml"}).exit_code, 0);
}

TEST_F(Described, TheTableOfALostTrainingSplitIsNotBoundToAnother) {
  add_images("test/", 3);
  add("train.csv", "id,label\n0,1\n1,0\n2,1\n");
  EXPECT_EQ(decode().findings, Strings{"warning skipped"});
}

TEST_F(Described, LabelsThatHaveAllLostTheirImagesAreStillRead) {
  add_images("images/cat", 2);
  add("annotations/xmls/beagle.xml", "<annotation><filename>beagle.jpg</filename></annotation>");
  EXPECT_EQ(decode().findings, Strings{"error file-missing"});
}

TEST_F(Described, ATwinFolderDoesNotAdoptAMaskThatHasLostItsImage) {
  for (const char* folder : {"A/", "B/"}) add_images(folder);
  add_masks("label/");
  fs::remove(root / "A/3.jpg");
  EXPECT_THAT(decode().text, HasSubstr("label/3.png"));
}

TEST_F(Described, WhatAProjectLeavesBesideItsDataIsNoPartOfIt) {
  add_images("images/");
  add_masks("masks/");
  add_masks("runs/exp/pred_masks/", 9);
  add("logs/bad_images.txt", "images/old.jpg\nimages/1.jpg\n");
  EXPECT_EQ(decode().findings, kNone);
}

TEST_F(Described, ASecondColumnIsMissedEvenIfAllOfItIsLost) {
  add_images("scene/rgb", 2);
  add("train.csv", "scene/rgb0.jpg,scene/depth0.png\nscene/rgb1.jpg,scene/depth1.png\n");
  EXPECT_EQ(decode().bad, each("file-missing", {"scene/depth0.png", "scene/depth1.png"}));
}

TEST_F(Described, TheOnlyMaskOfASampleIsNeededThoughItEndsInANumber) {
  add_images("images/", 10, "_training.jpg");
  add_masks("1st_manual/", 9, "_manual1.png");
  EXPECT_EQ(decode().bad, Strings{"pair-mismatch images/9_training.jpg"});
}

TEST_F(Described, ClassesMayBeNamedLikePartners) {
  for (const auto& [one, other] :
       std::vector<std::pair<std::string, std::string>>{{"hq/", "lq/"}, {"label_0/", "label_1/"}}) {
    fs::remove_all(root);
    for (uint64_t i = 0; i < 6; ++i) {
      add(fmt::format("{}{}.jpg", one, i), jpeg(i, {3, 40 + 7 * i, 90 - 2 * i}));
      if (i != 0) add(fmt::format("{}{}.jpg", other, i), jpeg(i, {3, 31 + 3 * i, 47}));
    }
    EXPECT_EQ(decode().findings, kNone) << one;
  }
}

TEST_F(Described, AnyNumberOfPartsOfAMaskMayBeThere) {
  add_images("training/a");
  add_masks("training/a", 10, "_seg.png");
  add_masks("training/a", 3, "_parts_1.png");
  EXPECT_EQ(decode().findings, kNone);
}

}  // namespace
}  // namespace dsverify::test
