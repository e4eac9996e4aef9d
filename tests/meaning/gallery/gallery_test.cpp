// The labels that a page draws and counts, wherever they are stored. test_page.py looks at them in a browser.
#include <fmt/format.h>

#include "support/annotated.hpp"
#include "support/archives.hpp"
#include "support/shown_labels.hpp"
#include "support/writers.hpp"

namespace dsverify::test {
namespace {

using Counts = std::map<std::string, uint64_t>;

class Galleries : public Annotated {
 protected:
  Gallery gallery() const { return make_gallery(check_bare(root).report); }

  // Of the sample whose path or key ends so.
  std::string shown_on(Bytes ending) const {
    for (const Thumbnail& each : gallery().thumbnails) {
      if (each.location.key.value_or(each.location.path).ends_with(ending)) return labels_of(each);
    }
    return "no such sample";
  }

  void write_three(const std::string& format, const std::string& name, const std::string& options) const {
    fs::remove_all(root);
    fs::create_directories(root);
    write_as(format, root / name, {{"a", picture}, {"b", picture}, {"c", picture}}, options);
  }

  const std::string picture = jpeg(1, {3, 24, 32});
};

TEST_F(Galleries, YoloHasNamesAndBackgroundsInAFolderAndInAnArchive) {
  add_images("images/train/", 3);
  add_images("images/val/", 1);
  write_files(root,
              {{"labels/train/0.txt", "1 0.5 0.5 0.25 0.5\n1 0.25 0.25 0.5 0.5\n"},
               {"labels/train/1.txt", ""},
               {"labels/val/0.txt", "0 0 0 0.5 0 0.5 0.5\n"},
               {"data.yaml", "train: images/train\nval: images/val\nnames: {1: bee, 0: ant, 2: cow}\n"}});
  for (const bool is_packed : {false, true}) {
    if (is_packed) {
      const Records files = files_below(root);
      const std::string archive = tar_of({files.begin(), files.end()});
      fs::remove_all(root);
      add("export.tar", archive);
    }
    EXPECT_EQ(shown_on("train/0.jpg"), "bee 8x12 at 12,6; bee 16x12 at 0,0");
    EXPECT_EQ(shown_on("val/0.jpg"), "ant through 0,0 16,0 16,12");
    const Gallery found = gallery();
    EXPECT_EQ(found.classes, (Strings{"ant", "bee", "cow"}));
    EXPECT_EQ(found.splits.at("train").classes, (Counts{{"bee", 2}}));
    EXPECT_EQ(found.splits.at("train").backgrounds, 2U);
    EXPECT_EQ(found.splits.at("val").classes, (Counts{{"ant", 1}}));
  }
}

TEST_F(Galleries, LabelsInTwoFormsCountOnce) {
  add_images("");
  add("train.json", coco().dump());
  const Counts once = gallery().splits.at("train").classes;
  add("train_again.json", coco().dump());
  EXPECT_EQ(gallery().splits.at("train").classes, once);
  EXPECT_EQ(once, (Counts{{"ant", 5}, {"bee", 5}}));
}

TEST_F(Galleries, ACategoryThatIsNeverUsedIsCountedToo) {
  add_images("");
  nlohmann::json document = coco();
  document["categories"].push_back({{"id", 90}, {"name", "cow"}});
  add("train.json", document.dump());
  EXPECT_EQ(gallery().classes, (Strings{"ant", "bee", "cow"}));
  EXPECT_EQ(gallery().splits.at("train").classes.at("cow"), 0U);
}

// The two codes of one mask are pycocotools' own, for the pixels from 8,4 to 11,9.
TEST_F(Galleries, CocoHasOutlinesRunLengthsAndKeypoints) {
  add_images("");
  nlohmann::json document = coco();
  for (const auto& [pointer, value] :
       Records{{"/0/segmentation", "[[1, 2, 9, 2, 9, 8]]"},
               {"/1/segmentation", R"({"size": [24, 32], "counts": "T66b000000l>"})"},
               {"/2/segmentation", R"({"size": [24, 32], "counts": [196, 6, 18, 6, 18, 6, 18, 6, 494]})"},
               {"/3/keypoints", "[3, 4, 2, 0, 0, 0]"}})
    document["annotations"][nlohmann::json::json_pointer(pointer)] = nlohmann::json::parse(value);
  add("train.json", document.dump());
  EXPECT_THAT(shown_on("0.jpg"), testing::EndsWith(" through 1,2 9,2 9,8"));
  for (const char* name : {"1.jpg", "2.jpg"})
    EXPECT_THAT(shown_on(name), testing::EndsWith(" over 24 pixels from 8,4"));
  EXPECT_THAT(shown_on("3.jpg"), testing::EndsWith(" with points 3,4"));
}

TEST_F(Galleries, AMaskLiesOverItsImageAndIsNoSample) {
  add_images("images/", 4);
  add("masks/0.png", mask_png(32, 24, 2));
  // All the colours of its palette are the same.
  add("masks/1.png", mask_png(32, 24, 2, {.palette = true, .bits = 4, .interlaced = true}));
  add("masks/2.png", mask_png(32, 24, 2, {.bits = 16}));
  add("masks/3.png", mask_png(32, 24, 0));
  add("classes.txt", "background\nant\nbee\n");
  for (const char* name : {"0.jpg", "1.jpg"}) EXPECT_EQ(shown_on(name), "bee over 1 pixels from 31,23");
  // Its value is in the lower byte of the pixel in the middle.
  EXPECT_EQ(shown_on("2.jpg"), "bee over 1 pixels from 15,23");
  EXPECT_EQ(gallery().thumbnails.size(), 4U);
  EXPECT_EQ(gallery().classes, (Strings{"ant", "bee"}));
}

TEST_F(Galleries, TheNumbersOfInstancesAreNoClasses) {
  add_images("images/");
  add_masks("instances/");
  add("classes.txt", "background\nant\n");
  EXPECT_EQ(shown_on("0.jpg"), " over 1 pixels from 31,23");
  EXPECT_EQ(gallery().classes, Strings{});
}

TEST_F(Galleries, TextsComeFromDatabasesListsAndFiles) {
  write_database(root, {{"num-samples", "1"}, {"image-000000001", picture}, {"label-000000001", "<naïve>"}});
  EXPECT_EQ(shown_on("image-000000001"), "'<naïve>'");
  fs::remove_all(root);
  add_images("words/");
  std::string list;
  for (int i = 0; i < 10; ++i) list += fmt::format("words/{0}.jpg\tword {0}\n", i);
  add("gt.txt", list);
  EXPECT_EQ(shown_on("7.jpg"), "'word 7'");
  EXPECT_EQ(gallery().classes, Strings{});
  add_images("lines/");
  EXPECT_EQ(shown_on("words/7.jpg"), "words; 'word 7'");
  fs::remove_all(root / "lines");
  fs::remove(root / "gt.txt");
  for (int i = 0; i < 10; ++i) add(fmt::format("words/{}.txt", i), fmt::format("A caption of {}\r\n", i));
  EXPECT_EQ(shown_on("7.jpg"), "'A caption of 7'");
}

TEST_F(Galleries, AShardHasItsClassItsTextAndItsMask) {
  add("train-0.tar", tar_of({{"a.cls", "4"},
                             {"a.jpg", picture},
                             {"a.mask.png", mask_png(32, 24)},
                             {"a.txt", "hello"},
                             {"b.cls", "4"},
                             {"b.jpg", picture},
                             {"b.mask.png", mask_png(32, 24)},
                             {"b.txt", "there"}}));
  EXPECT_EQ(shown_on("b.jpg"), "4; 1 over 1 pixels from 31,23; 'there'");
  EXPECT_EQ(gallery().splits.at("train").classes, (Counts{{"4", 2}}));
}

TEST_F(Galleries, FourNumbersAreCornersUnlessSomeBoxRulesThatOut) {
  if (!has_writers()) GTEST_SKIP();
  const std::string last = R"("objects": {"bbox": [[1, 2, 9, 8]], "category": ["ant"]})";
  for (const char* name : {"train.parquet", "train.arrow"}) {
    write_three("objects", name, last);
    EXPECT_EQ(shown_on("2"), "ant 8x6 at 1,2");
    write_three("objects", name, last + R"(, "usual": {"bbox": [[20, 2, 9, 8]], "category": ["bee"]})");
    EXPECT_EQ(shown_on("2"), "ant 9x8 at 1,2");
    EXPECT_EQ(gallery().splits.at("train").classes, (Counts{{"ant", 1}, {"bee", 2}}));
  }
}

TEST_F(Galleries, OneInvertedBoxAmongManyLeavesTheOthersCorners) {
  add_images("", 2);
  const std::string boxes = fmt::format("{}", fmt::join(Strings(60, "[1, 2, 9, 8]"), ", "));
  add("metadata.jsonl", R"({"file_name": "0.jpg", "objects": {"bbox": [[1, 2, 9, 8]], "category": ["ant"]}})"
                        "\n"
                        R"({"file_name": "1.jpg", "objects": {"bbox": [[20, 2, 9, 8], )" +
                            boxes + "]}}\n");
  EXPECT_EQ(shown_on("0.jpg"), "ant 8x6 at 1,2");
  EXPECT_EQ(gallery().classes, (Strings{"", "ant"}));
}

TEST_F(Galleries, AnExampleNamesTheClassesThatItNumbers) {
  if (!has_writers()) GTEST_SKIP();
  write_three(
      "detections", "train.tfrecord",
      R"("sides": {"xmin": [0.25], "ymin": [0.5], "xmax": [0.5], "ymax": [1]}, "labels": [7], "names": ["ant"])");
  EXPECT_EQ(shown_on("2"), "ant 8x12 at 8,12");
  EXPECT_EQ(gallery().splits.at("train").classes, (Counts{{"ant", 1}}));
  EXPECT_EQ(gallery().splits.at("train").backgrounds, 2U);
}

TEST_F(Galleries, RecordsAreAllCountedOnlyIfTheyWereAllDecoded) {
  Records records;
  for (int64_t i = 0; i < 1000; ++i)
    records[key(static_cast<size_t>(i))] = raw_datum({1, 2, 2}, "abcd", i == 500 ? 1 : 0);
  write_database(root / "val", records, 1000);
  const SplitCounts some = gallery().splits.at("val");
  EXPECT_EQ(std::pair(some.counted, some.are_samples_counted), std::pair(uint64_t{400}, false));
  const Report decoded = check_bare(root, with(&Options::decode, true, &CheckOptions::profiles, true)).report;
  for (const Report& report : {inspect(root), decoded})
    EXPECT_EQ(make_gallery(report).splits.at("val").classes, (Counts{{"0", 999}, {"1", 1}}));
}

TEST_F(Galleries, TheDescriptionIsTheOneThatWasGiven) {
  add_images("a/", 2);
  write_file(dir / "given.yaml", "classes: [ant]\nsplits:\n  val:\n    samples: '{class}/{id}.jpg'\n");
  const Report earlier = check_bare(root).report;
  const auto options = with<CheckOptions>(&Options::description, (dir / "given.yaml").string());
  const Gallery found = make_gallery(check_bare(root, options).report, options);
  EXPECT_THAT(found.description, HasSubstr("{class}/{id}.jpg"));
  EXPECT_EQ(found.splits.at("val").classes, (Counts{{"a", 2}}));
  add("dsverify.yaml", "splitz: {}");
  EXPECT_THAT(make_gallery(earlier).description, HasSubstr("splitz"));
}

}  // namespace
}  // namespace dsverify::test
