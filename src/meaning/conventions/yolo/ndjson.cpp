// Ultralytics' .ndjson: a line for the dataset, and then one for each image, with its rows of labels.
#include <fmt/format.h>

#include "core/io/path.hpp"
#include "meaning/conventions/json.hpp"
#include "meaning/conventions/lines.hpp"
#include "meaning/conventions/unreadable.hpp"
#include "meaning/conventions/yolo/yolo.hpp"
#include "meaning/infer/readings.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::conventions::yolo {

using namespace model;

namespace {

using json::field;

// Ultralytics writes its first kind of annotation into a file of labels.
std::string as_file_of_labels(const json::Value& annotations) {
  std::string text;
  if (!annotations.IsObject() || annotations.ObjectEmpty() || annotations.HasMember("classification"))
    return text;
  for (const json::Value& row : json::items_in(annotations.MemberBegin()->value)) {
    for (const json::Value& number : json::items_in(row))
      text += (number.IsNull() ? "None" : json::name_in(number)) + ' ';
    text += '\n';
  }
  return text;
}

class RecordReader {
 public:
  RecordReader(const Input& input, const json::Value& dataset)
      : images_(input, "file"), bounds_{.classes = input.classes} {
    const Bytes task = json::text_in(field(dataset, "task"));
    const std::span<const json::Value> pose = json::items_in(field(dataset, "kpt_shape"));
    // Without that shape, it is worked out from the rows.
    if (task != "pose" || pose.size() == 2) bounds_.configuration = input.path;
    if (task == "pose" && pose.size() == 2 && pose[0].IsUint() && pose[1].IsUint())
      bounds_.set_pose(pose[0].GetUint(), pose[1].GetUint());
    for (size_t number = 0;
         field(dataset, "class_names").IsObject() && number < field(dataset, "class_names").MemberCount();
         ++number)
      images_.annotations.class_names.emplace_back(
          json::text_in(field(field(dataset, "class_names"), std::to_string(number).c_str())));
    if (const Bytes top = json::text_in(field(dataset, "path")); !top.empty())
      folder_ = infer::normal_path(
          io::join(top.starts_with('/') ? "" : io::folder_of(input.path), io::join(top, "images")));
  }

  void take(Bytes line, uint64_t number) {
    const rapidjson::Document record = json::parse(line);
    if (record.HasParseError())
      return images_.annotations.flaws.add(
          json::Failure::of(record, fmt::format("line {}", number)).as_flaw());
    const Bytes split = json::text_in(field(record, "split"));
    const Bytes name = json::text_in(field(record, "file"));
    const Labels rows = read_boxes(as_file_of_labels(field(record, "annotations")), bounds_);
    Labels labels{
        .classes = rows.classes, .image = name.empty() ? "" : io::join(split, name), .shown = rows.shown};
    labels.flaws.add(rows.flaws, [](Flaw& flaw) {
      if (flaw.cause == Cause::kDecodeFailed) flaw.cause = Cause::kBadAnnotation;
      if (flaw.cause == Cause::kLabelRange) flaw.cause = Cause::kListedLabel;
    });
    if (split != "train" && split != "val" && split != "test")
      labels.flaws.add(
          {Cause::kBadAnnotation, Remark::of(Reason::kWrongField, {"split", "train, val or test"})});
    images_.add(labels, infer::split_of(split));
  }

  // Without a path, the images are fetched from their URLs.
  Annotations finish() {
    Annotations annotations = images_.finish();
    if (!folder_) annotations.sets.clear();
    if (!annotations.sets.empty()) annotations.sets[0].folder = folder_;
    return annotations;
  }

 private:
  ImageList images_;
  Bounds bounds_;
  std::optional<std::string> folder_;
};

}  // namespace

std::optional<Annotations> read_records(const Input& input) {
  std::optional<RecordReader> reader;
  for_each_line_of(input.file, [&](Bytes line, uint64_t number) {
    if (reader) {
      reader->take(line, number);
    } else if (const rapidjson::Document dataset = json::parse(line);
               json::text_in(field(dataset, "type")) == "dataset") {
      reader.emplace(input, dataset);
    }
    return reader.has_value();
  });
  if (!reader) return as_unreadable(input);
  Annotations annotations = reader->finish();
  json::refuse_byte_order_mark(input.start, annotations.flaws);
  return annotations;
}

}  // namespace dsverify::conventions::yolo
