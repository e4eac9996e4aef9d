#include "support/layouts.hpp"

#include <fmt/format.h>

#include "support/annotated.hpp"

namespace dsverify::test {
namespace {

constexpr size_t kSamplesInLayout = 20;

// {0} stands for a sample's id, {1} for its class, and {2} for the number of that.
std::string for_sample(const std::string& pattern, size_t sample) {
  return fmt::format(fmt::runtime(pattern), fmt::format("p{:03}", 7 * sample),
                     sample % 2 == 0 ? "ant" : "bee", sample % 2);
}

std::string for_all(const std::string& pattern) {
  std::string text;
  for (size_t sample = 0; sample < kSamplesInLayout; ++sample) text += for_sample(pattern, sample);
  return text;
}

std::string content_for(const std::string& path, size_t sample) {
  if (path.ends_with(".png")) return mask_png(32, 24);
  if (path.ends_with(".txt")) return "1 .5 .5 .2 .2\n";
  if (path.ends_with(".xml"))
    return fmt::format("<annotation><filename>{}.jpg</filename></annotation>", for_sample("{0}", sample));
  return jpeg(sample, path.find("LR") == Bytes::npos ? Shape{3, 24, 32} : Shape{3, 12, 16});
}

// A sample has a file for each pattern, and a loader needs those that are not `spare`.
LaidOut layout_of(const std::string& name, const Strings& needed, Records files = {},
                  const Strings& spare = {}) {
  LaidOut layout{name, std::move(files), std::vector<Strings>(kSamplesInLayout)};
  for (size_t sample = 0; sample < kSamplesInLayout; ++sample) {
    for (const std::string& pattern : needed) layout.samples[sample].push_back(for_sample(pattern, sample));
    for (const Strings& patterns : {needed, spare}) {
      for (const std::string& pattern : patterns)
        layout.files[for_sample(pattern, sample)] = content_for(pattern, sample);
    }
  }
  return layout;
}

std::string coco_of(const std::string& pattern) {
  nlohmann::json file = {{"annotations", nlohmann::json::array()},
                         {"categories", {{{"id", 1}, {"name", "ant"}}}}};
  for (size_t sample = 0; sample < kSamplesInLayout; ++sample) {
    file["images"].push_back(
        {{"id", sample}, {"file_name", for_sample(pattern, sample)}, {"width", 32}, {"height", 24}});
    file["annotations"].push_back({{"id", 1 + sample},
                                   {"image_id", sample},
                                   {"category_id", 1},
                                   {"bbox", {1, 1, 4, 4}},
                                   {"area", 16},
                                   {"iscrowd", 0}});
  }
  return file.dump();
}

}  // namespace

const std::vector<LaidOut>& layouts() {
  static const std::vector<LaidOut> all = {
      layout_of("coco", {"train2017/{0}.jpg"},
                {{"annotations/instances_train2017.json", coco_of("{0}.jpg")}}),
      layout_of("coco with previews", {"JPEGImages/{0}.jpg"},
                {{"annotations.json", coco_of("JPEGImages/{0}.jpg")}}, {"Visualization/{0}.jpg"}),
      layout_of("coco with a twin", {"images/{0}.jpg"}, {{"annotations.json", coco_of("{0}.jpg")}},
                {"second/{0}.jpg"}),
      layout_of("voc", {"JPEGImages/{0}.jpg", "Annotations/{0}.xml"},
                {{"ImageSets/Main/train.txt", for_all("{0}\n")}}),
      layout_of("voc masks", {"JPEGImages/{0}.jpg", "SegmentationClass/{0}.png"},
                {{"ImageSets/Segmentation/train.txt", for_all("{0}\n")}}),
      layout_of("voc without sets", {"images/{0}.jpg"}, {}, {"annotations/{0}.xml"}),
      layout_of("yolo", {"images/train/{0}.jpg"},
                {{"data.yaml", "train: train.txt\nval: train.txt\nnc: 2\n"},
                 {"train.txt", for_all("./images/train/{0}.jpg\n")}},
                {"labels/train/{0}.txt"}),
      layout_of("list", {"img/{1}/{0}.jpg"}, {{"train.txt", for_all("{1}/{0}.jpg {2}\n")}}),
      layout_of("list of bare names", {"images/{1}/{0}.jpg"}, {{"train.txt", for_all("{0}.jpg\n")}}),
      layout_of("list of bare paths", {"images/{1}/{0}.jpg"}, {{"meta/train.txt", for_all("{1}/{0}\n")}}),
      layout_of("list of one sequence", {"seq1/{0}.jpg"}, {{"seq1.txt", for_all("{0}.jpg {2}\n")}},
                {"seq2/{0}.jpg"}),
      layout_of("list of pairs", {"a/{0}.jpg", "gt/{0}.png"},
                {{"train.txt", for_all("a/{0}.jpg gt/{0}.png\n")}}),
      layout_of("table", {"valid/{0}.jpg"},
                {{"valid/_classes.csv", "filename,label\n" + for_all("{0}.jpg,{1}\n")}}),
      layout_of("table of ids", {"train_images/{0}.jpg"},
                {{"train.csv", "image_id,label\n" + for_all("{0},{2}\n")}}),
      layout_of("hub", {"train/{0}.jpg"},
                {{"train/metadata.jsonl", for_all("{{\"file_name\": \"{0}.jpg\", \"text\": \"{1}\"}}\n")}}),
      layout_of("masks", {"images/{0}.jpg", "masks/{0}.png"}),
      layout_of("masks by their look", {"a/{0}.jpg", "gt/{0}.png"}),
      layout_of("masks in a split", {"img_dir/train/{0}.jpg", "ann_dir/train/{0}.png"}),
      layout_of("masks with an ending", {"leftImg8bit/train/{1}/{0}_leftImg8bit.jpg",
                                         "gtFine/train/{1}/{0}_gtFine_labelTrainIds.png"}),
      layout_of("several masks", {"images/{0}_img.jpg", "gt/{0}_gt_colour_map.png", "gt/{0}_gt_class_map.png",
                                  "gt/{0}_gt_edge_map.png"}),
      layout_of("masks beside", {"all/{0}.jpg", "all/{0}_mask.png"}),
      layout_of("scaled pairs", {"train_HR/{0}.jpg", "train_LR/X2/{0}x2.jpg"}),
      layout_of(
          "rows", {"a/{0}.jpg"},
          {{"y.txt", for_all("{2}\n")},
           {"dsverify.yaml", "splits: {train: {samples: 'a/{id}.jpg', parts: [{is: rows, path: y.txt}]}}"}}),
      layout_of("declared", {"t0/{0}.jpg", "t1/b{0}.jpg", "delta/{0}_d.png"},
                {{"dsverify.yaml",
                  "splits: {train: {samples: 't0/{id}.jpg', parts: [{is: image, path: 't1/b{id}.jpg'}, {is: "
                  "mask, path: 'delta/{id}_d.png'}]}}"}})};
  return all;
}

}  // namespace dsverify::test
