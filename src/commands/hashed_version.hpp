// A sync goes by a manifest. For a source that has only a hash of each file, as the Hugging Face Hub does,
// that manifest is made here.
#pragma once

#include "operations/recover/transfer/sync.hpp"

namespace dsverify::commands {

struct Version {
  Manifests manifests;  // empty if the sync cannot go on, which has been reported
  // Set if the dataset has just been held to the hashes, and lacks only these files. Unless it is a dry run,
  // they have been fetched, and the lock is a writer's.
  std::optional<recover::Moves> fetched{};
};

// If the dataset has been synced to this very commit, that is its own manifest. Throws io::Error.
Version version_by_hashes(Run& run, const Dataset& source, const SyncOptions& options,
                          jobs::DatasetLock& lock, SyncSummary& summary);

}  // namespace dsverify::commands
