// The steps that take records out of databases.
#pragma once

#include "recover/clean/journal.hpp"
#include "recover/reindexing.hpp"
#include "verify/covered.hpp"

namespace dsverify::recover {

// The steps for one container and the files beside it, or why there can be none.
struct ContainerPlan {
  Reason objection = Reason::kNone;
  std::vector<PlannedStep> steps{};
  bool leaves_gaps = false;  // among keys that look numbered
};

// The keys that are to go, by the name of their tree.
using DroppedKeys = std::map<std::string, KeySet>;

ContainerPlan plan_database(Run& run, const std::string& path, const DroppedKeys& dropped,
                            Reindexing::Keys keys);

// The other databases that a loader reads in step with this one, as with images and their labels: those of
// the same split, beside it, that have the very same keys.
std::vector<std::string> twins_of(Run& run, const std::string& path,
                                  const std::vector<DatabaseSummary>& databases);

}  // namespace dsverify::recover
