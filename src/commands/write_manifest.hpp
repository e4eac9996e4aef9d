#pragma once

#include <set>

#include "dsverify/dsverify.hpp"
#include "integrity/dataset/manifest.hpp"

namespace dsverify::commands {

// An update that takes only these paths for changed. Every other file keeps its entry, or its lack of one.
Report renew_manifest(const std::string& dataset, ManifestOptions options,
                      const std::set<std::string>& changed);

// Writes what `manifest` would, for files that have been found to match these hashes. Of the codes to
// `ignore`, it records those that it meets. Says whether the files have passed.
bool write_manifest_held_to(Run& run, const Manifest& hashes, const std::vector<std::string>& ignore);

}  // namespace dsverify::commands
