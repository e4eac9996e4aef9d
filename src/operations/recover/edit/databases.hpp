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
  KeySet keys_cut{};               // with those that go along
};

// The keys that are to go, by the name of their tree.
using DroppedKeys = std::map<std::string, KeySet>;

// What a description says of a database's keys.
struct DescribedKeys {
  Reindexing::Keys naming;
  bool is_guessed;
  // Whether the key is a part that goes with its sample, or is no part of any.
  std::function<bool(Bytes key)> is_explained;
};

ContainerPlan plan_database(Run& run, const Account& account, const DroppedKeys& dropped,
                            const DescribedKeys& described);

// In groups. Only the sizes of the `wanted` ones are looked into.
std::vector<std::vector<std::string>> databases_with_same_keys(Run& run,
                                                               const std::vector<DatabaseSummary>& databases,
                                                               const std::set<std::string>& wanted);

}  // namespace dsverify::recover
