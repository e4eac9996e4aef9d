#include "core/io/sorter.hpp"

namespace dsverify::io {
namespace {

constexpr Bytes kEndOfText("\0\0", 2);
constexpr Bytes kEscapedNul("\0\1", 2);

}  // namespace

std::string SortField<std::string>::write(Bytes value) {
  std::string written;
  for (size_t nul = value.find('\0'); nul != Bytes::npos; nul = value.find('\0')) {
    written.append(value.substr(0, nul)).append(kEscapedNul);
    value.remove_prefix(nul + 1);
  }
  return written.append(value).append(kEndOfText);
}

std::string SortField<std::string>::read(Bytes& rest) {
  std::string value;
  for (;;) {
    const size_t nul = rest.find('\0');
    const bool ends = rest.substr(nul).starts_with(kEndOfText);
    value += rest.substr(0, ends ? nul : nul + 1);
    rest.remove_prefix(nul + kEndOfText.size());
    if (ends) return value;
  }
}

}  // namespace dsverify::io
