// Single images and values.
#include "formats/media/sample/sample.hpp"

#include <cmath>

#include "core/report/reasons.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

using sample::Keep;
using State = sample::Sample::State;
using namespace std::string_literals;

// "JPEG in pickle 3x16x24 label 7", or "failed: " and why.
std::string load(Bytes value) {
  const sample::Sample sample = sample::load_value(value, {});
  if (sample.state == State::kFailed) return "failed: " + report::phrase(sample.remark);
  if (sample.state != State::kLoaded) return "not decoded " + sample.format;
  std::string text = sample.format;
  for (const sample::Tensor& tensor : sample.tensors) text += " " + tensor.shape.text();
  for (const int64_t label : sample.labels) text += " label " + std::to_string(label);
  return !sample.remark ? text : text + ", odd";
}

auto fails(const std::string& why) { return testing::AllOf(testing::StartsWith("failed"), HasSubstr(why)); }

TEST(Images, LoadWholeAndFailAtEveryCut) {
  const Records formats = {{"still.bmp", "BMP"},   {"still.gif", "GIF"},    {"still.jpg", "JPEG"},
                           {"still.png", "PNG"},   {"still.ppm", "Netpbm"}, {"still.tif", "TIFF"},
                           {"still.webp", "WebP"}, {"animated.gif", "GIF"}, {"animated.webp", "WebP"}};
  testing::internal::CaptureStderr();
  for (const auto& [name, format] : formats) {
    const std::string file = fixture(name);
    EXPECT_EQ(load(file), format + " 3x16x24");
    for (size_t size = file.size() - 1; size > 20; size -= 1 + size / 8)
      EXPECT_THAT(load(file.substr(0, size)), fails(format)) << name << " cut to " << size;
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Images, LosslessFormatsGiveTheSamePixels) {
  const std::string netpbm = fixture("still.ppm");
  for (const char* name : {"still.bmp", "still.png", "still.ppm", "still.tif"})
    EXPECT_EQ(sample::load_value(fixture(name), {.data = Keep::Data::kPixels}).tensors.at(0).data,
              netpbm.substr(netpbm.size() - 1152));
}

TEST(Images, NoFlippedBitCrashesADecoder) {
  for (const char* name :
       {"still.gif", "still.jpg", "still.png", "still.tif", "animated.webp", "pair.pickle2"}) {
    const std::string file = fixture(name);
    int noticed = 0;
    for (size_t at = 0; at < file.size(); at += 1 + at / 40) {
      std::string damaged = file;
      damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 8);
      noticed += sample::load_value(damaged, {}).state != State::kLoaded ? 1 : 0;
    }
    EXPECT_GT(noticed, 0) << name;
  }
}

TEST(Jpeg, DamageThatOtherLoadersPassFails) {
  const std::string file = jpeg(1, {3, 200, 200});
  const std::string body = file.substr(0, file.size() - 2);
  const std::string half = first_half(file);
  EXPECT_THAT(load(body), fails("cut short"));
  EXPECT_THAT(load(half + "\xFF\xD9"), fails("premature end"));
  EXPECT_THAT(load(half + std::string(half.size(), '\0')), fails("zeros"));
  EXPECT_THAT(load(half + std::string(8 * half.size(), '\0') + "\xFF\xD9"), fails("extraneous"));
  EXPECT_THAT(load(std::string(file).replace(5000, 4096, 4096, '\0')), fails("Corrupt"));
  EXPECT_THAT(load(body + "a few stray bytes, all different\xFF\xD9"), fails("extraneous"));
}

TEST(Jpeg, OddButValidOnesLoad) {
  const std::string file = jpeg(1);
  EXPECT_EQ(load(jpeg(1, {1, 9, 7})), "JPEG 1x9x7");
  EXPECT_EQ(load(jpeg(1, {3, 64, 96}, true)), "JPEG 3x64x96");
  EXPECT_EQ(load(file + jpeg(2)), "JPEG 3x64x96");
  for (size_t padding = 1; padding < 40; ++padding)
    EXPECT_EQ(load(std::string(file).insert(file.size() - 2, padding, '\0')), "JPEG 3x64x96") << padding;
  EXPECT_EQ(load(jpeg(1, {4, 8, 8})), "JPEG 4x8x8, odd");
  EXPECT_EQ(load(std::string(file).insert(file.find("\xFF\xDB"), "stray")), "JPEG 3x64x96, odd");
}

TEST(Png, AWrongChecksumFails) {
  std::string file = fixture("still.png");
  file[file.size() - 1] ^= 1;
  EXPECT_THAT(load(file), fails("CRC"));
}

TEST(Tiff, NanFailsAndManyBandsLoad) {
  EXPECT_THAT(load(fixture("nan.tif")), fails("NaN"));
  // Its 24 x 3 samples a row, as 6 x 12.
  std::string file = fixture("still.tif");
  const auto entry = [&](const std::string& tag_and_type) { return file.find(tag_and_type); };
  file[entry("\x15\x01\x03\0"s) + 8] = 12;                                 // SamplesPerPixel
  file.replace(entry("\x02\x01\x03\0"s) + 4, 8, "\x01\0\0\0\x08\0\0\0"s);  // BitsPerSample
  EXPECT_THAT(load(file), fails("cut short"));
  file[entry("\x00\x01\x04\0"s) + 8] = 6;  // ImageWidth
  EXPECT_EQ(load(file), "TIFF 12x16x6");
}

TEST(Jpeg, RareFormsAreNotCalledDamagedUnlessTheyAre) {
  for (const char* name : {"valid-12-bit.jpg", "valid-lossless.jpg"}) {
    const std::string file = fixture(name);
    EXPECT_EQ(load(file), "not decoded JPEG");
    EXPECT_THAT(load(file.substr(0, file.size() - 3)), fails("JPEG"));
  }
  std::string flipped = jpeg(1, {3, 16, 16}, true);
  flipped[flipped.find("\xFF\xC2") + 1] ^= 1;
  EXPECT_THAT(load(flipped), fails("JPEG"));
  EXPECT_THAT(load(fixture("fractional-sampling.jpg")), fails("sampled at ratios"));
}

TEST(Limits, InflatingIsForAllTheStreamsOfAValue) {
  const std::string member = deflated(std::string(kMiB, '\0'), true);
  std::string pickle = "\x80\x04(";
  for (int i = 0; i < 1100; ++i) {
    append(pickle += 'B', static_cast<uint32_t>(member.size()));
    pickle += member;
  }
  EXPECT_THAT(load(pickle + "l."), fails("limit of 1 GiB"));
}

TEST(Tiff, ACorruptStripFails) {
  EXPECT_EQ(load(fixture("deflate.tif")), "TIFF 3x16x24");
  EXPECT_THAT(load(fixture("deflate.tif").replace(8, 100, 100, '\0')), fails("corrupt"));
}

TEST(Limits, AreRefusedByName) {
  std::string huge = jpeg(1);
  huge.replace(huge.find("\xFF\xC0") + 5, 4, "\xFD\xE8\xFD\xE8");
  EXPECT_THAT(load(huge), fails("65000x65000 pixels, and the limit"));
  EXPECT_THAT(load("P6\n65000 65000\n255\n123456"), fails("limit of 2^30"));
  EXPECT_THAT(load(std::string(300, '\x91') + "\x01"), fails("nested past the limit"));
  std::string nested = "core";
  for (int i = 0; i < 300; ++i) nested = deflated(nested, true);
  EXPECT_THAT(load(nested), fails("nested past the limit"));
  const std::string member = deflated(std::string(kMiB, '\0'), true);
  std::string bomb;
  for (int i = 0; i < 1025; ++i) bomb += member;
  EXPECT_THAT(load(bomb), fails("limit of 1 GiB"));
}

TEST(Datum, RawFloatAndEncoded) {
  const std::string sides = integer_field(1, 1) + integer_field(2, 1) + integer_field(3, 2);
  EXPECT_EQ(load(raw_datum({3, 2, 4}, std::string(24, 'x'), 5)), "raw bytes in Datum 3x2x4 label 5");
  EXPECT_EQ(load(sides + bytes_field(6, floats({1, 2}))), "floats in Datum 1x1x2");
  EXPECT_EQ(load(sides + "\x35" + floats({1}) + "\x35" + floats({2})), "floats in Datum 1x1x2");
  EXPECT_EQ(load(encoded_datum(jpeg(1), -1)), "JPEG in Datum 3x64x96 label -1");
  EXPECT_EQ(load(bytes_field(4, jpeg(1))), "JPEG in Datum 3x64x96");

  EXPECT_THAT(load(raw_datum({3, 2, 4}, "short")), fails("5 bytes for a shape of 3x2x4"));
  EXPECT_THAT(load(raw_datum({uint64_t{1} << 63 | 1, 2, 1}, "xx")), fails("shape"));
  EXPECT_THAT(load(sides + bytes_field(6, floats({1, NAN}))), fails("float 1 is NaN"));
  EXPECT_THAT(load(sides + bytes_field(6, floats({INFINITY, 1}))), fails("infinite"));
  EXPECT_THAT(load(encoded_datum("<html>404")), fails("HTML"));
}

TEST(AnnotatedDatum, TakesItsLabelsFromItsGroups) {
  const std::string box = bytes_field(2, bytes_field(2, "\x0D" + floats({0.5})));
  EXPECT_EQ(load(bytes_field(1, encoded_datum(jpeg(1), -1)) + integer_field(2, 0) +
                 bytes_field(3, integer_field(1, 12) + box)),
            "JPEG in AnnotatedDatum 3x64x96 label 12");
}

TEST(TensorProtos, ImageAndLabel) {
  const std::string label = bytes_field(1, integer_field(2, 2) + bytes_field(4, "\x09"));
  const std::string sides = integer_field(1, 2) + integer_field(1, 4) + integer_field(1, 3);
  const auto bytes = [&](size_t size) {
    return bytes_field(1, sides + integer_field(2, 3) + bytes_field(5, std::string(size, 'x'))) + label;
  };
  EXPECT_EQ(load(bytes(24)), "raw bytes in TensorProtos 3x2x4 label 9");
  EXPECT_THAT(load(bytes(23)), fails("23 bytes"));
  EXPECT_EQ(load(bytes_field(1, integer_field(2, 4) + bytes_field(6, jpeg(1))) + label),
            "JPEG in TensorProtos 3x64x96 label 9");
  EXPECT_THAT(
      load(bytes_field(1, integer_field(1, 2) + integer_field(2, 1) + bytes_field(3, floats({0, NAN})))),
      fails("NaN"));
}

TEST(Containers, GiveUpTheirImagesAndLabels) {
  for (const std::string codec : {"pickle2", "pickle3", "pickle4", "pickle5", "msgpack"}) {
    const std::string found = "JPEG in " + (codec == "msgpack" ? codec : "pickle");
    EXPECT_EQ(load(fixture("pair." + codec)), found + " 3x16x24 label 7");
    EXPECT_EQ(load(fixture("dict." + codec)), found + " 3x16x24 label 7");
    EXPECT_EQ(load(deflated(fixture("pair." + codec), true)), found + " in gzip 3x16x24 label 7");
    EXPECT_THAT(load(fixture("keys." + codec)), testing::StartsWith("not decoded"));
  }
  EXPECT_EQ(load(deflated(jpeg(1), false)), "JPEG in zlib 3x64x96");
  EXPECT_THAT(load(first_half(fixture("pair.pickle4"))), fails("pickle"));
  EXPECT_THAT(load(first_half(deflated(jpeg(1), true))), fails("gzip stream: it is cut short"));
}

}  // namespace
}  // namespace dsverify::test
