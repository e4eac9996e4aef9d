// Darknet's cfg, .data file, names and labels are held to each other.
#include "support/darknet.hpp"

#include <fmt/format.h>

#include "support/annotated.hpp"
#include "support/archives.hpp"

namespace dsverify::test {
namespace {

class Darknet : public Annotated {
 protected:
  void SetUp() override { lay_out("obj/", "obj/"); }

  void lay_out(const std::string& images, const std::string& labels) {
    fs::remove_all(root);
    add_images(images, 8);
    std::string list;
    for (int i = 0; i < 8; ++i) {
      add(fmt::format("{}{}.txt", labels, i), "0 .5 .5 .2 .2\n");
      list += fmt::format("data/{}{}.jpg\n", images, i);
    }
    write_files(root, {{"train.txt", list}, {"obj.names", "sign\n"}, {"obj.data", kData}, {"net.cfg", kCfg}});
  }

  // The file is put back afterwards.
  void expect_with(const std::string& path, const std::string& content, const Strings& findings,
                   const std::string& words = "") const {
    const std::string before = read_file(root / path);
    add(path, content);
    const Outcome outcome = decode();
    EXPECT_EQ(outcome.findings, findings) << outcome.text;
    EXPECT_THAT(outcome.text, HasSubstr(words));
    add(path, before);
  }

  Strings inspect_with(const fs::path& model, const std::string& cfg) const {
    write_file(model, cfg);
    InspectOptions options;
    options.memory.model = model;
    return capture(options, [&] { return inspect(root, options); }).findings;
  }

  const std::string kData = "classes = 1\ntrain = data/train.txt\nnames = data/obj.names\nbackup = backup/\n";
  const std::string kCfg = small_darknet_cfg();
  const std::string kCfgOfTwoClasses =
      replaced(replaced(kCfg, "classes=1", "classes=2"), "filters=18", "filters=21");
  const Strings bad = {"error bad-annotation"};
  const Strings odd = {"warning odd-annotation"};
};

TEST_F(Darknet, AHealthyProjectPassesWhereverDarknetFindsItsLabels) {
  for (const auto& [images, labels] : {std::pair("obj/", "obj/"),
                                       {"images/", "images/"},
                                       {"VOC/JPEGImages/", "VOC/labels/"},
                                       {"images/train2017/", "labels/train2017/"}}) {
    lay_out(images, labels);
    EXPECT_EQ(decode().findings, kNone) << images;
    expect_with(std::string(labels) + "3.txt", "1 .5 .5 .2 .2\n", {"error label-range"},
                "obj.data has 1 class");
  }
}

TEST_F(Darknet, LabelsThatOnlyItsForksFindAreAWarning) {
  lay_out("images/", "labels/");
  EXPECT_EQ(decode().findings, odd);
}

TEST_F(Darknet, ACfgThatDarknetCannotBuildIsAnError) {
  expect_with("net.cfg", replaced(kCfg, "filters=18", "filters=255"), bad, "which needs (1 + 5) x 3 = 18");
  expect_with("net.cfg", replaced(kCfg, "subdivisions=16", "subdivisions=128"), bad, "from 1 to its batch");
  expect_with("net.cfg", replaced(kCfg, "width=416\n", ""), bad, "it has no width");
  expect_with("net.cfg", replaced(kCfg, "stride=2", "stride=0"), bad, "has no output");
  expect_with("net.cfg", kCfg + "[route]\nlayers=-1,99\n", bad, "has to name earlier layers");
  expect_with("net.cfg", kCfg + "[route]\nlayers=-1,0\n", bad, "joins outputs of 13x13 and 416x416");
  expect_with("net.cfg", replaced(kCfg, "num=9", "num=2"), bad, "has the mask 2");
  expect_with("net.cfg", kCfg + "anchors = 10,14, 23,27\n", bad, "give only 2 anchors");
  expect_with("net.cfg", replaced(kCfg, "[net]", "[net]\npolicy=steps"), bad, "steps and scales");
  expect_with("net.cfg", replaced(kCfg, "[net]", ""), bad, "[net] as its first section");
  expect_with("net.cfg", "\xEF\xBB\xBF" + kCfg, bad, "byte order mark");
  expect_with("net.cfg", replaced(kCfg, "416", "400"), odd, "multiples of 32");
}

TEST_F(Darknet, ACfgThatDidNotArriveWholeIsNamed) {
  expect_with("net.cfg", "<!DOCTYPE html><html><body>Not found</body></html>", bad, "HTML");
  expect_with("net.cfg", "", bad, "empty");
  expect_with("net.cfg", kCfg.substr(0, kCfg.find("[yolo]")), odd, "may be cut short");
  expect_with("net.cfg", kCfg + "[route]\nlayers=-3\n", odd, "may be cut short");
  expect_with("net.cfg", kCfg.substr(0, kCfg.find("[yolo]")) + "[avgpool]\n[softmax]\n", kNone);
}

TEST_F(Darknet, ADataFileMayLeaveTheClassesToTheCfg) {
  add("obj.data", replaced(kData, "classes = 1\n", ""));
  EXPECT_EQ(decode().findings, kNone);
  expect_with("train.txt", read_file(root / "train.txt") + "data/obj/gone.jpg\n", {"error file-missing"});
}

TEST_F(Darknet, ClassesHaveToAgreeEverywhere) {
  expect_with("net.cfg", kCfgOfTwoClasses, bad, "it has classes=2, and obj.data has 1");
  expect_with("net.cfg", kCfgOfTwoClasses + "[convolutional]\nfilters=6\n[yolo]\nclasses=1\n", bad,
              "has classes=2, and [yolo]");
  expect_with("obj.names", "sign\nlight\n", bad, "obj.names has 2 names");
  expect_with("obj.names", "\xEF\xBB\xBFsign\r\n\r\n", kNone);
  expect_with("obj/3.txt", "0 .1 .1 .4 .1 .4 .4\n", bad, "7 numbers");
}

TEST_F(Darknet, WithoutADataFileTheCfgIsHeldToTheLabels) {
  fs::remove(root / "obj.data");
  EXPECT_EQ(decode().findings, kNone);
  expect_with("obj/3.txt", "4 .5 .5 .2 .2\n", {"error label-range"}, "the labels go up to class 4");
}

TEST_F(Darknet, WhatTheDataFileNamesHasToBeThere) {
  expect_with("obj.data", replaced(kData, "train.txt", "gone.txt"), {"error file-missing"}, "data/gone.txt");
  expect_with("obj.data", replaced(kData, "obj.names", "gone.names"), {"error file-missing"},
              "data/gone.names");
  expect_with("obj.data", kData + "valid = data/test.txt\n", odd, "data/test.txt");
  expect_with("obj.data", "", bad);
  expect_with("obj.data", replaced(kData, "data/", "C:\\darknet\\data\\"), kNone);
}

TEST_F(Darknet, TheFilesOfOtherProjectsAreLeftAlone) {
  write_files(root,
              {{"cfg/coco.data", "classes=80\ntrain=/home/me/coco/trainvalno5k.txt\nnames=coco.names\n"},
               {"cfg/imagenet.data", "classes=1000\ntrain=imagenet.list\nlabels=imagenet.labels\n"},
               {"cfg/yolov4.cfg", yolov4_cfg()},
               {"setup.cfg", "[metadata]\nname = mine\n"},
               {"iris.data", "5.1,3.5,1.4,0.2,Iris-setosa\n"}});
  EXPECT_EQ(decode().findings, kNone);
  fs::remove(root / "cfg/imagenet.data");
  expect_with("net.cfg", kCfgOfTwoClasses, odd);
}

TEST_F(Darknet, ACfgMeansNothingToATrainerThatReadsNone) {
  lay_out("images/", "labels/");
  fs::remove(root / "obj.data");
  write_files(root, {{"data.yaml", "train: images\nval: images\nnames: [sign, light, cone]\n"},
                     {"labels/3.txt", "1 .5 .5 .2 .2\n"}});
  EXPECT_EQ(decode().findings, kNone);
  expect_with("net.cfg", yolov4_cfg(), kNone);
  expect_with("net.cfg", replaced(kCfg, "filters=18", "filters=255"), kNone);
  // One that is named has to predict the labels, whatever data.yaml says.
  EXPECT_EQ(inspect_with(root / "net.cfg", kCfgOfTwoClasses), kNone);
  EXPECT_EQ(inspect_with(root / "net.cfg", kCfg), Strings{"error label-range"});
}

TEST_F(Darknet, TheModelThatIsNamedIsHeldToTheDataset) {
  for (const fs::path& path : {dir / "mine.cfg", root / "mine.cfg"}) {
    EXPECT_EQ(inspect_with(path, kCfg), kNone);
    EXPECT_EQ(inspect_with(path, kCfgOfTwoClasses), bad);
    EXPECT_EQ(inspect_with(path, replaced(kCfg, "filters=18", "filters=255")), bad);
  }
}

TEST_F(Darknet, AnArchiveAndAPrintedDescriptionFindTheSame) {
  add("obj.names", "sign\nlight\n");
  const Records files = files_below(root);
  write_file(dir / "export.tar", tar_of(Members(files.begin(), files.end())));
  EXPECT_EQ(check_bare(dir / "export.tar", with(&CheckOptions::decode, true)).findings, bad);
  ASSERT_EQ(command({"describe", root, "--write"}).exit_code, 0);
  EXPECT_EQ(decode().findings, bad);
}

TEST_F(Darknet, CleanTakesNoImageForAClassThatOnlyTheDataFileLacks) {
  write_files(
      root,
      {{"net.cfg", kCfgOfTwoClasses}, {"obj.names", "sign\nlight\n"}, {"obj/3.txt", "1 .5 .5 .2 .2\n"}});
  EXPECT_EQ(decode().findings, bad);
  command({"clean", root, "--quarantine", dir / "quarantine"});
  EXPECT_TRUE(fs::exists(root / "obj/3.jpg"));
}

TEST_F(Darknet, CleanTakesOutABadImageWithItsLabelsAndItsLine) {
  add("obj/3.jpg", "no image");
  const CommandResult result = command({"clean", root, "--quarantine", dir / "quarantine"});
  EXPECT_EQ(result.exit_code, 0) << result.out;
  EXPECT_FALSE(fs::exists(root / "obj/3.txt"));
  EXPECT_EQ(decode().findings, kNone);
}

}  // namespace
}  // namespace dsverify::test
