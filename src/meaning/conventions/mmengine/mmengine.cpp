// The JSON that OpenMMLab's trainers share: a `metainfo`, and a `data_list` with an entry for each image.
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/json.hpp"
#include "meaning/conventions/label_column.hpp"

namespace dsverify::conventions {
namespace mmengine {
namespace {

using namespace model;
using json::field;

class Reader {
 public:
  explicit Reader(const Input& input) : input_(input), images_(input, "img_path") {}

  std::optional<Annotations> read() {
    const auto take_metainfo = [&](Bytes name, const json::Value& value) {
      if (name != "metainfo") return;
      classes_ = json::items_in(field(value, "classes")).size();
      for (const json::Value& each : json::items_in(field(value, "classes")))
        images_.annotations.class_names.push_back(json::name_in(each));
    };
    images_.annotations.labels_objects = false;
    std::optional<Annotations> annotations = json::read_image_list(
        input_, {"data_list", take_metainfo}, images_, std::bind_front(&Reader::labels_in, this));
    if (annotations && !annotations->sets.empty() && !classes_)
      annotations->flaws.add({Cause::kBadAnnotation, Remark::of(Reason::kLacksField, {"metainfo"})});
    return annotations;
  }

 private:
  Labels labels_in(const json::Value& entry) {
    Labels labels{
        .stated = Size::of(json::number_in(field(entry, "width")), json::number_in(field(entry, "height"))),
        .image = std::string(json::text_in(field(entry, "img_path")))};
    for (const char* name : {"gt_label", "img_label"}) {
      take_label(field(entry, name), labels);
      labels.shown.push_back({Label::Kind::kClass, json::name_in(field(entry, name))});
    }
    for (const json::Value& instance : json::items_in(field(entry, "instances"))) {
      images_.annotations.labels_objects = true;
      take_label(field(instance, "bbox_label"), labels);
      const json::Value& box = field(instance, "bbox");
      // A rotated box has five numbers, or eight.
      if (!box.IsNull() && json::items_in(box).size() < 4) {
        labels.reject_object(Remark::of(Reason::kMalformedBox, {}));
      } else {
        labels.add_object("", json::box_between_corners(box));
        labels.shown.back().name =
            json::name_in(field(instance, field(instance, "text").IsString() ? "text" : "bbox_label"));
      }
    }
    return labels;
  }

  void take_label(const json::Value& label, Labels& labels) {
    if (!label.IsUint64()) return;
    const std::string text = json::name_in(label);
    column_.add(labels.image, images_.size(), text, images_.annotations);
    if (classes_.value_or(0) != 0 && label.GetUint64() >= classes_)
      labels.flaws.add({Cause::kBadAnnotation,
                        Remark::of(Reason::kLabelPastClasses, {text, std::to_string(classes_.value_or(0))})});
  }

  const Input& input_;
  ImageList images_;
  LabelColumn column_{input_.classes};
  std::optional<size_t> classes_;  // by its metainfo, once that has been read
};

std::optional<Annotations> read(const Input& input) {
  const auto has = [&](Bytes text) { return input.start.find(text) != Bytes::npos; };
  return input.is_declared || has("\"data_list\"") || has("\"metainfo\"") ? Reader(input).read()
                                                                          : std::nullopt;
}

}  // namespace
}  // namespace mmengine

const model::Convention kMmEngine{.name = "mmengine",
                                  .title = "MMEngine",
                                  .layout = "MMEngine",
                                  .document_extensions = {"json"},
                                  .read_document = mmengine::read};

}  // namespace dsverify::conventions
