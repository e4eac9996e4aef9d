// clean and salvage follow a description, and say which line would explain what stops them.
#include <fmt/format.h>

#include "support/archives.hpp"
#include "support/cleaning.hpp"

namespace dsverify::test {
namespace {

class CleanDescribed : public Cleaning {
 protected:
  void describe(const std::string& samples, const std::string& parts, const std::string& more = "") const {
    add("dsverify.yaml",
        fmt::format("splits: {{train: {{samples: '{}', parts: [{}]}}}}\n{}", samples, parts, more));
  }

  void expect_refusal(const std::string& words) const {
    const Records before = files_below(root);
    EXPECT_THAT(try_clean(overruling()).text, HasSubstr(words));
    EXPECT_TRUE(files_below(root) == before);
  }

  // As NumPy saves a row of bytes. It pads the header with spaces.
  static std::string array_of(const std::string& values, const std::string& length) {
    const std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (" + length + ",), }";
    return std::string("\x93NUMPY\1\0\x76\0", 10) + fmt::format("{:<117}\n", header) + values;
  }

  static Records numbered(const Strings& values) {
    Records records;
    for (const std::string& value : values) records[key(records.size())] = value;
    return records;
  }
};

TEST_F(CleanDescribed, RowsOfEveryFormLoseTheEntriesOfTheSamplesThatGo) {
  add_images("a/", 11);
  for (const char* name : {"a/0.jpg", "a/1.jpg", "a/10.jpg"}) add(name, cut);
  add("y.txt", "label\r\n0\r\n1\r\n2\r\n\r\n4\r\n5\r\n6\r\n7\r\n8\r\n9\r\n10");
  add("y.json", R"([0, 1, [2, "]"], 3, 4, 5, 6, 7, 8, {"a": 9}, 10])");
  add("y.npy", array_of("abcdefghijk", "11"));
  describe("a/{id}.jpg",
           "{is: rows, path: y.txt, header: true, order: numeric}, {is: rows, path: y.json, order: numeric}, "
           "{is: rows, path: y.npy, order: bytes}");
  clean();
  EXPECT_EQ(text_of("y.txt"), "label\r\n2\r\n\r\n4\r\n5\r\n6\r\n7\r\n8\r\n9\r\n");
  EXPECT_EQ(text_of("y.json"), R"([[2, "]"], 3, 4, 5, 6, 7, 8, {"a": 9}])");
  EXPECT_EQ(text_of("y.npy"), array_of("defghijk", "8 "));
}

TEST_F(CleanDescribed, RowsThatCannotBeKeptInStepStopItWhateverIsIgnored) {
  add_images("a/", 11);
  add("a/3.jpg", cut);
  add("y.json", "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]");
  describe("a/{id}.jpg", "{is: rows, path: y.json}");
  expect_refusal("it is not known which is whose");
  add("y.json", "[0, 1, 2, 3]");
  describe("a/{id}.jpg", "{is: rows, path: y.json, order: numeric}");
  expect_refusal("it is not known which is whose");
  add("y.pkl", "\x80\x04]q");
  describe("a/{id}.jpg", "{is: rows, path: y.pkl, order: numeric}", "other: y.json");
  expect_refusal("y.pkl cannot be cleaned");
}

TEST_F(CleanDescribed, ADatabaseAndItsRowsCloseUpTogether) {
  write_database(root / "db", numbered({jpeg(0), cut, jpeg(2), jpeg(3)}));
  fs::remove(root / "db/lock.mdb");
  add("y.json", "[0, 1, 2, 3]");
  expect_unsure(R"(add the part - {is: rows, path: "y.json"})");
  describe("db/{id}", "{is: rows, path: y.json}");
  clean();
  EXPECT_EQ(text_of("y.json"), "[0, 2, 3]");
  EXPECT_TRUE(read_database(root / "db") == numbered({jpeg(0), jpeg(2), jpeg(3)}));
}

TEST_F(CleanDescribed, KeysKeepTheirNumbersWhereNewOnesWouldSortOtherwise) {
  Records records;
  for (size_t i = 0; i < 12; ++i) records[std::to_string(i)] = i == 3 ? cut : jpeg(i);
  write_database(root / "db", records);
  fs::remove(root / "db/lock.mdb");
  add("y.json", "[0, 1, 10, 11, 2, 3, 4, 5, 6, 7, 8, 9]");
  describe("db/{id}", "{is: rows, path: y.json, order: bytes}");
  clean();
  records.erase("3");
  EXPECT_TRUE(read_database(root / "db") == records);
  EXPECT_EQ(text_of("y.json"), "[0, 1, 10, 11, 2, 4, 5, 6, 7, 8, 9]");
}

TEST_F(CleanDescribed, RowsMayFollowAListThatHasAnotherOrder) {
  add_images("a/", 3);
  add("a/0.jpg", cut);
  add("images.txt", "a/2.jpg\na/1.jpg\na/0.jpg\n");
  add("y.txt", "2\n1\n0\n");
  describe("a/{id}.jpg", "{is: list, path: images.txt}, {is: rows, path: y.txt}");
  expect_refusal("it is not known which is whose");
  add("dsverify.yaml",
      "splits: {train: {samples: [a/2.jpg, a/1.jpg, a/0.jpg], parts: {is: rows, path: y.txt}}}");
  expect_refusal("it is not known which is whose");
}

TEST_F(CleanDescribed, AListIsNotCutWithoutTheRowsThatMayFollowIt) {
  add_images("a/", 2);
  add("images.txt", "a/0.jpg\na/gone.jpg\na/1.jpg\n");
  add("y.txt", "0\n7\n1\n");
  describe("a/{id}.jpg", "{is: list, path: images.txt}, {is: rows, path: y.txt}");
  expect_refusal("it is not known which is whose");
}

TEST_F(CleanDescribed, NoGapIsLeftInKeysThatALoaderCounts) {
  write_database(root / "db", {{"0", jpeg(0)}, {"1", cut}, {"2", jpeg(2)}, {"num-samples", "3"}});
  fs::remove(root / "db/lock.mdb");
  for (const char* name : {"0", "1", "2"}) add(fmt::format("flow/{}.flo", name), "7");
  describe("db/{id}", "{is: file, path: 'flow/{id}.flo'}");
  expect_refusal("would have to be numbered anew");
  fs::remove(root / "dsverify.yaml");
  root /= "db";
  expect_unsure("../flow may belong");
}

TEST_F(CleanDescribed, NoImageLosesOneOfItsMasks) {
  add("cell/images/cell.jpg", jpeg(0));
  add("cell/masks/left.png", mask_png(96, 64));
  add("cell/masks/top.png", first_half(mask_png(96, 64)));
  expect_unsure("how cell/masks goes with cell/images");
}

TEST_F(CleanDescribed, ABlankRowMayBecomeTheLast) {
  add_images("a/", 3);
  add("a/2.jpg", cut);
  add("y.txt", "ant\n\nbee\n");
  describe("a/{id}.jpg", "{is: rows, path: y.txt}");
  clean();
  EXPECT_EQ(text_of("y.txt"), "ant\n\n");
}

TEST_F(CleanDescribed, ADescriptionAboveTheDatasetStopsItIfThatTiesItToOtherFiles) {
  write_database(root / "db", numbered({jpeg(0), cut, jpeg(2)}));
  fs::remove(root / "db/lock.mdb");
  for (size_t i = 0; i < 3; ++i) add("alpha/" + key(i) + ".png", mask_png(96, 64));
  describe("db/{id}", "{is: mask, path: 'alpha/{id}.png'}");
  root /= "db";
  expect_unsure("../dsverify.yaml may belong with this dataset");
}

TEST_F(CleanDescribed, AnArchiveOfFilesLosesNoImageThatOnlySharesAStem) {
  Members members;
  for (const std::string name : {"a.rf.x", "a.rf.y", "b.rf.z"}) {
    members.emplace_back(name + ".jpg", name == "a.rf.y" ? cut : jpeg(1));
    members.emplace_back(name + ".txt", "0 .5 .5 .1 .1\n");
  }
  add("export.tar", tar_of(members));
  clean();
  members.erase(members.begin() + 2, members.begin() + 4);
  EXPECT_TRUE(read_with_libarchive(root / "export.tar").records == Records(members.begin(), members.end()));
}

TEST_F(CleanDescribed, NoPairIsSplitWhoseSidesAreTwoArchives) {
  add("HR.tar", tar_of({{"HR/ant.jpg", jpeg(0)}, {"HR/bee.jpg", cut}, {"HR/cow.jpg", jpeg(2)}}));
  add("LR.tar", tar_of({{"LR/antx2.jpg", jpeg(3)}, {"LR/beex2.jpg", jpeg(4)}, {"LR/cowx2.jpg", jpeg(5)}}));
  expect_unsure("sample by sample");
}

TEST_F(CleanDescribed, KeysThatLooseFilesAreNamedAfterKeepTheirNumbers) {
  write_database(root / "db", numbered({jpeg(0), cut, jpeg(2)}));
  fs::remove(root / "db/lock.mdb");
  for (size_t i = 0; i < 3; ++i) add("marks/" + key(i) + ".dat", "7");
  describe("db/{id}", "{is: file, path: 'marks/{id}.dat'}");
  EXPECT_EQ(clean(), (Strings{"db/data.mdb", "marks/" + key(1) + ".dat"}));
  EXPECT_TRUE(read_database(root / "db") == (Records{{key(0), jpeg(0)}, {key(2), jpeg(2)}}));
}

TEST_F(CleanDescribed, DeclaredPairsGoTogetherAndFramesMayHaveAGap) {
  add_images("t0/");
  add_images("t1/");
  add("t1/3.jpg", cut);
  expect_unsure("sample by sample");
  describe("t0/{id}.jpg", "{is: image, path: 't1/{id}.jpg'}");
  EXPECT_EQ(clean(), (Strings{"t0/3.jpg", "t1/3.jpg"}));
}

TEST_F(CleanDescribed, WhatADescriptionLeavesOutStillStopsIt) {
  add_images("a/");
  add_images("b/");
  add("a/3.jpg", cut);
  add("../y.npy", "one for each");
  describe("a/{id}.jpg", "");
  expect_unsure(R"(other: ["b/0.jpg"])");
  describe("a/{id}.jpg", "", "other: b");
  expect_unsure(R"(other: ["../y.npy"])");
  describe("a/{id}.jpg", "", "other: [b, ../y.npy]");
  EXPECT_EQ(clean(), Strings{"a/3.jpg"});
}

TEST_F(CleanDescribed, ADescriptionThatNobodyHasConfirmedIsStillDoubted) {
  add_images("noisy/");
  add_images("clean/");
  add("noisy/3.jpg", cut);
  command({"describe", root, "--write"});
  expect_unsure("sample by sample");
}

TEST_F(CleanDescribed, AListInsideAnArchiveCannotBeCut) {
  add("export.tar",
      tar_of({{"img/a.jpg", jpeg(0)}, {"img/b.jpg", cut}, {"train.txt", "img/a.jpg 0\nimg/b.jpg 0\n"}}));
  expect_refusal("one inside an archive");
}

TEST_F(CleanDescribed, SalvageKeepsTheKeysUntilEveryFileIsExplained) {
  Records records = recognition_records(4);
  records.erase("image-000000002");
  write_database(root, records);
  add("notes.json", "[1, 2, 3, 4]");
  const auto salvaged = [&](const std::string& name) {
    return command({"salvage", root, "-o", dir / "new" / name}).out;
  };
  EXPECT_THAT(salvaged("kept"), HasSubstr(R"(other: ["notes.json"])"));
  EXPECT_TRUE(read_database(dir / "new/kept") == records);
  fs::remove_all(dir / "new");
  add("dsverify.yaml", "other: notes.json");
  salvaged("closed");
  EXPECT_EQ(read_database(dir / "new/closed").at("num-samples"), "3");
  for (int i = 1; i <= 4; ++i) add(fmt::format("../flow/{}.flo", i), "7");
  EXPECT_THAT(salvaged("beside"), HasSubstr("../flow may hold their labels"));
}

}  // namespace
}  // namespace dsverify::test
