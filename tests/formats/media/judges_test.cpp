// The fast judges pass what is ordinary, and never what their reference library fails.
#include "fuzz/judges.hpp"

#include <gtest/gtest.h>

#include "support/annotated.hpp"
#include "support/random_images.hpp"

namespace dsverify::test {
namespace {

using decode::Format;

std::string random_image(Format format, std::mt19937& random, unsigned longest_side) {
  const std::map<Format, decltype(&random_jpeg)> makers = {{Format::kJpeg, &random_jpeg},
                                                           {Format::kPng, &random_png},
                                                           {Format::kTiff, &random_tiff},
                                                           {Format::kWebp, &random_webp}};
  return makers.at(format)(random, longest_side);
}

// Headers and ends are small parts of a file, and so are aimed at.
std::string with_random_damage(std::string image, std::mt19937& random) {
  const size_t span = std::min<size_t>(image.size(), 1 + random() % 700);
  const std::array<size_t, 4> places = {random() % image.size(), random() % image.size(), random() % span,
                                        image.size() - 1 - random() % std::min<size_t>(span, 24)};
  const size_t at = places.at(random() % places.size());
  const size_t size = std::min<size_t>(image.size() - at, 1 + random() % 8);
  switch (random() % 10) {
    case 0: return image.substr(0, at);
    case 1: return image.erase(at, size);
    case 2: return image.insert(at, image.substr(at, size));
    case 3: return image.replace(at, size, size, '\0');
    case 4: return image.replace(at, 1, 1, '\xFF');
    case 5: return image.replace(at, 1, 1, static_cast<char>(random()));
    default: return image.replace(at, 1, 1, static_cast<char>(image[at] ^ (1 << random() % 8)));
  }
}

class FastJudge : public testing::TestWithParam<Format> {};

TEST_P(FastJudge, PassesEveryFormThatTheLibraryWrites) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const Comparison result =
        compare_routes(GetParam(), random_image(GetParam(), random, seed % 8 == 0 ? 600 : 90));
    EXPECT_TRUE(result.judged_fast && result.agrees) << "seed " << seed;
  }
}

TEST_P(FastJudge, AgreesWithTheLibraryOnDamage) {
  constexpr unsigned kDamages = 25;
  unsigned passed = 0;
  const unsigned seeds = 80 * rounds();
  for (unsigned seed = 0; seed < seeds; ++seed) {
    std::mt19937 random(seed);
    const std::string image = random_image(GetParam(), random, seed % 4 == 0 ? 200 : 40);
    for (unsigned i = 0; i < kDamages; ++i) {
      std::string damaged = with_random_damage(image, random);
      if (GetParam() == Format::kPng && i % 5 > 1) damaged = with_mended_adler(damaged);
      if (GetParam() == Format::kPng && i % 5 > 0) damaged = with_mended_crcs(damaged);
      const Comparison result = compare_routes(GetParam(), damaged);
      ASSERT_TRUE(result.agrees) << "seed " << seed << ", damage " << i;
      passed += result.judged_fast ? 1 : 0;
    }
  }
  // Both answers have to be common for the agreement to mean anything.
  EXPECT_GT(passed, seeds * kDamages / 20);
  EXPECT_LT(passed, seeds * kDamages * 3 / 4);
  RecordProperty("passed", static_cast<int>(passed));
}

INSTANTIATE_TEST_SUITE_P(Images, FastJudge,
                         testing::Values(Format::kJpeg, Format::kPng, Format::kTiff, Format::kWebp),
                         [](const auto& each) { return std::string(decode::name_of(each.param)); });

// A flat image repeats one short code, in which a walk that has started wrong can stay wrong.
TEST(FastJudges, WalksThatNeverMeetStillCountEveryBlock) {
  std::string flat = fixture("flat.jpg");
  EXPECT_TRUE(compare_routes(Format::kJpeg, flat).judged_fast);
  flat.erase(flat.size() / 2, 7);
  EXPECT_FALSE(compare_routes(Format::kJpeg, flat).judged_fast);
}

TEST(FastJudges, ATiffThatHasLostALaterPageFails) {
  const std::string whole = read_file(source_file("testdata/fuzz/tiff/deflate-pages.tif"));
  const size_t first_page = load<uint32_t>(whole, 4);
  const size_t link = first_page + 2 + 12 * size_t{load<uint16_t>(whole, first_page)};
  const size_t second_page = load<uint32_t>(whole, link);
  const auto loads = [](Bytes tiff) {
    return decode::load_image(Format::kTiff, tiff, {}).state == decode::Image::State::kLoaded;
  };
  EXPECT_TRUE(loads(whole));
  for (size_t size = link + 4; size < second_page + 12; ++size)
    EXPECT_FALSE(loads(whole.substr(0, size))) << size;
  EXPECT_FALSE(loads(std::string(whole).replace(second_page, 30, 30, '\0')));
}

TEST(FastJudges, TheValuesOfAMaskAreReadWithOrWithoutItsPixels) {
  for (const bool pixels : {false, true}) {
    const decode::Image image =
        decode::load_image(Format::kPng, mask_png(9, 9, 7), {.pixels = pixels, .values = true});
    EXPECT_EQ(image.traits.values, std::bitset<256>(0b1000'0001)) << pixels;
  }
}

}  // namespace
}  // namespace dsverify::test
