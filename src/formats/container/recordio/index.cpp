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

}  // namespace

std::unique_ptr<io::Source> open_index_of(const io::Source& records) {
  std::filesystem::path path = records.name();
  if (path.extension() != ".rec") return nullptr;
  return records.open_sibling(path.replace_extension(".idx"));
}

std::optional<uint64_t> read_index(const io::Source& file, Index& index) {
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
  return first_bad;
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
