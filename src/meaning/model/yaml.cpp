#include "meaning/model/yaml.hpp"

namespace dsverify::model {
namespace {

// yaml-cpp takes about 500 bytes for a value. A description of 10,000 lists has about 100,000 entries.
constexpr size_t kMostYamlEntries = 200'000;

// An upper bound that needs no parsing, since each entry has one of YAML's indicators.
size_t most_entries_in(Bytes yaml) {
  size_t entries = 0;
  for (size_t at = 0; at < yaml.size(); ++at) {
    const bool ends_word = at + 1 == yaml.size() || static_cast<unsigned char>(yaml[at + 1]) <= ' ';
    if (Bytes(",:?[{").find(yaml[at]) != Bytes::npos || (yaml[at] == '-' && ends_word)) ++entries;
  }
  return entries;
}

// Adds what the node would take with its aliases written out, down to `levels` below it.
void add_expanded_size(const YAML::Node& node, unsigned levels, uint64_t& size) {
  constexpr uint64_t kSizeOfEntry = 8;
  size += kSizeOfEntry + node.Scalar().size();
  if (size > kLargestExpandedYaml) throw PastLimit("8 MiB, with its aliases written out");
  for (auto entry = node.begin(); levels != 0 && entry != node.end(); ++entry) {
    if (node.IsMap()) add_expanded_size(entry->first, 0, size);
    add_expanded_size(node.IsMap() ? entry->second : YAML::Node(*entry), levels - 1, size);
  }
}

}  // namespace

YAML::Node load_yaml(Bytes text, unsigned levels) {
  if (text.size() >= kMostYamlNeeded) throw PastLimit("4 MiB");
  if (most_entries_in(text) > kMostYamlEntries) throw PastLimit("200,000 entries");
  // yaml-cpp does not take a lone CR for the end of a line, as YAML does.
  std::string lines(text);
  if (text.find('\n') == Bytes::npos) std::replace(lines.begin(), lines.end(), '\r', '\n');
  std::vector<YAML::Node> documents = YAML::LoadAll(lines);
  while (!documents.empty() && documents.back().IsNull()) documents.pop_back();
  if (documents.size() > 1)
    throw YAML::RepresentationException(documents[1].Mark(),
                                        "a second document starts here. Remove the --- before it");
  YAML::Node root = documents.empty() ? YAML::Node() : documents[0];
  uint64_t size = 0;
  add_expanded_size(root, levels, size);
  return root;
}

}  // namespace dsverify::model
