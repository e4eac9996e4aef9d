// What would stop a sync halfway, and can be seen before it starts. Each function reports what it finds.
#pragma once

#include "recover/sync/rearrangement.hpp"

namespace dsverify::recover {

// The dataset need not exist yet.
void require_room(Run& run, const std::vector<Target>& targets, const Rearrangement& rearrangement,
                  uint64_t bytes_of_manifests);

// Of the large files that the new version changes or drops. None may be an open database, have commits that
// were made here, or have to be patched though it has other hard links.
void require_replaceable_files(Run& run, const History& history, const std::vector<Target>& targets,
                               const Rearrangement& rearrangement);

}  // namespace dsverify::recover
