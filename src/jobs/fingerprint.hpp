// What makes two checks the same check: for the cache, and for merging shards. Each is a digest in hex.
#pragma once

#include "verify/describe.hpp"

namespace dsverify::verify {

// Our version, and the options that decide what is checked, other than the shard.
std::string fingerprint_options(const CheckOptions& options);
std::string fingerprint_manifests(const Manifests& manifests);
// Each file's inode, size and times, and each database's metas. A device's number holds on one host only.
std::string fingerprint_copy(const Dataset& dataset, const Databases& databases, bool with_devices);

}  // namespace dsverify::verify
