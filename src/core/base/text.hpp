// Text files as people save them.
#pragma once

#include <charconv>
#include <functional>
#include <optional>
#include <vector>

#include "core/base/bytes.hpp"

namespace dsverify {

struct Line {
  size_t number = 0;  // from 1
  Bytes text;
};

// The lines that are not blank, without a byte order mark and without their LF, CRLF or CR.
std::vector<Line> lines_of(Bytes text);
void for_each_line(Bytes text, const std::function<void(const Line&)>& visit);

Bytes trimmed(Bytes text);
// What lies between runs of these characters. None is empty.
std::vector<Bytes> fields_of(Bytes text, Bytes separators);
// A path that may have been written on Windows.
std::string with_forward_slashes(Bytes path);

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Null unless the number is all of `text`.
template <class T>
std::optional<T> parse_number(Bytes text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

// As Python's float() reads it, which allows space around it and a plus sign. NaN if it is no number.
double real_in(Bytes text);

}  // namespace dsverify
