#include "meaning/conventions/darknet/sections.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/base/text.hpp"

namespace dsverify::conventions::darknet {
namespace {

template <class Number>
double number_at_start(Bytes text) {
  Number number = 0;
  std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), text.data() + text.size(), number);
  return std::isfinite(number) ? static_cast<double>(number) : 0;
}

}  // namespace

std::optional<Bytes> Section::text(Bytes key) const {
  const auto found = options.find(key);
  return found != options.end() ? std::optional<Bytes>(found->second) : std::nullopt;
}

double Section::real(Bytes key, double otherwise) const {
  const std::optional<Bytes> value = text(key);
  return value ? number_at_start<float>(*value) : otherwise;
}

double Section::whole(Bytes key, double otherwise) const {
  const std::optional<Bytes> value = text(key);
  return value ? number_at_start<int32_t>(*value) : otherwise;
}

std::vector<double> Section::wholes(Bytes key) const {
  const Bytes list = text(key).value_or("");
  std::vector<double> numbers;
  for (const Bytes each : fields_of(list.substr(0, list.find('#')), ","))
    numbers.push_back(number_at_start<int32_t>(each));
  return numbers;
}

std::string Section::place() const { return fmt::format("[{}] on line {}", name, line); }

std::vector<Section> sections_of(Bytes text) {
  std::vector<Section> sections(1);
  for_each_line(text, [&](const Line& line) {
    // Darknet drops every blank, even inside a path.
    std::string packed(line.text);
    std::erase_if(packed, [](char c) { return c == ' ' || c == '\t'; });
    const size_t equals = packed.find('=');
    if (packed.starts_with('[')) {
      sections.push_back({packed.substr(1, packed.find(']') - 1), line.number});
    } else if (equals != Bytes::npos && !packed.starts_with('#') && !packed.starts_with(';')) {
      // Of two values for one key, the first holds.
      sections.back().options.emplace(packed.substr(0, equals), packed.substr(equals + 1));
    }
  });
  return sections;
}

}  // namespace dsverify::conventions::darknet
