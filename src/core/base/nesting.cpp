#include "core/base/nesting.hpp"

namespace dsverify {

bool json_nests_too_deeply(Bytes text) {
  size_t depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size() && depth <= kMaxNesting; ++at) {
    const char c = text[at];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++at;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if ((c == ']' || c == '}') && depth != 0) {
      --depth;
    }
  }
  return depth > kMaxNesting;
}

}  // namespace dsverify
