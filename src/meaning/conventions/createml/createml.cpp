// The JSON of Apple's Create ML, for a whole folder or, as labelImg writes it, for one image.
#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/json.hpp"

namespace dsverify::conventions {
namespace createml {
namespace {

using namespace model;
using json::field;

const json::Value& either_field(const json::Value& object, const char* one, const char* other) {
  return field(object, one).IsNull() ? field(object, other) : field(object, one);
}

// A box is given by its middle.
Labels labels_in(const json::Value& entry) {
  Labels labels{.fit = Labels::Fit::kSound,
                .image = std::string(json::text_in(either_field(entry, "image", "imagefilename")))};
  const json::Value& objects = either_field(entry, "annotations", "annotation");
  if (!objects.IsArray())
    labels.flaws.add({Cause::kBadAnnotation, Remark::of(Reason::kLacksField, {"annotations"})});
  for (const json::Value& object : json::items_in(objects)) {
    const auto number = [&](const char* name) {
      return json::number_in(field(field(object, "coordinates"), name));
    };
    labels.add_named_object(json::name_in(field(object, "label")),
                            Box{number("x") - number("width") / 2, number("y") - number("height") / 2,
                                number("width"), number("height")});
  }
  return labels;
}

bool starts_as_one(Bytes start) {
  const auto has = [&](Bytes text) { return start.find(text) != Bytes::npos; };
  return trimmed(without_byte_order_mark(start)).starts_with('[') &&
         (has("\"image\"") || has("\"imagefilename\"")) && has("\"annotation") &&
         (has("\"verified\"") || (has("\"coordinates\"") && has("\"width\"")));
}

Labels read_own_file(Bytes content, const Bounds& /*bounds*/) {
  if (!starts_as_one(content)) return Labels::of_other_text(content, "a Create ML file");
  const rapidjson::Document entries = json::parse(content);
  if (entries.HasParseError()) return json::labels_that_do_not_parse(entries);
  return entries.Size() == 1 ? labels_in(entries[0])
                             : Labels::of_other_text(content, "the labels of one image");
}

std::optional<Annotations> read(const Input& input) {
  const bool has_its_name = input.path.ends_with(".createml.json");
  if (const std::optional<Reason> why = why_unreadable(input.start); why && has_its_name)
    return only_flaw(Cause::kBadAnnotation, {*why});
  if (!input.is_declared && !has_its_name) {
    if (!starts_as_one(input.start)) return std::nullopt;
    // One that is named after an image is that image's own.
    const Bytes stem = io::without_extension(io::name_of(input.path));
    if (input.items.find_named(*input.items.folder_at(io::folder_of(input.path)), stem) != nullptr ||
        image_stem(read_own_file(input.start, {}).image) == stem)
      return std::nullopt;
  }
  ImageList images(input, "image");
  return json::read_image_list(input, {}, images, labels_in);
}

}  // namespace
}  // namespace createml

const model::Convention kCreateMl{.name = "createml",
                                  .title = "Create ML",
                                  .layout = "Create ML",
                                  .document_extensions = {"json"},
                                  .read_document = createml::read,
                                  .labels_extension = "json",
                                  .read_labels = createml::read_own_file};

}  // namespace dsverify::conventions
