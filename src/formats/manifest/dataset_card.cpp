#include "formats/manifest/dataset_card.hpp"

#include <fnmatch.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/path.hpp"

namespace dsverify::manifest {
namespace {

// Aliases let a short card repeat a list or a text any number of times.
constexpr size_t kMostNodesVisited = 100'000;
constexpr size_t kLongestText = 1024;

struct DeclaredSplit {
  std::string name;
  std::vector<std::string> patterns;
};

std::string front_matter_of(Bytes card) {
  const std::vector<Line> lines = lines_of(card);
  const auto is_fence = [](const Line& line) {
    return line.text.starts_with("---") && trimmed(line.text) == "---";
  };
  if (lines.empty() || !is_fence(lines[0])) return {};
  const auto end = std::find_if(lines.begin() + 1, lines.end(), is_fence);
  return end == lines.end() ? "" : std::string(lines[0].text.data(), end->text.data());
}

YAML::Node field_of(const YAML::Node& node, const char* name) {
  return node.IsMap() && node[name].IsDefined() ? node[name] : YAML::Node();
}

std::string scalar_of(const YAML::Node& node) {
  return node.IsScalar() && node.Scalar().size() <= kLongestText ? node.Scalar() : "";
}

class CardReader {
 public:
  // `data_files` is a pattern, a list of patterns, or a list of splits that each have a `path` of either
  // kind.
  std::vector<DeclaredSplit> splits_of_configs(const YAML::Node& card) {
    std::vector<DeclaredSplit> splits;
    for (const YAML::Node& config : items_of(field_of(card, "configs"))) {
      DeclaredSplit unnamed{"train", {}};
      for (const YAML::Node& files : items_of(field_of(config, "data_files"))) {
        DeclaredSplit named{scalar_of(field_of(files, "split")), {}};
        DeclaredSplit& split = files.IsMap() ? named : unnamed;
        const std::string folder = scalar_of(field_of(config, "data_dir"));
        for (const YAML::Node& path : items_of(files.IsMap() ? field_of(files, "path") : files))
          split.patterns.push_back(io::join(folder, scalar_of(path)));
        if (!named.patterns.empty()) splits.push_back(std::move(named));
      }
      if (!unnamed.patterns.empty()) splits.push_back(std::move(unnamed));
    }
    return splits;
  }

  // A card without `configs` only names its splits, whose files push_to_hub puts in a fixed place.
  std::vector<DeclaredSplit> splits_of_info(const YAML::Node& card) {
    std::vector<DeclaredSplit> splits;
    for (const YAML::Node& split : items_of(field_of(field_of(card, "dataset_info"), "splits"))) {
      const std::string name = scalar_of(field_of(split, "name"));
      splits.push_back({name, {"data/" + name + "-*"}});
    }
    return splits;
  }

 private:
  // The items of a list, or else the node itself.
  std::vector<YAML::Node> items_of(const YAML::Node& node) {
    visited_ += node.IsSequence() ? node.size() : 1;
    if (node.IsNull() || visited_ > kMostNodesVisited) return {};
    if (!node.IsSequence()) return {node};
    std::vector<YAML::Node> items;
    for (const YAML::Node& item : node) items.push_back(item);
    return items;
  }

  size_t visited_ = 0;
};

// It lets `*` cross folders, which the loader does not, so that a split is never wrongly called absent.
bool may_match_any(std::string pattern, const std::set<std::string>& paths) {
  if (pattern.find("://") != Bytes::npos) return true;
  while (pattern.starts_with("./")) pattern.erase(0, 2);
  for (size_t at = 0; (at = pattern.find("**/")) != Bytes::npos;) pattern.replace(at, 3, "*");
  const std::string start = pattern.substr(0, pattern.find_first_of("*?["));
  for (auto path = paths.lower_bound(start); path != paths.end() && path->starts_with(start); ++path) {
    if (::fnmatch(pattern.c_str(), path->c_str(), FNM_NOESCAPE) == 0) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> splits_without_files(Bytes card, const std::set<std::string>& paths) {
  const auto has_files = [&](const DeclaredSplit& split) {
    return std::any_of(split.patterns.begin(), split.patterns.end(),
                       [&](const std::string& pattern) { return may_match_any(pattern, paths); });
  };
  std::vector<DeclaredSplit> splits;
  try {
    const YAML::Node fields = YAML::Load(front_matter_of(card));
    splits = CardReader().splits_of_configs(fields);
    if (splits.empty()) {
      splits = CardReader().splits_of_info(fields);
      // Then the dataset is laid out in another way.
      if (std::none_of(splits.begin(), splits.end(), has_files)) return {};
    }
  } catch (const YAML::Exception&) {
    // A card that does not parse declares nothing.
    return {};
  }
  std::vector<std::string> absent;
  for (const DeclaredSplit& split : splits) {
    if (!has_files(split)) absent.push_back(split.name + " (" + split.patterns[0] + ")");
  }
  return absent;
}

}  // namespace dsverify::manifest
