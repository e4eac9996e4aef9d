#include "meaning/conventions/lines.hpp"

#include "core/base/text.hpp"
#include "formats/media/sample/impostor.hpp"

namespace dsverify::conventions {

using namespace model;

uint64_t end_of_line(Bytes text, uint64_t offset) {
  const size_t end = text.find_first_of("\r\n", offset);
  if (end == Bytes::npos) return text.size();
  return end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
}

Splices lines_without(Bytes text, const Rows& rows) {
  Splices splices;
  uint32_t row = 0;
  for_each_line(text, [&](const Line& line) {
    const auto begin = static_cast<uint64_t>(line.text.data() - text.data());
    if (rows.contains(row++)) splices.push_back({begin, end_of_line(text, begin)});
  });
  return splices;
}

void correct_count(Bytes text, const Rows& rows, Splices& splices) {
  const std::vector<Line> lines = lines_of(text);
  const Bytes first = lines.empty() || rows.contains(0) ? Bytes() : trimmed(lines[0].text);
  const uint64_t count = parse_number<uint64_t>(first).value_or(0);
  if (count < rows.size() || (count + 1 != lines.size() && count + 2 != lines.size())) return;
  const auto begin = static_cast<uint64_t>(first.data() - text.data());
  splices.insert(splices.begin(), {begin, begin + first.size(), std::to_string(count - rows.size())});
}

Splices file_without_lines(const io::Source& file, const Rows& rows) {
  return lines_without(file.read(0, file.size()).bytes(), rows);
}

bool is_image_name(Bytes text) {
  return sample::has_image_extension(text) && text.find("://") == Bytes::npos;
}

}  // namespace dsverify::conventions
