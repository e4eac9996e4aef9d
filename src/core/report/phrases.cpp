#include "core/report/phrases.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <array>
#include <cmath>

#include "dsverify/render.hpp"

namespace dsverify {
namespace {

// Controls move the cursor, and format characters can reverse or hide the text around them.
bool shows_as_itself(utf8proc_int32_t character) {
  const utf8proc_category_t category = utf8proc_category(character);
  return category != UTF8PROC_CATEGORY_CC && category != UTF8PROC_CATEGORY_CF &&
         category != UTF8PROC_CATEGORY_ZL && category != UTF8PROC_CATEGORY_ZP;
}

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string out;
  for (const char& c : text) out += c == from ? to : std::string_view(&c, 1);
  return out;
}

}  // namespace

std::string printable(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data()),
                                                     static_cast<utf8proc_ssize_t>(bytes.size()), &character);
    const bool shown = length > 0 && shows_as_itself(character);
    const std::string_view taken = bytes.substr(0, shown ? static_cast<size_t>(length) : 1);
    if (!shown) {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(taken[0]));
    } else {
      text += character == '\\' ? "\\\\" : taken;
    }
    bytes.remove_prefix(taken.size());
  }
  return text;
}

namespace report {

std::string number(uint64_t value) {
  std::string digits = std::to_string(value);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string counted(uint64_t value, std::string_view noun) {
  return fmt::format("{} {}{}", number(value), noun, value == 1 ? "" : "s");
}

std::string size(uint64_t bytes) {
  if (bytes < 1000) return counted(bytes, "byte");
  constexpr std::array kUnits = {"kB", "MB", "GB", "TB", "PB", "EB"};
  double value = static_cast<double>(bytes) / 1000;
  size_t unit = 0;
  for (; value >= 999.95; ++unit) value /= 1000;
  return fmt::format("{:.1f} {}", value, kUnits.at(unit));
}

std::string duration(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.0f} ms", std::max(1.0, seconds * 1000));
  if (seconds < 59.95) return fmt::format("{:.1f} s", seconds);
  const long whole = std::lround(seconds);
  return whole < 3600 ? fmt::format("{} min {} s", whole / 60, whole % 60)
                      : fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

std::string_view or_empty_quotes(std::string_view name) { return name.empty() ? R"("")" : name; }

std::string shell_word(std::string_view path) {
  std::string word = (path.starts_with('-') ? "./" : "") + std::string(path);
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@,";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string::npos) return word;
  const std::string escaped = printable(word);
  if (escaped == word) return "'" + replaced(word, '\'', "'\\''") + "'";
  return "$'" + replaced(escaped, '\'', "\\'") + "'";
}

std::string_view name_of(Severity severity) {
  constexpr std::array kNames = {"error", "unverified", "warning", "note"};
  return kNames.at(static_cast<size_t>(severity));
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames = {"ok", "damaged", "unverified"};
  return kNames.at(static_cast<size_t>(verdict));
}

}  // namespace report
}  // namespace dsverify
