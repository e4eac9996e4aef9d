// Boxes inside records, from their own writers.
#include <cmath>

#include "support/annotated.hpp"
#include "support/writers.hpp"

namespace dsverify::test {
namespace {

class RecordBoxes : public Annotated {
 protected:
  // The last of three images of 32x24 has the boxes.
  Outcome written(const std::string& format, const std::string& name, const std::string& options) const {
    fs::remove_all(root);
    fs::create_directories(root);
    write_as(format, root / name,
             {{"a", jpeg(1, {3, 24, 32})}, {"b", jpeg(2, {3, 24, 32})}, {"c", jpeg(3, {3, 24, 32})}},
             options);
    return decode();
  }

  static void expect(const Outcome& outcome, const std::string& words) {
    const bool is_odd = words == "outside" || words == "empty" || words == "background";
    EXPECT_EQ(outcome.findings,
              words.empty() ? kNone : Strings{is_odd ? "warning odd-annotation" : "error bad-annotation"})
        << outcome.text;
    EXPECT_EQ(outcome.bad.size(), words.empty() || is_odd ? 0U : 1U);
    EXPECT_THAT(outcome.text, HasSubstr(words));
  }
};

TEST_F(RecordBoxes, InTheObjectsOfATable) {
  if (!has_writers()) GTEST_SKIP();
  for (const char* name : {"train.parquet", "train.arrow"}) {
    for (const auto& [objects, words] :
         Records{{R"({"bbox": [[1.5, 2, 9, 8], [20, 2, 9, 8]], "category": [0, 1], "label": [5, 5]})", ""},
                 {R"({"bbox": [[20, 10, 31, 23]], "category": ["corners"]})", ""},
                 {R"({"bbox": [[16, 12, 4, 4, -45]], "category": [0]})", ""},
                 {R"({"bbox": [[1.5, 2, 9, 8], [20, 2, -9, 8]], "category": [0, 1]})", "inverted"},
                 {R"([{"bbox": [20, 2, -9, 8], "category": 0}])", "inverted"},
                 {R"({"xmin": [9], "ymin": [2], "xmax": [3], "ymax": [8]})", "inverted"},
                 {R"({"bbox": [[1, 2, 9, 8]], "category": [0, 1]})", "differ in length"},
                 {R"({"bbox": [[30, 2, 9, 8]], "category": [0]})", "outside"}})
      expect(written("objects", name, R"("objects": )" + objects), words);
  }
}

TEST_F(RecordBoxes, TwoWithOneClassAreNoRotatedBoxAmongUprightOnes) {
  if (!has_writers()) GTEST_SKIP();
  const std::string eight = R"("objects": {"bbox": [[1, 2, 9, 8], [20, 2, 9, 8]], "category": [0]})";
  expect(written("objects", "train.parquet", eight), "");
  expect(
      written("objects", "train.parquet", eight + R"(, "usual": {"bbox": [[1, 2, 9, 8]], "category": [0]})"),
      "differ in length");
}

TEST_F(RecordBoxes, ARowWithNoImageIsNamedIfNearlyAllHaveOne) {
  if (!has_writers()) GTEST_SKIP();
  fs::create_directories(root);
  for (const size_t nulls : {1U, 6U}) {
    Records rows;
    for (size_t i = 0; i < 12; ++i) rows[key(i)] = i < nulls ? "" : jpeg(i);
    write_as("objects", root / "train.parquet", rows, R"("objects": {"category": [0]})");
    EXPECT_EQ(decode().findings, nulls == 1 ? Strings{"warning not-decoded"} : kNone);
  }
}

TEST_F(RecordBoxes, InAnExample) {
  if (!has_writers()) GTEST_SKIP();
  for (const auto& [right, words] : Records{{"[0.5, 1]", ""},
                                            {"[0.5, 0.125]", "inverted"},
                                            {"[0.5, 0.25]", "empty"},
                                            {"[0.5, 1.05]", "outside"},
                                            {"[16, 32]", "not in fractions"},
                                            {"[0.5]", "differ in length"}})
    expect(
        written("detections", "train.tfrecord",
                R"("labels": [1, 2], "sides": {"xmin": [0, 0.25], "ymin": [0, 0], "ymax": [1, 1], "xmax": )" +
                    right + "}"),
        words);
}

TEST_F(RecordBoxes, AnExampleHasTheirClassesAndTheSizeOfItsImage) {
  if (!has_writers()) GTEST_SKIP();
  const auto with_a_box = [&](const std::string& more) {
    return written("detections", "train.tfrecord",
                   R"("sides": {"xmin": [0], "ymin": [0], "ymax": [1], "xmax": [1]}, )" + more);
  };
  expect(with_a_box(R"("labels": [0])"), "background");
  expect(with_a_box(R"("labels": [])"), "differ in length");
  expect(with_a_box(R"("labels": [], "names": ["cat"])"), "");
  const Outcome resized = with_a_box(R"("labels": [1], "height": 48)");
  EXPECT_EQ(resized.findings, Strings{"warning shape-differs"});
  EXPECT_THAT(resized.text, HasSubstr("gives 32x48, and it is 32x24"));
}

TEST_F(RecordBoxes, InAnAnnotatedDatum) {
  for (const auto& [left, words] : std::vector<std::pair<float, std::string>>{
           {0.1F, ""}, {0.9F, "inverted"}, {NAN, "not four numbers"}, {0.2F, "background"}}) {
    const std::string box = "\x0D" + floats({left}) + "\x1D" + floats({0.5}) + "\x25" + floats({0.5});
    fs::remove_all(root);
    write_database(root, {{"a", bytes_field(1, encoded_datum(jpeg(1), -1)) +
                                    bytes_field(3, integer_field(1, words == "background" ? 0 : 1) +
                                                       bytes_field(2, bytes_field(2, box)))}});
    expect(decode(), words);
  }
}

}  // namespace
}  // namespace dsverify::test
