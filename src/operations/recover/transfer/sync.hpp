// Moves a dataset to its source's version.
#pragma once

#include "dsverify/dsverify.hpp"
#include "integrity/dataset/manifests.hpp"
#include "integrity/verify/covered.hpp"
#include "operations/jobs/dataset_lock.hpp"
#include "operations/recover/transfer/need.hpp"

namespace dsverify::recover {

// A file goes into a folder that is there, under its own name. Throws UsageError.
Dataset destination_for(const Dataset& source, const std::string& path);

// The manifests of the version that is to be fetched. Empty if there is none to go by, which is reported.
Manifests find_version(Run& run, const Dataset& source, const std::string& chosen, const Opening& opening);

// With kIfAnother, a dataset that has the version's manifests already is left unread.
enum class When { kAlways, kIfAnother };

struct SyncOrder {
  const std::vector<Dataset>& sources;  // the one source
  const Manifests& version;
  When when = When::kAlways;
  bool discards = false;
  // The side files into which the caller has fetched all that is new. It has found the other files
  // to be right, and holds the lock as a writer. In a dry run it has only looked.
  const Moves* fetched = nullptr;
};

// It fills in the report's coverage and summary. Null if the dataset was left unread. It takes `lock`, and
// leaves it for the caller to let go of.
std::optional<verify::Covered> sync(Run& run, const SyncOrder& order, jobs::DatasetLock& lock,
                                    Report& report);

}  // namespace dsverify::recover
