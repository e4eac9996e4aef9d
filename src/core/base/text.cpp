#include "core/base/text.hpp"

#include <algorithm>
#include <cmath>

namespace dsverify {

void for_each_line(Bytes text, const std::function<void(const Line&)>& visit) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (size_t number = 1; !text.empty(); ++number) {
    const Bytes line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(std::min<size_t>(text.size(), text.starts_with("\r\n") ? 2 : 1));
    if (!trimmed(line).empty()) visit({number, line});
  }
}

std::vector<Line> lines_of(Bytes text) {
  std::vector<Line> lines;
  for_each_line(text, [&](const Line& line) { lines.push_back(line); });
  return lines;
}

Bytes trimmed(Bytes text) {
  constexpr Bytes kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpace)));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::vector<Bytes> fields_of(Bytes text, Bytes separators) {
  std::vector<Bytes> fields;
  for (size_t begin = 0; (begin = text.find_first_not_of(separators, begin)) != Bytes::npos;
       begin += fields.back().size())
    fields.push_back(text.substr(begin, text.find_first_of(separators, begin) - begin));
  return fields;
}

double real_in(Bytes text) {
  text = trimmed(text);
  return parse_number<double>(text.substr(text.starts_with('+') ? 1 : 0)).value_or(std::nan(""));
}

std::string with_forward_slashes(Bytes path) {
  std::string text(path);
  std::replace(text.begin(), text.end(), '\\', '/');
  return text;
}

}  // namespace dsverify
