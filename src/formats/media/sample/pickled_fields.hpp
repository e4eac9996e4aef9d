// Reads a pickled dict of strings and lists of strings, and executes nothing.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"

namespace dsverify::sample {

// The strings under each key, however they are nested in lists, tuples and sets. Integers stand for their
// decimal form. If the pickle is no dict, they are all under the empty key.
using PickledFields = std::map<std::string, std::vector<std::string>, std::less<>>;

// Null if it is broken, or builds objects.
std::optional<PickledFields> read_pickled_fields(Bytes pickle);

}  // namespace dsverify::sample
