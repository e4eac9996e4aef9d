// The exports of labelling tools.
#include <fmt/format.h>

#include "support/cleaning.hpp"
#include "support/shown_labels.hpp"

namespace dsverify::test {
namespace {

struct Fault {
  std::string sound;  // it occurs in the entry of each image
  std::string spoilt;
  std::string finding;
  std::string words;
};

// In its texts, # stands for the number of an image.
struct Export {
  std::string title;
  std::string images;  // what their paths start with
  std::string path;    // with a #, each image has its own
  std::string entry;
  std::string shown;  // on each image, as labels_of() gives it
  std::vector<Fault> faults;
  std::string whole = "@";  // a document, in which @ stands for the entries
  std::string separator{};
  bool is_editable = true;
};

std::vector<Export> exports() {
  const std::string bad = "error bad-annotation";
  const std::string odd = "warning odd-annotation";
  const std::string resized = "warning shape-differs";
  const std::string createml =
      R"({"image": "p#.jpg", "annotations": [{"label": "ant", "coordinates": {"x": 9, "y": 9, "width": 6, "height": 4}}]})";
  const std::string via =
      R"("p#.jpg99": {"filename": "p#.jpg", "file_attributes": {}, "regions": [{"shape_attributes": {"name": "polygon", "all_points_x": [1, 9, 9], "all_points_y": [1, 1, 8]}}]})";
  return {
      {"CVAT",
       "images/Train/p",
       "annotations.xml",
       R"(<image name="p#.jpg" subset="Train" width="32" height="24"><box label="ant" xtl="1" ytl="2" xbr="9" ybr="8"/><polygon label="ant" points="1,1;9,1;9,8"/><tag label="ant"/></image>)",
       "ant 8x6 at 1,2; ant through 1,1 9,1 9,8; ant",
       {{R"(xtl="1")", R"(xtl="12")", bad, "inverted"},
        {R"(ybr="8")", "", bad, "not four numbers"},
        {";9,8", "", bad, "only 2 points"},
        {R"(box label="ant")", R"(box label="Ant")", bad, "Ant, is not among"},
        {R"(xbr="9")", R"(xbr="90")", odd, "outside the image"},
        {R"(width="32")", R"(width="64")", resized, "gives 64x24"},
        {"Train", "R&D", bad, "a bare &"}},
       "<annotations><meta><task><labels><label><name>ant</name></label></labels></task></meta>@</"
       "annotations>",
       "\n",
       false},
      {"labelme",
       "p",
       "p#.json",
       R"({"shapes": [{"label": "ant", "points": [[9, 8], [1, 2]], "shape_type": "rectangle"}], "imagePath": "..\\old\\p#.jpg", "imageData": null, "imageHeight": 24, "imageWidth": 32})",
       "ant 8x6 at 1,2",
       {{"rectangle", "polygon", bad, "only 2 points"},
        {R"("ant")", "null", bad, "no label"},
        {"[9, 8]", "[9, NaN]", bad, "finite numbers"},
        {"32}", "32", bad, "does not parse"},
        {"p#.jpg", "other.jpg", odd, "names other.jpg"},
        {"24,", "48,", resized, "gives 32x48"}}},
      {"VIA",
       "train/p",
       "train/via_region_data.json",
       via,
       " through 1,1 9,1 9,8",
       {{"[1, 9, 9]", "[1, 9]", bad, "as long as"},
        {R"("regions": [{)", R"("regions": [], "x": [{)", odd, "no regions"},
        {R"("regions")", R"("x")", bad, "no regions"},
        {R"("polygon", "all_points_x")", R"("circle", "x")", odd, "no all_points_x"},
        {"[1, 1, 8]", "[1, 1, 80]", resized, "need 9x80"}},
       "{@}",
       ", "},
      {"VIA",
       "p",
       "project.json",
       via,
       " through 1,1 9,1 9,8",
       {},
       R"({"_via_settings": {}, "_via_img_metadata": {@}, "_via_attributes": {}})",
       ", ",
       false},
      {"Create ML",
       "train/p",
       "train/_annotations.createml.json",
       createml,
       "ant 6x4 at 6,7",
       {{R"("width": 6)", R"("width": -6)", bad, "inverted"},
        {R"("x": 9)", R"("x": "9")", bad, "not four numbers"},
        {R"("x": 9)", R"("x": 40)", resized, "need 43x11"}},
       "[@]",
       ",\r\n"},
      {"Create ML",
       "p",
       "p#.json",
       "[" + createml + "]",
       "ant 6x4 at 6,7",
       {{R"("width": 6)", R"("width": -6)", bad, "inverted"}}},
      {"MMEngine",
       "imgs/p",
       "train.json",
       R"({"img_path": "imgs/p#.jpg", "height": 24, "width": 32, "instances": [{"bbox": [1, 2, 9, 8], "bbox_label": 1}]})",
       "bee 8x6 at 1,2",
       {{"[1, 2,", "[12, 2,", bad, "inverted"},
        {", 8]", "]", bad, "not four numbers"},
        {R"(label": 1)", R"(label": 2)", bad, "label 2, where 2 classes"},
        {"img_path", "image", bad, "no img_path"}},
       R"({"metainfo": {"classes": ["ant", "bee"]}, "data_list": [@]})",
       ","},
      {"NeRF",
       "train/r_",
       "transforms_train.json",
       R"({"file_path": "./train/r_#", "transform_matrix": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 4], [0, 0, 0, 1]]})",
       "",
       {{"1, 4]", "1, NaN]", bad, "finite numbers"},
        {"1, 4]", "1]", bad, "rows of four"},
        {"]]", R"(]], "w": 64, "h": 48)", resized, "gives 64x48"}},
       R"({"camera_angle_x": 0.69, "w": 32.0, "h": 24.0, "frames": [@]})",
       ",\n"},
      {"KITTI",
       "training/image_2/p",
       "training/label_2/p#.txt",
       "Car 0.00 0 -1.5 1 2 9 8 1.5 1.6 3.9 -2 1.7 9 -1.2\nDontCare -1 -1 -10 500 160 520 180 -1 -1 -1 -1000 "
       "-1000 -1000 -10\n",
       "Car 8x6 at 1,2",
       {{" 1 2 9", " 12 2 9", bad, "inverted"},
        {" -1.2", "", bad, "a class and 14 numbers"},
        {"Car", "Police car", bad, "line 1"},
        {" 9 8", " 90 8", resized, "need 90x8"}}},
      {"DOTA",
       "train/images/p",
       "train/labelTxt/p#.txt",
       "imagesource:GoogleEarth\r\ngsd:0.14\r\n-3 1 9 1 9 8 -3 8 small-vehicle 0\r\n",
       "small-vehicle through -3,1 9,1 9,8 -3,8",
       {{"-3 8 s", "s", bad, "eight numbers"},
        {"small-", "small ", bad, "line 3"},
        {"9 1 9", "900 1 900", resized, "need 450x6"}}},
      {"WIDER FACE",
       "WIDER_train/images/0--Parade/p",
       "wider_face_split/wider_face_train_bbx_gt.txt",
       "0--Parade/p#.jpg\n2\n1 2 6 4 0 0 0 0 0 0 \n0 0 0 0 0 0 0 1 0 0 \n",
       "face 6x4 at 1,2; face",
       {{"\n2\n", "\n3\n", bad, "said to have 3 boxes, and has 2"},
        {"6 4", "-6 4", bad, "inverted"},
        {"\n2\n", "\n", bad, "no number of faces"}},
       "@",
       "",
       false},
      {"WIDER FACE",
       "train/images/p",
       "train/label.txt",
       "# p#.jpg\n1 2 6 4 -1.0 -1.0 -1.0 0.8\n",
       "face 6x4 at 1,2",
       {{"6 4", "-6 4", bad, "inverted"}},
       "@",
       "",
       false},
      {"YOLO",
       "images/train/p",
       "set.ndjson",
       R"({"type": "image", "file": "p#.jpg", "split": "train", "annotations": {"boxes": [[0, 0.5, 0.5, 0.2, 0.2]]}})",
       "0 6.4x4.8 at 12.8,9.6",
       {{"0.5, 0.5", "16, 12", bad, "outside 0 to 1"}, {"0.2]]}}", "0.2", bad, "does not parse at line 6"}},
       "{\"type\": \"dataset\", \"task\": \"detect\", \"path\": \".\"}\n@",
       "\n",
       false},
      {"tables",
       "train/p",
       "train/_annotations.csv",
       "p#.jpg,32,24,ant,1,2,9,8\n",
       "ant 8x6 at 1,2",
       {{",1,2,", ",12,2,", bad, "inverted"},
        {",9,", ",,", bad, "not four numbers"},
        {",9,", ",90,", odd, "outside"},
        {"32,", "64,", resized, "gives 64x24"},
        {"ant", "ant, red", bad, "it has 9 cells"}},
       "filename,width,height,class,xmin,ymin,xmax,ymax\n@"},
      {"tables",
       "p",
       "train.csv",
       "p#.jpg,1,2,9,8,ant\n",
       "ant 8x6 at 1,2",
       {{",1,2,", ",12,2,", bad, "inverted"}, {",9,", ",90,", resized, "need 90x8"}}},
      {"tables",
       "train/p",
       "train.csv",
       "p#;\"[1, 2, 9, 8]\"\n",
       " 8x6 at 1,2",
       {{"9, 8", "-9, 8", bad, "inverted"}},
       "image_id;bbox\n@"},
      {"Hugging Face metadata",
       "train/p",
       "train/metadata.jsonl",
       R"({"file_name": "p#.jpg", "objects": {"bbox": [[1, 2, 9, 8], [20, 2, 9, 8]], "categories": [0, 1]}})",
       "0 9x8 at 1,2; 1 9x8 at 20,2",
       {{"[20, 2, 9", "[20, 2, -9", bad, "inverted"},
        {"[20, 2, 9", "[30, 2, 9", resized, "need 39x10"},
        {"[20, 2, 9, 8]", "[20, 2]", bad, "not four numbers"}},
       "@",
       "\r"}};
}

class Exports : public Cleaning, public testing::WithParamInterface<size_t> {
 protected:
  static constexpr size_t kImages = 12;

  void SetUp() override {
    add_images(tool.images, kImages);
    write();
  }

  // The fault goes into the entry of image 4. An image that is `left_out` gets none.
  Records files(const Fault* fault = nullptr, std::optional<size_t> left_out = {}) const {
    Records all;
    for (size_t i = 0; i < kImages; ++i) {
      if (i == left_out) continue;
      const std::string entry =
          i == 4 && fault != nullptr ? replaced(tool.entry, fault->sound, fault->spoilt) : tool.entry;
      std::string& text = all[replaced(tool.path, "#", std::to_string(i))];
      text += (text.empty() ? "" : tool.separator) +
              replaced(replaced(entry, "p#", "p" + std::to_string(i)), "_#", "_" + std::to_string(i));
    }
    for (auto& [path, text] : all) text = replaced(tool.whole, "@", text);
    return all;
  }
  void write(const Fault* fault = nullptr) const { write_files(root, files(fault)); }

  const Export tool = exports().at(GetParam());
  const std::string victim = tool.images + "4.jpg";
};

TEST_P(Exports, ASoundOneIsReadAndItsPrintedDescriptionHolds) {
  const Outcome outcome = decode();
  EXPECT_EQ(outcome.findings, kNone) << outcome.text;
  EXPECT_EQ(outcome.report.coverage.annotations, Strings{tool.title});
  ASSERT_EQ(command({"describe", root, "--write"}).exit_code, 0);
  EXPECT_EQ(decode().findings, kNone);
  EXPECT_EQ(decode().report.coverage.annotations, Strings{tool.title});
}

TEST_P(Exports, APageHasTheObjectsOfEachImage) {
  const Gallery gallery = make_gallery(decode().report);
  ASSERT_EQ(gallery.thumbnails.size(), kImages);
  for (const Thumbnail& thumbnail : gallery.thumbnails) EXPECT_EQ(labels_of(thumbnail), tool.shown);
}

TEST_P(Exports, EachFaultIsNamed) {
  for (const Fault& fault : tool.faults) {
    write(&fault);
    const Outcome outcome = decode();
    EXPECT_THAT(outcome.findings, testing::Contains(fault.finding)) << fault.spoilt;
    EXPECT_EQ(outcome.ok(), fault.finding.starts_with("warning")) << outcome.text;
    EXPECT_THAT(outcome.text, HasSubstr(fault.words));
  }
}

TEST_P(Exports, ASpoiltFirstFileHidesNoOther) {
  const auto [path, text] = *files().begin();
  for (const std::string& spoilt : {std::string(text.size(), '\0'), first_half(as_utf16(text))}) {
    add(path, spoilt);
    const Outcome outcome = decode();
    EXPECT_THAT(outcome.text, HasSubstr(path));
    EXPECT_TRUE(files().size() == 1 || outcome.findings.size() == 1) << outcome.text;
  }
}

TEST_P(Exports, ALostImageIsNamed) {
  fs::remove(root / victim);
  EXPECT_THAT(decode().text, HasSubstr(fs::path(victim).stem().string()));
}

TEST_P(Exports, CleanTakesOutJustOneEntryOrRefuses) {
  add(victim, cut);
  const Records before = files_below(root);
  if (!tool.is_editable) {
    EXPECT_THAT(try_clean(overruling()).findings, testing::Contains("error clean-refused"));
    EXPECT_TRUE(files_below(root) == before);
    return;
  }
  clean();
  Records left = files_below(root);
  EXPECT_EQ(std::erase_if(left, [](const auto& file) { return file.first.ends_with(".jpg"); }), kImages - 1);
  EXPECT_EQ(left, files(nullptr, 4));
}

INSTANTIATE_TEST_SUITE_P(, Exports, testing::Range(size_t{0}, exports().size()));

}  // namespace
}  // namespace dsverify::test
