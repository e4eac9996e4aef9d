// The dataset.json of nnU-Net and of the Medical Segmentation Decathlon, which declares the values of the
// masks.
#include <cmath>

#include "core/base/text.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/json.hpp"

namespace dsverify::conventions {
namespace nnunet {
namespace {

using namespace model;

constexpr uint64_t kLargestFile = 16 * kMiB;

// nnU-Net 2 gives each name a value, or a list of them for a region. The Decathlon gives each value a name.
double highest_value_in(const json::Value& labels) {
  double highest = 0;
  for (const auto& [name, value] : labels.GetObject()) {
    highest = std::fmax(highest, value.IsString()
                                     ? std::fmax(real_in(json::text_in(name)), real_in(json::text_in(value)))
                                     : json::number_in(value));
    for (const json::Value& each : json::items_in(value)) highest = std::fmax(highest, json::number_in(each));
  }
  return highest;
}

std::optional<Annotations> read(const Input& input) {
  if (!input.is_declared && (io::name_of(input.path) != "dataset.json" || input.file.size() > kLargestFile))
    return std::nullopt;
  const rapidjson::Document document = json::parse(input.file.read(0, kLargestFile).bytes());
  const json::Value& labels = json::field(document, "labels");
  const bool has_channels =
      json::field(document, "channel_names").IsObject() || json::field(document, "modality").IsObject();
  if (!labels.IsObject() || !has_channels) return std::nullopt;
  Annotations annotations{.labels_objects = true};
  annotations.values_of_masks = 1 + static_cast<uint64_t>(std::fmin(highest_value_in(labels), UINT16_MAX));
  return annotations;
}

}  // namespace
}  // namespace nnunet

const model::Convention kNnUnet{.name = "nnunet",
                                .title = "nnU-Net",
                                .layout = "nnU-Net",
                                .document_extensions = {"json"},
                                .read_document = nnunet::read};

}  // namespace dsverify::conventions
