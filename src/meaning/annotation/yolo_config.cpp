#include "meaning/annotation/yolo_config.hpp"

#include <yaml-cpp/yaml.h>

#include <climits>

#include "core/base/text.hpp"

namespace dsverify::annotation {
namespace {

// yaml-cpp takes about 500 bytes for a value. A list of ImageNet-21k's classes has 22,000 entries.
constexpr size_t kMostYamlEntries = 100'000;
constexpr uint64_t kLargestExpandedYaml = 8 * kMiB;

// An upper bound that needs no parsing, since each entry has one of YAML's indicators.
size_t most_entries_in(Bytes yaml) {
  size_t entries = 0;
  for (size_t at = 0; at < yaml.size(); ++at) {
    const bool ends_word = at + 1 == yaml.size() || static_cast<unsigned char>(yaml[at + 1]) <= ' ';
    if (Bytes(",:?[{").find(yaml[at]) != Bytes::npos || (yaml[at] == '-' && ends_word)) ++entries;
  }
  return entries;
}

// Adds what the node would take with its aliases written out, down to `levels` below it. It stops at the
// limit.
void add_expanded_size(const YAML::Node& node, unsigned levels, uint64_t& size) {
  constexpr uint64_t kSizeOfEntry = 8;
  size += kSizeOfEntry + node.Scalar().size();
  for (auto entry = node.begin(); levels != 0 && entry != node.end() && size <= kLargestExpandedYaml;
       ++entry) {
    if (node.IsMap()) add_expanded_size(entry->first, 0, size);
    add_expanded_size(node.IsMap() ? entry->second : YAML::Node(*entry), levels - 1, size);
  }
}

// Only the fields and their entries are ever read.
bool expands_too_far(const YAML::Node& root) {
  uint64_t size = 0;
  add_expanded_size(root, 2, size);
  return size > kLargestExpandedYaml;
}

// Each source is joined to the root, which is thus repeated as an alias is.
Remark limit_on_paths(const YoloConfig& config) {
  for (const YoloConfig::Source& source : config.sources) {
    if (config.root.size() + source.path.size() > PATH_MAX)
      return {Reason::kPastLimit, "4,096 bytes for a path"};
  }
  const bool too_many = config.root.size() * config.sources.size() > kLargestExpandedYaml;
  return too_many ? Remark{Reason::kPastLimit, "8 MiB for its paths"} : Remark{};
}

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
  for (const auto& field : root) {
    if (field.second.IsSequence() && field.first.Scalar() != "names")
      config.other_lengths.insert(field.second.size());
  }
  if (!config.names_classes) config.fault = {Reason::kLacksField, "names and no nc"};
  config.past_limit = limit_on_paths(config);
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
  const bool looks_like_yolo = has("train:") && (has("names:") || has("\nnc:") || content.starts_with("nc:"));
  const auto past_limit_of = [&](const char* limit) {
    config.past_limit = {Reason::kPastLimit, limit};
    return looks_like_yolo || name == "data.yaml" ? std::optional(config) : std::nullopt;
  };
  if (content.size() >= kMostBytesNeeded) return past_limit_of("4 MiB");
  if (most_entries_in(content) > kMostYamlEntries) return past_limit_of("100,000 entries");
  try {
    const YAML::Node root = YAML::Load(std::string(content));
    if (expands_too_far(root)) return past_limit_of("8 MiB, with its aliases written out");
    if (root.IsMap()) return read_fields(root, config) ? std::optional(config) : std::nullopt;
    config.fault = {Reason::kNoYamlMapping};
  } catch (const YAML::Exception& error) {
    config.fault =
        Remark::of(Reason::kDoesNotParse, {"line " + std::to_string(error.mark.line + 1), error.msg});
  }
  return looks_like_yolo ? std::optional(config) : std::nullopt;
}

}  // namespace dsverify::annotation
