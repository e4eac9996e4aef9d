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
  for (int i = 0; i < 7; ++i) {
    for (const char* ending : {"txt", "jpg.tags"}) add(fmt::format("cat/{}.{}", i, ending), "a cat");
  }
  add("cat/3.jpg", cut);
  add("cat/empty.jpg", "");
  fs::create_symlink("nowhere", root / "cat/link.jpg");
  EXPECT_EQ(clean(), (Strings{"cat/3.jpg", "cat/3.jpg.tags", "cat/3.txt", "cat/empty.jpg"}));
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
  add("masks/3.png", first_half(mask_png(32, 24)));
  EXPECT_EQ(clean(), (Strings{"images/1.jpg", "images/3.jpg", "masks/1.png", "masks/3.png"}));
}

TEST_F(CleanFiles, MasksThatDoNotAllFitAreFollowedOnlyIfAsked) {
  add_images("images/");
  add_masks("masks/");
  add("masks/2.png", mask_png(24, 32));
  fs::remove(root / "masks/4.png");
  expect_unsure("can only guess how masks goes with images");
  EXPECT_EQ(clean(overruling()), (Strings{"images/2.jpg", "images/4.jpg", "masks/2.png"}));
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

TEST_F(CleanFiles, AnyFileThatIsNotUnderstoodStopsItUntilOverruled) {
  add_images("cat/c_");
  add_images("dog/d", 1);
  add("cat/c_3.jpg", cut);
  for (const char* name :
       {"y.npy", "y.npz", "y.pkl", "y.json", "y.h5", "y.mat", "y.jsonl", "y.txt", "y", "meta/y.bin",
        "cat/c_3.json", "../y.csv", "../labels/0", "../meta/y.npy", "train-labels.tif", "labels.png"}) {
    add(name, ten_rows("49{0}\n"));
    const bool is_in_folder_beside = fs::path(name).parent_path().parent_path() == "..";
    expect_unsure((is_in_folder_beside ? fs::path(name).parent_path() : fs::path(name)).filename());
    fs::remove_all(root / (is_in_folder_beside ? fs::path(name).parent_path() : name));
  }
  EXPECT_EQ(clean(overruling()), Strings{"cat/c_3.jpg"});
}

TEST_F(CleanFiles, LabelsByPositionAreSeenInFilesThatUsuallyHaveNone) {
  root = dir / "set/raw/jpg";
  add_images("images/c_");
  add("images/c_9.jpg", cut);
  for (const auto& [name, content] :
       Records{{"classes.txt", "0,1,2,0,1,2,0,1,2,0\n"},
               {"data.yaml", "train: images\nval: images\nnc: 3\ny: [0, 1, 2, 0, 1, 2, 0, 1, 2, 0]\n"},
               {"labels.cache", "one for each"},
               {"../../labels.npy", "one for each"}}) {
    add(name, content);
    expect_unsure(fs::path(name).filename());
    fs::remove(root / name);
  }
  add("../../scores.npy", "of other work");
  add("images.cache", "a trainer's");
  EXPECT_EQ(clean(), Strings{"images/c_9.jpg"});
}

TEST_F(CleanFiles, ABadArrayOfLabelsIsNotTakenForABadSample) {
  add_images("cat/c_");
  const std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 5), }";
  add("y.npy", std::string("\x93NUMPY\1\0\x76\0", 10) + header + std::string(117 - header.size(), ' ') +
                   "\n0123456789");
  expect_unsure("y.npy", with<CleanOptions>(&Options::shape, WantedShape{3, 24, 32}));
}

TEST_F(CleanFiles, AFileThatTheManifestExcludesCountsToo) {
  add_images("cat/c_");
  add("y.pkl", "one for each");
  add("cat/c_9.jpg", cut);
  make_manifest(root, with<ManifestOptions>(&ManifestOptions::exclude, {"*.pkl"}));
  expect_unsure("y.pkl");
}

TEST_F(CleanFiles, DocumentsAndATableOfClassesStayAsTheyAre) {
  add_images("images/");
  add("train.txt", ten_rows("images/{0}.jpg 0\n"));
  for (const char* name : {"README.md", "LICENSE", "train.py", "../notes.pdf"}) add(name, "3.jpg");
  add("images/3.jpg", cut);
  add("classes.txt", ten_rows("{0} cat\n"));
  expect_unsure("classes.txt");
  add("classes.txt", "0 ant\n1 bee\n2 cow\n3 cat\n");
  EXPECT_EQ(clean(), (Strings{"images/3.jpg", "train.txt"}));
}

TEST_F(CleanFiles, NoRowIsCutOrLeftOnAGuess) {
  for (const char* folder : {"a/", "b/"}) add_images(folder, folder[0] == 'a' ? 10 : 30);
  add("train.csv", "image,label\n" + ten_rows("{0}.jpg,1\n"));
  for (const char* victim : {"a/3.jpg", "b/3.jpg"}) {
    const std::string sound = text_of(victim);
    add(victim, cut);
    expect_unsure("can only guess how train.csv");
    add(victim, sound);
  }
}

TEST_F(CleanFiles, AListThatNamesTheImageInAnotherColumnStopsIt) {
  add_images("p/");
  add("pairs.txt", "p/0.jpg p/3.jpg 1\np/1.jpg p/2.jpg 0\n");
  add("p/3.jpg", cut);
  expect_unsure("how pairs.txt goes with p/3.jpg");
}

TEST_F(CleanFiles, NoRowIsCutIfThatWouldChangeWhatOthersSay) {
  add_images("p/");
  add("p/9.jpg", cut);
  nlohmann::json with_labels = coco("p/");
  with_labels["labels"] = std::vector(10, 1);
  for (const auto& [name, content, words] : std::vector<std::array<std::string, 3>>{
           {"train.csv", "image,label\n" + ten_rows("p/{0}.jpg,cat\n", 9) + "p/9.jpg,ant\n",
            "the class of p/9.jpg"},
           {"train.txt", ten_rows("p/{0}.jpg cat\n", 9) + "p/9.jpg ant\n", "the class of p/9.jpg"},
           {"train.csv", "image,label\n" + ten_rows("p/{0}.jpg,cat\n") + ",dog\n", "the row after p/9.jpg"},
           {"train.txt", ten_rows("p/{0}.jpg cat\n") + "dog\n", "the row after p/9.jpg"},
           {"train.csv", "image,positive_idx\n" + ten_rows("p/{0}.jpg,3\n"), "the field positive_idx"},
           {"train.json", with_labels.dump(), "the field labels"}}) {
    add(name, content);
    expect_unsure(words);
    fs::remove(root / name);
  }
  add("train.csv", "index,image,class_index\n" + ten_rows("{0},p/{0}.jpg,3\n"));
  EXPECT_EQ(clean(), (Strings{"p/9.jpg", "train.csv"}));
}

TEST_F(CleanFiles, SplitsThatAreNumberedAlikeKeepTheirOwnRows) {
  for (const std::string split : {"train", "val"}) {
    add_images(split + "/");
    add("annotations/instances_" + split + ".json", coco().dump());
  }
  add("val/3.jpg", cut);
  EXPECT_EQ(clean(), (Strings{"annotations/instances_val.json", "val/3.jpg"}));
}

TEST_F(CleanFiles, NoPairIsSplitAndNoClassIsTakenForAPartner) {
  for (const auto& [one, other] : std::vector<std::pair<std::string, std::string>>{{"noisy/", "clean/"},
                                                                                   {"A/a_", "B/b_"},
                                                                                   {"hq/", "lq/"},
                                                                                   {"left/", "right/"},
                                                                                   {"all/in_", "all/out_"}}) {
    fs::remove_all(root);
    add_images(one);
    add_images(other);
    add(one + "9.jpg", cut);
    expect_unsure(one.substr(0, one.find('/')));
  }
}

TEST_F(CleanFiles, NorAPairWhoseIdsAreNoNumbers) {
  for (const auto& [one, other] :
       std::vector<std::pair<std::string, std::string>>{{"{}.jpg", "{}.jpeg"},
                                                        {"{}.jpg", "{}_b.jpg"},
                                                        {"{}_in.jpg", "{}_out.jpg"},
                                                        {"{}1x2.jpg", "../other/{}1.jpg"},
                                                        {"in-{}.jpg", "out-{}.jpg"}}) {
    fs::remove_all(root);
    for (const char* id : {"ab", "c7", "de", "9f"}) {
      add("all/" + fmt::format(fmt::runtime(one), id), id[0] == 'c' ? cut : jpeg(1));
      add("all/" + fmt::format(fmt::runtime(other), id), jpeg(2));
    }
    expect_unsure("sample by sample");
  }
}

TEST_F(CleanFiles, NorTwoFoldersThatAreReadInOrderOfTime) {
  const auto add_folders = [&](const Strings& folders, int more_in_last) {
    fs::remove_all(root);
    for (size_t side = 0; side < folders.size(); ++side) {
      for (int i = 0; i < 10 + (side + 1 == folders.size() ? more_in_last : 0); ++i)
        add(fmt::format("{}/{}0{}.jpg", folders[side], 100 + i, side), i == 3 && side == 0 ? cut : jpeg(1));
    }
  };
  for (const Strings& sides :
       std::vector<Strings>{{"cam0", "cam1", "cam2"}, {"t1", "t2"}, {"2019", "2021"}}) {
    add_folders(sides, 0);
    expect_unsure("sample by sample");
  }
  add_folders({"input", "target"}, 1);
  expect_unsure("target may follow input");
  add_images("clean/c", 3);
  expect_unsure("target may follow input");
  for (const Strings& classes :
       std::vector<Strings>{{"0", "1"}, {"class_0", "class_1"}, {"n01", "n02", "n03"}}) {
    add_folders(classes, 0);
    fs::remove_all(quarantine);
    EXPECT_EQ(clean(), Strings{classes[0] + "/10300.jpg"});
  }
}

TEST_F(CleanFiles, NorTwoListsThatAreReadLineByLine) {
  add_images("p/x");
  for (int i = 0; i < 10; ++i) add(fmt::format("q/{}00.jpg", i + 1), jpeg(1));
  add("train_in.txt", ten_rows("p/x{0}.jpg\n"));
  add("train_out.txt", ten_rows("q/{0}00.jpg\n", 0) + "q/1000.jpg\n");
  add("p/x3.jpg", cut);
  expect_unsure("train_out.txt may follow train_in.txt");
}

TEST_F(CleanFiles, NoFolderIsEmptiedAndNoGapIsLeftAmongFrames) {
  add_images("frames/");
  add("frames/3.jpg", cut);
  expect_unsure("frames/3.jpg would leave a gap");
  fs::remove_all(root);
  add_images("cat/c");
  add("bee/b.jpg", cut);
  expect_unsure("bee would lose its last image");
}

TEST_F(CleanFiles, ClassFoldersLoseJustTheBadImage) {
  image_folder(root, 20);
  add("cat/3.jpg", cut);
  EXPECT_EQ(clean(), Strings{"cat/3.jpg"});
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
