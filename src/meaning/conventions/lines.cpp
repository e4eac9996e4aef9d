#include "meaning/conventions/lines.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/text.hpp"
#include "formats/container/formats.hpp"

namespace dsverify::conventions {

using namespace model;

std::vector<double> finite_numbers_in(std::span<const Bytes> words) {
  std::vector<double> numbers;
  for (const Bytes word : words) {
    if (!std::isfinite(numbers.emplace_back(real_in(word)))) return {};
  }
  return numbers;
}

Labels labels_in_lines(Bytes text, const std::string& due,
                       bool (*add_line)(const std::vector<Bytes>& words, Labels& labels)) {
  if (const std::optional<Reason> why = why_unreadable(text))
    return why == Reason::kEmpty ? Labels{.fit = Labels::Fit::kBlank} : Labels::of_other_text(text, due);
  Labels labels;
  for_each_line(text, [&](const Line& line) {
    if (add_line(fields_of(line.text, " \t"), labels)) {
      labels.fit = Labels::Fit::kSound;
    } else {
      labels.flaws.add({Cause::kBadAnnotation, Remark::of(Reason::kNotOfFormat, {due}),
                        "line " + std::to_string(line.number)});
    }
  });
  return labels;
}

void for_each_line_of(const io::Source& file, const std::function<bool(Bytes, uint64_t)>& on_line) {
  constexpr uint64_t kLongestLine = 256 * kMiB;
  std::string begun;
  uint64_t number = 1;
  char previous_end = '\0';
  for (uint64_t offset = 0; offset < file.size() && begun.size() <= kLongestLine; offset += kPieceOfText) {
    const io::Chunk piece = file.read(offset, kPieceOfText);
    Bytes rest = offset == 0 ? without_byte_order_mark(piece.bytes()) : piece.bytes();
    const auto is_end = [](char c) { return c == '\n' || c == '\r'; };
    for (const char* end = nullptr; (end = std::ranges::find_if(rest, is_end)) != rest.end();
         rest = {end + 1, rest.end()}) {
      const Bytes line = trimmed(begun.append(rest.begin(), end));
      if (!line.empty() && !on_line(line, number)) return;
      const bool ends_a_pair = std::exchange(previous_end, *end) == '\r' && *end == '\n' && begun.empty();
      number += ends_a_pair ? 0 : 1;
      begun.clear();
    }
    begun += rest;
  }
  if (!trimmed(begun).empty()) on_line(trimmed(begun), number);
}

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
  return container::is_named_as_sample(text) && text.find("://") == Bytes::npos;
}

}  // namespace dsverify::conventions
