// The steps that take records out of databases.
#pragma once

#include "recover/clean/changes.hpp"
#include "recover/reindexing.hpp"
#include "verify/covered.hpp"

namespace dsverify::recover {

// The steps for one container and the files beside it, or why there can be none.
struct ContainerPlan {
  Reason objection = Reason::kNone;
  std::vector<PlannedStep> steps{};
  bool leaves_gaps = false;                  // among keys that look numbered
  uint64_t samples_renumbered = 0;           // how many there were, if keys get other numbers
  std::optional<std::string> left_behind{};  // a key or a tree that may have to follow them, and does not
};

// The keys that are to go, by the name of their tree.
using DroppedKeys = std::map<std::string, KeySet>;

ContainerPlan plan_database(Run& run, const std::string& path, const DroppedKeys& dropped,
                            Reindexing::Keys keys);

// The other databases that a loader reads in step with this one, as with images and their labels: those that
// have the very same keys, are not of another split, and are named as the other side.
std::vector<std::string> twins_of(Run& run, const std::string& path,
                                  const std::vector<DatabaseSummary>& databases);

// Whether the other could be read in step with a database of so many samples, by its size and its name.
bool may_be_in_step(const std::string& path, uint64_t samples, const DatabaseSummary& other);

}  // namespace dsverify::recover
