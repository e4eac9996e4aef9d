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

}  // namespace

std::optional<YoloConfig> YoloConfig::read(Bytes name, Bytes content) {
  YoloConfig config{.is_main = name.starts_with("data.") || name.starts_with("dataset.")};
  if (const std::optional<Reason> why = why_unreadable(content)) {
    config.fault = {*why};
    return name == "data.yaml" ? std::optional(config) : std::nullopt;
  }
  if (content.find("names") == Bytes::npos && content.find("nc") == Bytes::npos) return std::nullopt;
  try {
    const YAML::Node root = YAML::Load(std::string(content));
    if (!root.IsMap() || (!is_given(root["names"]) && !is_given(root["nc"]))) return std::nullopt;
    if (is_given(root["path"])) config.root = with_forward_slashes(root["path"].Scalar());
    read_sources(root["train"], "train", config);
    for (const char* key : {"val", "valid", "validation"}) read_sources(root[key], "val", config);
    read_sources(root["test"], "test", config);
    read_classes(root["names"], root["nc"], config);
    return config.sources.empty() ? std::nullopt : std::optional(config);
  } catch (const YAML::Exception& error) {
    config.fault =
        Remark::of(Reason::kDoesNotParse, {"line " + std::to_string(error.mark.line + 1), error.msg});
    const bool was_one = config.is_main && content.find("train:") != Bytes::npos &&
                         (content.find("names:") != Bytes::npos || content.find("\nnc:") != Bytes::npos);
    return was_one ? std::optional(config) : std::nullopt;
  }
}

}  // namespace dsverify::annotation
