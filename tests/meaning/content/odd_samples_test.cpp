// The few valid images that are unlike the rest, and class folders that stop torchvision.
#include <fmt/format.h>

#include "support/annotated.hpp"

namespace dsverify::test {
namespace {

class OddOneOut : public Annotated {
 protected:
  void expect_named(const std::string& finding, const std::string& name) const {
    const Outcome outcome = decode();
    EXPECT_EQ(outcome.findings, Strings{finding}) << outcome.text;
    EXPECT_THAT(outcome.text, HasSubstr(name));
  }

  const std::string odd = "warning odd-sample";
};

TEST_F(OddOneOut, AGreyImageAmongColourOnesOfOneSize) {
  add_images("cat/", 12);
  add("dog/grey.jpg", jpeg(1, {1, 24, 32}));
  expect_named(odd, "dog/grey.jpg: 1x24x32");
  Records records = files_below(root);
  fs::remove_all(root);
  write_database(root / "db", records);
  expect_named(odd, "db/dog/grey.jpg");
}

TEST_F(OddOneOut, AnotherSizeOnlyIfItIsOneInAHundred) {
  add_images("", 50);
  add("wide.jpg", jpeg(1, {3, 24, 33}));
  EXPECT_EQ(decode().findings, kNone);
  add_images("more", 50);
  expect_named(odd, "wide.jpg");
}

TEST_F(OddOneOut, MixedSizesAndAFewGreyImagesAreQuiet) {
  for (uint64_t i = 0; i < 100; ++i)
    add(fmt::format("n{}/{}.JPEG", i % 4, i),
        jpeg(i, {i % 50 == 0 ? 1U : 3U, 24, i % 3 == 0 ? 32 : 16 + i % 9}));
  EXPECT_EQ(decode().findings, kNone);
  add("n0/strip.JPEG", jpeg(1, {3, 8, 200}));
  expect_named(odd, "n0/strip.JPEG");
}

TEST_F(OddOneOut, LinesOfTextMayBeLong) {
  for (uint64_t i = 0; i < 20; ++i) add(fmt::format("{}.jpg", i), jpeg(i, {3, 8, 10 + 9 * i}));
  EXPECT_EQ(decode().findings, kNone);
}

TEST_F(OddOneOut, TwoImagesWithOneStem) {
  add_images("");
  add("4.jpeg", jpeg(1, {3, 24, 32}));
  expect_named(odd, "4.jpeg, 4.jpg");
  add_images("", 10, ".jpeg");
  EXPECT_EQ(decode().findings, kNone);
}

TEST_F(OddOneOut, ImageFolderSkipsSomeExtensionsAndStopsAtAClassWithNoOther) {
  for (const char* folder : {"ant/", "bee/"}) add_images(folder, 2);
  fs::create_directories(root / "fly");
  expect_named("error classes-differ", "fly: it is empty");
  add("fly/resize.py", "");
  expect_named("warning classes-differ", "fly: it has no file that torchvision takes for an image");
  fs::rename(root / "fly", root / "docs");
  add_images("bee/more", 1, ".jfif");
  expect_named("warning loader-refuses", "bee/more0.jfif");
  for (const char* image : {"bee/0.jpg", "bee/1.jpg"}) fs::remove(root / image);
  EXPECT_EQ(decode().findings, (Strings{"error classes-differ", "warning loader-refuses"}));
}

}  // namespace
}  // namespace dsverify::test
