// What makes two checks the same check: for the cache, and for merging shards. Each is a digest in hex.
#pragma once

#include "integrity/verify/subject.hpp"

namespace dsverify::jobs {

// Our version, and the options that decide what is checked, other than the shard.
std::string fingerprint_options(const CheckOptions& options);
std::string fingerprint_manifests(const Manifests& manifests);

std::string fingerprint_findings(const std::vector<Finding>& findings);

// A device's number holds on one host only.
enum class Across { kRuns, kHosts };
// Each file's inode, size and times, and each database's version.
std::string fingerprint_copy(const Dataset& dataset, std::span<const verify::Subject> databases,
                             Across across);

}  // namespace dsverify::jobs
