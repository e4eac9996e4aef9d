// The splits that the front matter of a Hugging Face dataset's README.md declares.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"

namespace dsverify::manifest {

// Those of which no file is among the `paths`, each with its first pattern: "test (data/test-*)".
std::vector<std::string> splits_without_files(Bytes card, const std::set<std::string>& paths);

}  // namespace dsverify::manifest
