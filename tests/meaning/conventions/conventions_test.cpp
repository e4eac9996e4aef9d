// Pascal VOC, YOLO's data.yaml, and tables and lists.
#include <fmt/format.h>

#include "support/annotated.hpp"

namespace dsverify::test {
namespace {

class Voc : public Annotated {
 protected:
  void SetUp() override {
    add_images("VOC/JPEGImages/");
    for (int i = 0; i < 8; ++i) add(fmt::format("VOC/Annotations/{}.xml", i), xml());
    add("VOC/ImageSets/Main/train.txt", "0\r\n1\r\n2\r\n3\r\n");
    add("VOC/ImageSets/Main/ant_train.txt", "0  1\n99 -1\n");
    add("VOC/ImageSets/Main/test.txt", "8\n9\n");
  }

  static std::string xml(const std::string& box = "<xmin>1</xmin><xmax>32</xmax>",
                         const std::string& name = "ant", int width = 32) {
    return fmt::format(
        "<annotation><filename>stale.jpg</filename><size><width>{}</width><height>24</height></"
        "size><object><name>{}</name>"
        "<part><name>leg</name><bndbox><xmin>9</xmin></bndbox></part><bndbox>{}<ymin>0</ymin><ymax> 20.5 "
        "</ymax></bndbox></object></annotation>",
        width, name, box);
  }
};

TEST_F(Voc, HealthyOdditiesPass) {
  add("VOC/Annotations/1.xml", "\xEF\xBB\xBF<?xml version='1.0'?>\r\n<annotation/>");
  add("VOC/notes.xml", "<notes><unclosed>");
  add_masks("VOC/SegmentationClass/", 3);
  add_masks("VOC/SegmentationObject/", 3);
  add("VOC/ImageSets/Segmentation/val.txt", "0\n1\n2\n");
  const Outcome outcome = decode();
  EXPECT_EQ(outcome.findings, kNone) << outcome.text;
  EXPECT_EQ(outcome.report.coverage.annotations, (Strings{"Pascal VOC", "masks"}));
  EXPECT_EQ(decode(with(&Options::no_leaks, true)).findings, kNone);
}

TEST_F(Voc, AllOfItMayBeUtf16) {
  for (int i = 0; i < 8; ++i) add(fmt::format("VOC/Annotations/{}.xml", i), as_utf16(xml()));
  EXPECT_EQ(decode().findings, kNone);
}

TEST_F(Voc, AFaultIsAnErrorOnlyWhereAnImageSetListsTheFile) {
  for (const std::string& content :
       Strings{first_half(xml()), "", xml("<xmin>9</xmin><xmax>3</xmax>"),
               xml("<xmin>one</xmin><xmax>3</xmax>"), xml("<xmin>1</xmin><xmax>3</xmax>", "")}) {
    add("VOC/Annotations/2.xml", content);
    add("VOC/Annotations/6.xml", content);
    const Outcome outcome = decode();
    EXPECT_EQ(outcome.findings, (Strings{"error bad-annotation", "warning bad-annotation"})) << content;
    EXPECT_EQ(outcome.bad, Strings{"bad-annotation VOC/Annotations/2.xml"});
  }
}

TEST_F(Voc, ASetNeedsItsImagesAndOutsideTestsItsAnnotations) {
  add_masks("VOC/SegmentationClass/", 2);
  add("VOC/ImageSets/Segmentation/train.txt", "0\n1\n2\n");
  fs::remove(root / "VOC/Annotations/1.xml");
  fs::rename(root / "VOC/JPEGImages/9.jpg", root / "VOC/JPEGImages/9.JPG");
  EXPECT_EQ(decode().bad, each("file-missing", {"VOC/Annotations/1.xml", "VOC/JPEGImages/9.jpg",
                                                "VOC/SegmentationClass/2.png"}));
}

TEST_F(Voc, SizesEmptyBoxesAndNamesAreChecked) {
  add("VOC/Annotations/2.xml", xml("<xmin>3</xmin><xmax>3</xmax>", "Ant", 0));
  EXPECT_EQ(decode().findings, (Strings{"warning odd-annotation", "warning shape-differs"}));
  EXPECT_THAT(check_bare(root, with(&Options::classes, 1)).text,
              HasSubstr("name 2 classes, and --classes is 1"));
}

TEST_F(Voc, ImageNetPassesWithItsBoxesAndItsFlatValidationFolder) {
  fs::remove_all(root);
  add_images("ILSVRC/Data/CLS-LOC/train/n01/n01_", 3, ".JPEG");
  add_images("ILSVRC/Data/CLS-LOC/train/n02/n02_", 3, ".JPEG");
  add_images("ILSVRC/Data/CLS-LOC/val/v", 3, ".JPEG");
  add("ILSVRC/Annotations/CLS-LOC/train/n01/n01_0.xml", xml());
  add("ILSVRC/ImageSets/CLS-LOC/train_cls.txt", "n01/n01_0 1\nn01/n01_1 2\n");
  add("LOC_val_solution.csv", "ImageId,PredictionString\nv0,n01 1 2 3 4\nv1,n01 1 2 3 4\n");
  EXPECT_EQ(decode(with(&Options::classes, 2)).findings, kNone);
  EXPECT_EQ(inspect(root).profile.value_or(Profile{}).labels.count("n02"), 1U);
}

class Yolo : public Annotated {
 protected:
  void SetUp() override {
    for (const std::string split : {"train", "valid"}) {
      add_images(split + "/images/", 4);
      for (int i = 0; i < 3; ++i)
        add(fmt::format("{}/labels/{}.txt", split, i), fmt::format("{} 0.5 0.5 0.2 0.2\n", i));
    }
    add("data.yaml", kPaths + "nc: 3\nnames: [ant, bee, fly]\n");
  }

  const std::string kPaths = "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n";
};

TEST_F(Yolo, ItsPathsAndClassesApplyInEveryForm) {
  add("train/labels/3.txt", "3 0.5 0.5 0.2 0.2\n");
  add("train/list.txt", "./images/2.jpg\n./images/3.jpg\n");
  for (const std::string& yaml : Strings{
           kPaths + "nc: 3",
           "path: /content/sets/mine\ntrain: train/images\nval: [valid/images]\nnames: {0: a, 1: b, 2: c}",
           "\xEF\xBB\xBFtrain: C:\\sets\\train\\images\r\nval: valid/\r\nnames:\r\n- a\r\n- b\r\n- c\r\n",
           "train: train/list.txt\nval: valid/images\nnc: 3"}) {
    add("data.yaml", yaml);
    const Outcome outcome = decode();
    EXPECT_EQ(outcome.bad, Strings{"label-range train/labels/3.txt"}) << yaml;
    EXPECT_THAT(outcome.text, HasSubstr("class 3, where data.yaml has 3 classes"));
  }
}

TEST_F(Yolo, BackgroundsAnAbsentTestSplitAndOtherYamlPass) {
  add("train/labels/2.txt", "");
  add("yolov5/data/coco.yaml", "path: ../datasets/coco\ntrain: images/train2017\nval: images\nnc: 1\n");
  add("config.yaml", "train: [epochs: 3\nnames: 5");
  EXPECT_EQ(decode().findings, kNone);
  EXPECT_EQ(decode().report.coverage.annotations, Strings{"YOLO"});
}

TEST_F(Yolo, AConfigurationThatUltralyticsRefusesIsAnError) {
  for (const std::string& yaml : Strings{kPaths + "nc: 4\nnames: [a, b, c]",
                                         kPaths + "names: {1: a, 2: b, 3: c}", kPaths + "names: [a, b", ""}) {
    add("data.yaml", yaml);
    EXPECT_EQ(decode().bad, Strings{"bad-annotation data.yaml"}) << yaml;
  }
}

std::string repeated(const std::string& text, size_t times) {
  std::string all;
  for (size_t i = 0; i < times; ++i) all += text;
  return all;
}

TEST_F(Yolo, AConfigurationPastALimitIsSkipped) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"x: &a " + repeated("p", 4000) + "\nvalid: [" + repeated("*a,", 3000) + "*a]", "aliases written out"},
      {"x: [" + repeated("a,", 1'000'000) + "a]", "200,000 entries"},
      {"valid: " + repeated("a/", 100'000), "4,096 bytes for a path"},
      {"path: " + repeated("p", 4000) + "\nvalid: [" + repeated("a,", 3000) + "a]", "8 MiB for its paths"},
      {"# " + std::string(4 * kMiB, 'x'), "4 MiB"}};
  for (const auto& [yaml, limit] : cases) {
    add("data.yaml", "nc: 3\n" + kPaths + yaml);
    const Outcome outcome = decode();
    EXPECT_EQ(outcome.findings, Strings{"warning skipped"}) << limit;
    EXPECT_THAT(outcome.text, HasSubstr(limit));
  }
}

TEST_F(Yolo, AliasesAndTheClassesOfImageNet21kAreWithinTheLimits) {
  std::string yaml = "x: &a train/images\ntrain: [*a, *a]\nval: valid/images\nnames:\n";
  for (size_t i = 0; i < 21'843; ++i) yaml += fmt::format("  {}: tench, Tinca-tinca\n", i);
  add("data.yaml", yaml);
  add("train/labels/3.txt", "21843 0.5 0.5 0.2 0.2\n");
  EXPECT_EQ(check_bare(root, with(&Options::decode, true)).bad, Strings{"label-range train/labels/3.txt"});
}

TEST_F(Yolo, APathOfManyFoldersIsFoundByItsLast) {
  add("data.yaml", "train: /" + repeated("a/", 2000) + "train/images\nval: valid/images\nnc: 2\n");
  EXPECT_EQ(decode().bad, each("label-range", {"train/labels/2.txt", "valid/labels/2.txt"}));
}

TEST_F(Yolo, ColonsWithoutSpacesAreExplained) {
  add("data.yaml", "train:train/images\nnc:3\n");
  EXPECT_THAT(decode().text, HasSubstr("it is not a YAML mapping, which needs a space after each colon\n"));
}

TEST_F(Yolo, ASplitNeedsImagesAndShouldHaveLabels) {
  fs::rename(root / "valid/labels", root / "valid/Labels");
  EXPECT_THAT(decode().text, HasSubstr("only in another letter case"));
  fs::remove_all(root / "valid/Labels");
  EXPECT_THAT(decode().text, HasSubstr("valid/images: no image has any labels in valid/labels/"));
  fs::remove_all(root / "valid");
  EXPECT_EQ(decode().findings, Strings{"error file-missing"});
}

TEST_F(Yolo, LabelsThatItGovernsHaveToBeItsOwnFormat) {
  for (const std::string split : {"train", "valid"}) {
    for (int i = 0; i < 3; ++i) add(fmt::format("{}/labels/{}.txt", split, i), "ant 16 12 5 5\n");
  }
  EXPECT_EQ(decode().bad.size(), 6U);
}

class Tables : public Annotated {
 protected:
  void SetUp() override { add_images("", 9); }

  // For 0.jpg to 9.jpg, of which the last is absent.
  static std::string rows(const std::string& pattern) {
    std::string text;
    for (int i = 0; i < 10; ++i) text += fmt::format(fmt::runtime(pattern), i, i % 3);
    return text;
  }
  Outcome with_file(const std::string& name, const std::string& content,
                    const CheckOptions& options = {}) const {
    add(name, content);
    Outcome outcome = decode(options);
    fs::remove(root / name);
    return outcome;
  }
};

TEST_F(Tables, EveryFormFindsTheSameAbsentImageAndTheSameLabels) {
  for (const auto& [name, content] :
       Records{{"metadata.csv", "file_name,label\n" + rows("{}.jpg,{}\n")},
               {"metadata.jsonl", rows("{{\"score\": NaN, \"label\": {1}, \"file_name\": \"{0}.jpg\"}}\r\n")},
               {"labels.CSV", "\xEF\xBB\xBFMy labels, 2020;;\r\n\r\nNote;Image;Label\r\n" +
                                  rows("\"a;\r\nb\"; {}.jpg ;{}\r\n") + ";Total;10"},
               {"train.tsv", "class\tpath\n" + rows("{1}\t/mnt/old/{0}.jpg\n")},
               {"train.txt", rows("{}.jpg {}\r")}}) {
    EXPECT_EQ(with_file(name, content).bad, Strings{"file-missing 9.jpg"}) << name;
    EXPECT_THAT(with_file(name, content, with(&Options::classes, 2)).bad,
                testing::UnorderedElementsAre("file-missing 9.jpg", "label-range " + name));
  }
}

TEST_F(Tables, TheNameOfOneDoesNotDecideItsVerdict) {
  for (const char* name : {"train.csv", "scores.csv", "_classes.csv", "train_old_cars.csv"})
    EXPECT_EQ(with_file(name, "photo,score\n" + rows("{}.jpg,{}\n")).bad, Strings{"file-missing 9.jpg"})
        << name;
}

TEST_F(Tables, AnErrorThatRestsOnAGuessSaysSo) {
  const Outcome outcome = with_file("train.csv", "image_id,label\n" + rows("{},{}\n"));
  EXPECT_EQ(outcome.findings, Strings{"error file-missing"});
  EXPECT_THAT(outcome.text, HasSubstr("Its folder is a guess"));
}

TEST_F(Tables, WhatHasNothingToDoWithTheImagesPasses) {
  const Strings unread = {"warning not-understood"};
  for (const auto& [name, content, findings] : std::vector<std::tuple<std::string, std::string, Strings>>{
           {"train.csv", "id,loss\n" + rows("{},0.{}\n"), unread},
           {"labels.csv", "url\n" + rows("http://host/{}.jpg\n"), unread},
           {"sources.csv", rows("old{}.jpg,{}\n"), {"warning skipped"}},
           {"train_removed.csv", "photo\n" + rows("{}.jpg\n"), kNone},
           {"log.jsonl", "{\"loss\": ", kNone}})
    EXPECT_EQ(with_file(name, content).findings, findings) << name;
}

TEST_F(Tables, ImagesMayBeSpreadOverFoldersAndASplitBeAbsent) {
  fs::remove_all(root);
  add_images("part1/a");
  add_images("part2/b");
  const std::string table = "image,split\n" + rows("a{}.jpg,train\n") + rows("b{}.jpg,train\n");
  EXPECT_EQ(with_file("labels.csv", table).findings, kNone);
  EXPECT_EQ(with_file("labels.csv", table + rows("c{}.jpg,test\n")).findings, Strings{"warning skipped"});
}

TEST_F(Tables, ALostClassIsNotMadeUpForByAnotherWithTheSameNames) {
  fs::remove_all(root);
  add_images("images/dog/");
  EXPECT_EQ(with_file("train.txt", rows("cat/{}.jpg 0\n") + rows("dog/{}.jpg 1\n")).bad.size(), 10U);
}

TEST_F(Tables, EachImageThatLiesOutsideTheDatasetHasToBeThere) {
  for (const std::string& pool : {std::string("../pool/"), (dir / "pool/").string()}) {
    for (const char* lost : {"0", "5", "9"}) {
      for (int i = 0; i < 10; ++i) add(fmt::format("../pool/x{}.jpg", i), jpeg(1));
      add("train.txt", rows(pool + "x{}.jpg {}\n"));
      EXPECT_EQ(decode().findings, kNone);
      fs::remove(dir / fmt::format("pool/x{}.jpg", lost));
      EXPECT_EQ(decode().bad, Strings{fmt::format("file-missing {}x{}.jpg", pool, lost)});
    }
  }
}

TEST_F(Tables, ADamagedTableNamesTheCause) {
  add_images("", 10);
  const std::string table = "file_name,text\n" + rows("{}.jpg,\"a {}\"\n");
  for (const auto& [content, words] :
       Records{{table.substr(0, table.size() - 3), "ends inside a quotation"},
               {table + std::string(9, '\0'), "zeros"},
               {table.substr(0, table.find("8.jpg")), "no row for some images"},
               {std::string("\xFF\xFE"
                            "f\0",
                            4),
                "UTF-16"},
               {table + "caf\xE9.jpg,a\n", "not UTF-8"}})
    EXPECT_THAT(with_file("metadata.csv", content).text, HasSubstr(words));
  EXPECT_THAT(with_file("metadata.jsonl", rows("{{\"file_name\": \"{}.jpg\"}}\n") + "{\"file_").text,
              HasSubstr("does not parse at line 11"));
  EXPECT_EQ(with_file("train.txt", rows("{}.jpg {}\n") + "3.jpg 1").findings,
            Strings{"warning odd-annotation"});
}

TEST_F(Tables, OneThatALoaderCannotReadIsAnError) {
  for (const auto& [content, words] :
       Records{{"", "it is empty"},
               {"image,label\r\n", "a header and no rows"},
               {std::string("\xFF\xFEi\0", 4), "UTF-16"},
               {"image,text\n0.jpg,\"open\n1.jpg,a\n2.jpg,\"b\"\n", "takes in the rows after it"}}) {
    const Outcome outcome = with_file("train.csv", content);
    EXPECT_EQ(outcome.bad, Strings{"bad-annotation train.csv"}) << words;
    EXPECT_THAT(outcome.text, HasSubstr(words));
  }
  EXPECT_EQ(with_file("cars.csv", std::string("\xFF\xFE.\0j\0p\0g\0", 10)).bad,
            Strings{"bad-annotation cars.csv"});
  for (const char* name : {"labels.csv", "annotations.json", "annotations.xml", "train.jsonl"})
    EXPECT_EQ(with_file(name, "").findings, Strings{"error bad-annotation"}) << name;
  EXPECT_THAT(with_file("train.csv", "image,xmin,ymin,xmax,ymax\n,px,px,px,px\n0.jpg,9,1,2,3\n").text,
              HasSubstr("inverted"));
  EXPECT_TRUE(with_file("train_log.csv", "").ok());
  EXPECT_THAT(with_file("metadata.csv", "filename\n" + rows("{}.jpg\n")).text,
              HasSubstr("no column file_name"));
}

TEST_F(Tables, AQuotationEndsAtItsFirstMark) {
  EXPECT_EQ(with_file("train.tsv", "image\ttext\n" + rows("{}.jpg\t\"Stop\" says a sign\n")).bad,
            Strings{"file-missing 9.jpg"});
}

TEST_F(Tables, AShortFirstRowHidesNoColumn) {
  add_images("", 10);
  EXPECT_EQ(with_file("train.csv", "image,xmin,ymin,xmax,ymax\n0.jpg\n1.jpg,9,1,3,12\n").findings,
            Strings{"error bad-annotation"});
}

TEST_F(Tables, ARowWithoutItsLabelIsNamedWhateverTheOthersAre) {
  add_images("", 11);
  for (const std::string header : {"image,label\n", "image,diagnosis\n"})
    EXPECT_THAT(with_file("train.csv", header + rows("{}.jpg,ant\n") + "10.jpg,\n").text,
                HasSubstr("10.jpg: it has no label"));
  EXPECT_EQ(with_file("train.csv", "image,EncodedPixels\n" + rows("{}.jpg,1 9\n") + "10.jpg,\n").findings,
            kNone);
}

TEST_F(Tables, PointsAreNoBadBoxes) {
  add_images("", 10);
  EXPECT_EQ(with_file("train.csv", "image,x1,y1,x2,y2\n" + rows("{}.jpg,1,1,{},12\n")).findings,
            Strings{"warning odd-annotation"});
  EXPECT_EQ(with_file("train.csv", "image,width,height,x,y\n" + rows("{}.jpg,32,24,9,{}\n")).findings, kNone);
  EXPECT_EQ(with_file("train.csv", "image,bbox\n" + rows("{}.jpg,[np.int64({})]\n")).findings, kNone);
}

TEST_F(Tables, HuggingFaceReadsOnlyOneForm) {
  add_images("", 10);
  for (const std::string& content :
       {"file_name;label\n" + rows("{}.jpg;{}\n"), "file_name,label\n" + rows("{},{}\n"),
        "file_name,label\n" + rows("{}.jpg ,{}\n")})
    EXPECT_EQ(with_file("metadata.csv", content).bad, Strings{"bad-annotation metadata.csv"}) << content;
  EXPECT_THAT(with_file("metadata.jsonl", rows("{{\"file_name\": \"{}.jpg\", \"text\": \"a\"}}\n") +
                                              R"({"file_name": "1.jpg", "text": 7})")
                  .text,
              HasSubstr("row 11: its text has to be of one type"));
}

TEST_F(Tables, AColumnOfMasksPairsThemWithTheImages) {
  add_images("", 10);
  add_masks("truth/m");
  add("truth/m4.png", mask_png(16, 24));
  EXPECT_EQ(with_file("train.csv", "mask,image\n" + rows("truth/m{0}.png,{0}.jpg\n")).bad,
            Strings{"pair-mismatch truth/m4.png"});
  fs::rename(root / "truth", root / "gt");
  EXPECT_EQ(with_file("train.txt", rows("{0}.jpg gt/m{0}.png\n")).bad, Strings{"pair-mismatch gt/m4.png"});
}

}  // namespace
}  // namespace dsverify::test
