#pragma once

#include <set>

#include "dsverify/dsverify.hpp"

namespace dsverify::commands {

// An update that takes only these paths for changed. Every other file keeps its entry, or its lack of one.
Report renew_manifest(const std::string& dataset, ManifestOptions options,
                      const std::set<std::string>& changed);

}  // namespace dsverify::commands
