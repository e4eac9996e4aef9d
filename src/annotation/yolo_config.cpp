#include "annotation/yolo_config.hpp"

#include <yaml-cpp/yaml.h>

#include "base/text.hpp"

namespace dsverify::annotation {
namespace {

bool is_given(const YAML::Node& node) { return node.IsDefined() && !node.IsNull(); }

void read_sources(const YAML::Node& node, Bytes split, YoloConfig& config) {
  if (!is_given(node)) return;
  const auto add = [&](const YAML::Node& path) {
    if (path.IsScalar() && !path.Scalar().empty())
      config.sources.push_back({split, with_forward_slashes(path.Scalar())});
  };
  add(node);
  for (size_t i = 0; node.IsSequence() && i < node.size(); ++i) add(node[i]);
}

// As Ultralytics holds them.
void read_classes(const YAML::Node& names, const YAML::Node& count, YoloConfig& config) {
  const uint64_t stated = is_given(count) ? parse_number<uint64_t>(count.Scalar()).value_or(0) : 0;
  const uint64_t named = is_given(names) ? names.size() : 0;
  if (stated != 0 && named != 0 && stated != named) {
    config.fault = Remark::of(Reason::kClassCounts, {std::to_string(stated), std::to_string(named)});
    return;
  }
  config.classes = std::max(stated, named);
  if (named == 0 || !names.IsMap()) return;
  for (const auto& pair : names) {
    if (parse_number<uint64_t>(pair.first.Scalar()).value_or(named) < named) continue;
    config.fault = Remark::of(Reason::kLabelPastClasses, {pair.first.Scalar(), std::to_string(named)});
    config.classes = 0;
  }
}

// A class and a box, and then each keypoint.
uint64_t numbers_in_pose(const YAML::Node& shape) {
  if (!is_given(shape) || !shape.IsSequence() || shape.size() != 2) return 0;
  return 5 + shape[0].as<uint64_t>() * shape[1].as<uint64_t>();
}

// Says whether they are YOLO's.
bool read_fields(const YAML::Node& root, YoloConfig& config) {
  config.names_classes = is_given(root["names"]) || is_given(root["nc"]);
  if (!config.names_classes && !config.is_main) return false;
  if (is_given(root["path"])) config.root = with_forward_slashes(root["path"].Scalar());
  read_sources(root["train"], "train", config);
  for (const char* key : {"val", "valid", "validation"}) read_sources(root[key], "val", config);
  read_sources(root["test"], "test", config);
  read_classes(root["names"], root["nc"], config);
  config.numbers_in_pose = numbers_in_pose(root["kpt_shape"]);
  if (!config.names_classes) config.fault = {Reason::kLacksField, "names and no nc"};
  return !config.sources.empty();
}

}  // namespace

std::optional<YoloConfig> YoloConfig::read(Bytes name, Bytes content) {
  YoloConfig config{.is_main = name.starts_with("data.") || name.starts_with("dataset.")};
  if (const std::optional<Reason> why = why_unreadable(content)) {
    config.fault = {*why};
    return name == "data.yaml" ? std::optional(config) : std::nullopt;
  }
  const auto has = [&](Bytes text) { return content.find(text) != Bytes::npos; };
  if (!config.is_main && !has("names") && !has("nc")) return std::nullopt;
  try {
    const YAML::Node root = YAML::Load(std::string(content));
    if (root.IsMap()) return read_fields(root, config) ? std::optional(config) : std::nullopt;
    config.fault = {Reason::kNotOfFormat, "a YAML mapping, which needs a space after each colon"};
  } catch (const YAML::Exception& error) {
    config.fault =
        Remark::of(Reason::kDoesNotParse, {"line " + std::to_string(error.mark.line + 1), error.msg});
  }
  return has("train:") && (has("names:") || has("\nnc:")) ? std::optional(config) : std::nullopt;
}

}  // namespace dsverify::annotation
