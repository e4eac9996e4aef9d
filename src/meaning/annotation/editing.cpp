#include "meaning/annotation/editing.hpp"

#include "core/base/text.hpp"

namespace dsverify::annotation {

uint64_t end_of_line(Bytes text, uint64_t offset) {
  const size_t end = text.find_first_of("\r\n", offset);
  if (end == Bytes::npos) return text.size();
  return end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
}

Splices lines_without(Bytes text, const Rows& rows) {
  const std::vector<Line> lines = lines_of(text);
  Splices splices;
  for (const uint32_t row : rows) {
    if (row >= lines.size()) break;
    const auto begin = static_cast<uint64_t>(lines[row].text.data() - text.data());
    splices.push_back({begin, end_of_line(text, begin)});
  }
  return splices;
}

Splices splices_without(const io::Source& file, const Form& form, const Rows& rows) {
  if (form.kind == Form::Kind::kCoco) return coco_without(file, rows);
  const io::Chunk content = file.read(0, file.size());
  const Bytes text = content.bytes();
  Splices splices =
      form.kind == Form::Kind::kCsv ? csv_without(text, form.delimiter, rows) : lines_without(text, rows);

  // As CelebA and DeepFashion have, before a header.
  const std::vector<Line> lines = lines_of(text);
  const Bytes first = lines.empty() || rows.contains(0) ? Bytes() : trimmed(lines[0].text);
  const uint64_t count = parse_number<uint64_t>(first).value_or(0);
  if (form.has_title && count >= rows.size() && (count + 1 == lines.size() || count + 2 == lines.size())) {
    const auto begin = static_cast<uint64_t>(first.data() - text.data());
    splices.insert(splices.begin(), {begin, begin + first.size(), std::to_string(count - rows.size())});
  }
  return splices;
}

}  // namespace dsverify::annotation
