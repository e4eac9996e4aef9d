// The limit on how deeply the values in a dataset may be nested.
#pragma once

#include "core/base/bytes.hpp"

namespace dsverify {

// Containers within containers, and codecs within codecs.
constexpr size_t kMaxNesting = 200;

// Ask this before building a tree from JSON. Copying or writing a tree takes stack for each of its levels.
// The text need not be valid.
bool json_nests_too_deeply(Bytes text);

}  // namespace dsverify
