#include "cli/quantities.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/text.hpp"
#include "core/report/gpu_text.hpp"

namespace dsverify::cli {
namespace {

using Units = std::map<std::string, double>;

std::optional<double> parse_with_unit(Bytes text, const Units& units) {
  const Bytes digits = text.substr(0, text.find_first_not_of("0123456789."));
  const std::optional<double> number = parse_number<double>(digits);
  const auto unit = units.find(ascii_lower(trimmed(text.substr(digits.size()))));
  if (!number || unit == units.end() || *number * unit->second > 1e18) return std::nullopt;
  return *number * unit->second;
}

}  // namespace

std::optional<uint64_t> parse_size(Bytes text) {
  Units units{{"", 1}, {"b", 1}};
  double binary = 1;
  double decimal = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    units[prefix] = units[prefix + "ib"] = binary *= 1024;
    units[prefix + "b"] = decimal *= 1000;
  }
  const std::optional<double> size = parse_with_unit(text, units);
  return size ? std::optional(static_cast<uint64_t>(std::llround(*size))) : std::nullopt;
}

std::optional<std::chrono::duration<double>> parse_duration(Bytes text) {
  const std::optional<double> seconds = parse_with_unit(
      text,
      {{"", 1}, {"ms", 0.001}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}, {"w", 604800}});
  return seconds ? std::optional(std::chrono::duration<double>(*seconds)) : std::nullopt;
}

std::optional<double> parse_percent(Bytes text) { return parse_with_unit(text, {{"%", 1}}); }

std::optional<Resolution> parse_resolution(Bytes text) {
  const size_t cross = text.find_first_of("xX");
  if (cross == Bytes::npos) return std::nullopt;
  const auto width = parse_number<uint64_t>(text.substr(0, cross));
  const auto height = parse_number<uint64_t>(text.substr(cross + 1));
  return width && height ? std::optional(Resolution{*width, *height}) : std::nullopt;
}

std::optional<Dtype> parse_dtype(Bytes text) {
  for (const Dtype dtype : {Dtype::kUint8, Dtype::kFloat16, Dtype::kFloat32}) {
    if (text == report::name_of(dtype)) return dtype;
  }
  return std::nullopt;
}

}  // namespace dsverify::cli
