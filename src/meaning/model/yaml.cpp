#include "meaning/model/yaml.hpp"

#include "core/base/text.hpp"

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

// YAML::Load would pass over it, and YAML::LoadAll never ends on some malformed texts.
void refuse_second_document(Bytes yaml) {
  bool has_content = false;
  bool has_ended = false;
  for (const Line& line : lines_of(yaml)) {
    const Bytes text = trimmed(line.text);
    const bool is_marker = line.text.starts_with("---") && (text.size() == 3 || text[3] == ' ');
    has_ended = has_ended || (has_content && is_marker);
    if (is_marker || text.starts_with('#') || text.starts_with('%') || text == "...") continue;
    YAML::Mark mark;
    mark.line = static_cast<int>(line.number) - 1;
    if (has_ended)
      throw YAML::RepresentationException(mark, "a second document starts here. Remove the --- before it");
    has_content = true;
  }
}

}  // namespace

YAML::Node load_yaml(Bytes text, unsigned levels) {
  if (text.size() >= kMostYamlNeeded) throw PastLimit("4 MiB");
  if (most_entries_in(text) > kMostYamlEntries) throw PastLimit("200,000 entries");
  // yaml-cpp does not take a lone CR for the end of a line, as YAML does.
  std::string lines(text);
  if (text.find('\n') == Bytes::npos) std::replace(lines.begin(), lines.end(), '\r', '\n');
  refuse_second_document(lines);
  YAML::Node root = YAML::Load(lines);
  uint64_t size = 0;
  add_expanded_size(root, levels, size);
  return root;
}

}  // namespace dsverify::model
