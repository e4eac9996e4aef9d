#include "formats/container/recordio/index.hpp"

#include <algorithm>
#include <filesystem>

#include "core/base/text.hpp"

namespace dsverify::recordio {
namespace {

struct IndexLine {
  static std::optional<IndexLine> parse(Bytes line) {
    line = trimmed(line);
    const size_t gap = line.find_last_of("\t ");
    const std::optional<uint64_t> offset =
        gap == Bytes::npos ? std::nullopt : parse_number<uint64_t>(line.substr(gap + 1));
    return offset ? std::optional(IndexLine{trimmed(line.substr(0, gap)), *offset}) : std::nullopt;
  }

  Bytes key;
  uint64_t offset;
};

// MXNet reads keys as numbers, unless it is told that they are all names, and keeps one offset for each.
Remark fault_in_keys(const Index& index, const std::string& tmp_dir) {
  using Offsets = io::Sorter<Bytes, uint64_t>;
  Offsets by_key(tmp_dir);
  Offsets::Batch batch;
  int64_t lead_of_numbers = 0;
  std::string name;
  for (Index::Cursor line(index); !line.done(); line.next()) {
    const auto& [offset, key] = line.entry();
    const std::optional<int64_t> number = parse_number<int64_t>(key);
    lead_of_numbers += number ? 1 : -1;
    if (!number) name = key;
    batch.add(number ? std::to_string(*number) : std::string(key), offset);
    by_key.add_if_full(batch);
  }
  if (lead_of_numbers > 0 && !name.empty()) return {Reason::kOddIndexKey, name};
  by_key.add(std::move(batch));
  std::optional<std::pair<std::string, uint64_t>> last;
  for (Offsets::Cursor line(by_key); !line.done(); line.next()) {
    const auto& [key, offset] = line.entry();
    if (last && last->first == key && last->second != offset) return {Reason::kRepeatedIndexKey, last->first};
    last.emplace(key, offset);
  }
  return {};
}

}  // namespace

std::unique_ptr<io::Source> open_index_of(const io::Source& records) {
  std::filesystem::path path = records.name();
  if (path.extension() != ".rec") return nullptr;
  return records.open_sibling(path.replace_extension(".idx"));
}

Remark read_index(const io::Source& file, Index& index) {
  std::optional<uint64_t> first_bad;
  Index::Batch batch;
  uint64_t lines_before = 0;
  for (uint64_t at = 0; at < file.size();) {
    const io::Chunk chunk = file.read(at, kMiB);
    Bytes text = chunk.bytes();
    if (const size_t last = text.rfind('\n'); last != Bytes::npos && chunk.end() < file.size())
      text = text.substr(0, last + 1);
    for (const Line& line : lines_of(text)) {
      if (const std::optional<IndexLine> parsed = IndexLine::parse(line.text)) {
        batch.add(parsed->offset, parsed->key);
      } else if (!first_bad) {
        first_bad = lines_before + line.number;
      }
    }
    index.add(std::exchange(batch, {}));
    lines_before += static_cast<uint64_t>(std::count(text.begin(), text.end(), '\n'));
    at += text.size();
  }
  if (first_bad) return {Reason::kBadIndexLine, std::to_string(*first_bad)};
  return fault_in_keys(index, file.context().tmp_dir);
}

std::optional<uint64_t> last_offset_in(const io::Source& file) {
  const io::Chunk tail = file.read(file.size() - std::min(file.size(), 4 * kKiB), 4 * kKiB);
  std::optional<uint64_t> highest;
  for (const Line& line : lines_of(tail.bytes())) {
    if (const std::optional<IndexLine> parsed = IndexLine::parse(line.text))
      highest = std::max(highest.value_or(0), parsed->offset);
  }
  return highest;
}

}  // namespace dsverify::recordio
