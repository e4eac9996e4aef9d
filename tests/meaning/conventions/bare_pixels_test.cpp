// Databases as BasicSR, EDVR and SSD write them. Python itself makes the pickles.
#include <fmt/format.h>

#include "support/cleaning.hpp"

namespace dsverify::test {
namespace {

class BarePixels : public Cleaning {
 protected:
  static std::string pickled(const std::string& expression, int protocol = 4) {
    const std::string program = fmt::format(
        "import pickle, sys; K = ['%08d' % i for i in range(12)]; sys.stdout.buffer.write(pickle.dumps({}, "
        "{}))",
        expression, protocol);
    return shell("python3 -I -S -c \"$1\"", {program}).out;
  }

  // Of 8x8x3. Some start as a pickle, a bitmap or a failed copy would.
  static Records pixels(size_t bytes_in_number = 1) {
    Records records;
    for (size_t i = 0; i < 12; ++i)
      records[key(i)] = std::string(192 * bytes_in_number, static_cast<char>(i));
    records[key(1)].replace(0, 2, "\x80\x04");
    records[key(2)].replace(0, 2, "BM");
    return records;
  }
  static Records with_shapes(Records records) {
    for (size_t i = 0; i < 12; ++i) records[key(i) + ".meta"] = "8, 8, 3";
    return records;
  }

  Outcome with(const Records& records, const Records& beside = {}) const {
    fs::remove_all(root);
    write_files(write_database(root, records, 5), beside);
    return decode();
  }
};

TEST_F(BarePixels, EachValueIsHeldToTheShapeUnderItsTwinKey) {
  Records records = with_shapes(pixels());
  EXPECT_EQ(with(records).findings, kNone);
  EXPECT_EQ(decode().report.coverage.decoded, 12U);
  EXPECT_EQ(inspect(root).profile.value_or(Profile{}).shapes, (std::map<Shape, uint64_t>{{{3, 8, 8}, 12}}));
  records[key(3)] += records[key(3)];
  records.erase(key(5));
  records[key(7) + ".meta"] = "8, 8";
  EXPECT_THAT(with(records).bad,
              testing::UnorderedElementsAre("decode-failed " + key(3), "record-missing " + key(5),
                                            "decode-failed " + key(7), "decode-failed " + key(7) + ".meta"));
}

TEST_F(BarePixels, APickleOfAnyProtocolPromisesItsKeys) {
  for (int protocol = 0; protocol <= 5; ++protocol) {
    for (const auto& [name, index] :
         Records{{"_keys_cache.p", "K + [key + '.meta' for key in K]"},
                 {"meta_info.pkl", "{'name': 'GT', 'keys': K, 'resolution': ['3_8_8'] * 12, 'scale': 4}"},
                 {"REDS_keys.pkl", "{'resolution': '3_8_8', 'keys': set(K)}"}}) {
      Records records = name.ends_with(".p") ? with_shapes(pixels()) : pixels();
      records.erase(key(5));
      records.erase(key(5) + ".meta");
      records[key(6)].pop_back();
      const Outcome outcome = with(records, {{name, pickled(index, protocol)}});
      EXPECT_EQ(outcome.findings, (Strings{"error decode-failed", "error record-missing"}))
          << name << protocol;
      EXPECT_THAT(outcome.bad,
                  testing::IsSupersetOf({"record-missing " + key(5), "decode-failed " + key(6)}));
    }
  }
}

TEST_F(BarePixels, AListOfClipsPromisesTheirFrames) {
  Records frames;
  for (const auto& [clip, value] : pixels()) {
    for (const char* frame : {"_1", "_2", "_3"}) frames[clip + frame] = value;
  }
  const Records index = {{"meta_info.pkl", pickled("{'resolution': '3_8_8', 'keys': K * 3}")}};
  EXPECT_EQ(with(frames, index).findings, kNone);
  EXPECT_EQ(decode().report.coverage.decoded, 36U);
  frames.erase(key(5) + "_2");
  EXPECT_EQ(with(frames, index).bad, Strings{"record-missing " + key(5) + "_2"});
}

TEST_F(BarePixels, TwoDatabasesAreHeldToOneRatio) {
  Records high;
  for (size_t i = 0; i < 12; ++i) {
    high[key(i)] = std::string(i == 7 ? 576 : 768, 'h');
    high[key(i) + ".meta"] = i == 7 ? "12, 16, 3" : "16, 16, 3";
  }
  write_database(root / "train_HR.lmdb", high);
  write_database(root / "train_LR.lmdb", with_shapes(pixels()));
  EXPECT_EQ(decode().bad, Strings{"pair-mismatch " + key(7)});
}

TEST_F(BarePixels, AClipMayHaveMoreFramesThanItsTarget) {
  Records targets;
  Records frames;
  for (const auto& [clip, value] : pixels()) {
    targets[clip + "_2"] = std::string(768, 'h');
    for (const char* frame : {"_1", "_2", "_3"}) frames[clip + frame] = value;
  }
  write_files(write_database(root / "train_GT.lmdb", targets),
              {{"meta_info.pkl", pickled("{'resolution': '3_16_16', 'keys': K}")}});
  write_files(write_database(root / "train_LR7frames.lmdb", frames),
              {{"meta_info.pkl", pickled("{'resolution': '3_8_8', 'keys': K}")}});
  EXPECT_EQ(decode().findings, kNone);
}

TEST_F(BarePixels, ValuesThatAllMissTheirShapeAreNamed) {
  const Records index = {{"meta_info.pkl", pickled("{'resolution': ['3_8_8'], 'keys': K}")}};
  EXPECT_THAT(with(pixels(2), index).text, HasSubstr("its values have 2 bytes for each number"));
  add("dsverify.yaml", "splits: {all: {samples: '{id}', raw: {dtype: uint16, shape: 3x8x8}}}");
  EXPECT_EQ(decode().findings, kNone);
  EXPECT_EQ(with(pixels(3), index).bad.size(), 12U);
  Records encoded;
  for (size_t i = 0; i < 12; ++i) encoded[key(i)] = jpeg(i, {3, 8, 8});
  EXPECT_EQ(with(encoded, index).findings, kNone);
}

TEST_F(BarePixels, ACutPickleIsAnErrorAndAStrangeOneAWarning) {
  EXPECT_EQ(with(with_shapes(pixels()), {{"_keys_cache.p", first_half(pickled("K"))}}).findings,
            Strings{"error record-corrupt"});
  EXPECT_EQ(with(with_shapes(pixels()), {{"meta_info.pkl", pickled("{'frames': K}")}}).findings,
            Strings{"warning skipped"});
}

TEST_F(BarePixels, AListOfOtherKeysIsNamed) {
  EXPECT_THAT(with({{"a", jpeg(1)}}, {{"_keys_cache.p", pickled("K")}}).text,
              HasSubstr("none of the keys that _keys_cache.p lists"));
}

TEST_F(BarePixels, AKeyThatAnyIndexListsTwiceIsNamed) {
  Records images;
  std::string lines;
  for (size_t i = 0; i < 12; ++i) {
    images[key(i)] = jpeg(i, {3, 8, 8});
    lines += key(i) + ".png (8,8,3) 1\n";
  }
  const Strings overwritten = {"record-missing " + key(3)};
  EXPECT_EQ(with(images, {{"meta_info.txt", lines + key(3) + ".jpg (8,8,3) 1\n"}}).bad, overwritten);
  EXPECT_EQ(with(pixels(), {{"meta_info.pkl", pickled("{'resolution': '3_8_8', 'keys': K + [K[3]]}")}}).bad,
            overwritten);
  images["__keys__"] = pickled("K + [K[3]]");
  EXPECT_EQ(with(images).bad, overwritten);
  EXPECT_THAT(decode().text, HasSubstr("overwrote each other"));
}

TEST_F(BarePixels, CleanLeavesThemAlone) {
  Records records = pixels();
  records[key(3)].pop_back();
  for (const bool has_pickle : {false, true}) {
    has_pickle ? with(records, {{"meta_info.pkl", pickled("{'resolution': '3_8_8', 'keys': K}")}})
               : with(with_shapes(records));
    const std::string before = text_of("data.mdb");
    EXPECT_THAT(try_clean(overruling()).findings, testing::Contains("error clean-refused"));
    EXPECT_TRUE(text_of("data.mdb") == before);
  }
}

TEST_F(BarePixels, AnUpdateReadsTheDatabaseAgainIfItsPickleChanges) {
  with(pixels(), {{"meta_info.pkl", pickled("{'resolution': '3_8_8', 'keys': K}")}});
  make_manifest(root);
  add("meta_info.pkl", pickled("{'resolution': '3_8_8', 'keys': K + ['lost']}"));
  EXPECT_EQ(try_manifest(root, test::with<ManifestOptions>(&ManifestOptions::update, true)).bad,
            Strings{"record-missing lost"});
}

using Ssd = Cleaning;

TEST_F(Ssd, CleanLooksForItsListOfNamesAboveTheDatabase) {
  add("test_name_size.txt", "000 64 96\n001 64 96\n");
  root = write_database(root / "lmdb/test_lmdb", {{key(0) + "_000.jpg", encoded_datum(cut)},
                                                  {key(1) + "_001.jpg", encoded_datum(jpeg(1))}});
  expect_unsure("test_name_size.txt");
}

TEST_F(Ssd, ItsListOfNamesHasTheOrderOfItsDatabase) {
  Records records;
  for (size_t i = 0; i < 3; ++i)
    records[fmt::format("{}_VOC2007/JPEGImages/00{}.jpg", key(i), i)] = encoded_datum(jpeg(i));
  write_database(root / "test_lmdb", records);
  add("test_name_size.txt", "000 64 96\n001 64 96\n002 64 96\n");
  EXPECT_EQ(check_bare(root, with(&Options::decode, true)).findings, kNone);
  add("test_name_size.txt", "000 64 96\n002 64 96\n001 64 96\n");
  EXPECT_EQ(decode().bad, each("pair-mismatch", {key(1) + "_VOC2007/JPEGImages/001.jpg",
                                                 key(2) + "_VOC2007/JPEGImages/002.jpg"}));
}

}  // namespace
}  // namespace dsverify::test
