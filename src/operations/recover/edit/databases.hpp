// The steps that take records out of databases.
#pragma once

#include "integrity/verify/covered.hpp"
#include "operations/recover/edit/changes.hpp"
#include "operations/recover/edit/reindexing.hpp"

namespace dsverify::recover {

// The steps for one container and the files beside it, or why there can be none.
struct ContainerPlan {
  Reason objection = Reason::kNone;
  std::vector<PlannedStep> steps{};
  std::optional<Finding> doubt{};  // why they may not be safe
};

// The keys that are to go, by the name of their tree.
using DroppedKeys = std::map<std::string, KeySet>;

ContainerPlan plan_database(Run& run, const Account& account, const DroppedKeys& dropped,
                            Reindexing::Keys keys);

// In groups. Only the sizes of the `wanted` ones are looked into.
std::vector<std::vector<std::string>> databases_with_same_keys(Run& run,
                                                               const std::vector<DatabaseSummary>& databases,
                                                               const std::set<std::string>& wanted);

}  // namespace dsverify::recover
