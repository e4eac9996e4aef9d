#include "core/base/bytes.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <charconv>

namespace dsverify {

std::string to_hex(Bytes bytes) {
  const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
  return fmt::format("{:02x}", fmt::join(first, first + bytes.size(), ""));
}

std::optional<std::string> from_hex(Bytes text) {
  if (text.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (size_t at = 0; at < text.size(); at += 2) {
    uint8_t byte = 0;
    const char* end = text.data() + at + 2;
    if (std::from_chars(end - 2, end, byte, 16).ptr != end) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string ascii_lower(Bytes text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

bool is_utf8(Bytes bytes) {
  return bytes.empty() || utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data()),
                                             static_cast<utf8proc_ssize_t>(bytes.size()), nullptr, 0,
                                             utf8proc_option_t{}) >= 0;
}

}  // namespace dsverify
