// What would stop a sync halfway, and can be seen before it starts. Each function reports what it finds.
#pragma once

#include "recover/sync/rearrangement.hpp"

namespace dsverify::recover {

// The dataset need not exist yet.
void require_room(Run& run, const std::vector<Target>& targets, const Rearrangement& rearrangement,
                  uint64_t bytes_of_manifests);

// Of the databases that the new version changes or drops: none may be open, or have commits that were made
// here.
void require_idle_databases(Run& run, const History& history, const Manifests& version,
                            const std::vector<Target>& targets);

}  // namespace dsverify::recover
