// Holds a dataset's shards to what its indexes, and the numbers in their names, promise.
#pragma once

#include "core/findings/shard_details.hpp"
#include "meaning/content/scope.hpp"
#include "meaning/model/description.hpp"

namespace dsverify::content {

// A copy that matches its manifest passes as it is, so what a manifest lists counts only under --decode. A
// download may be a part of its repository.
struct Shards {
  Run& run;
  const verify::Inventory& inventory;
  const Scope& scope;
  bool listed_too = false;
  const model::Description* declared = nullptr;

  bool may_lack(Bytes path) const { return declared != nullptr && declared->may_lack(path); }
  bool counts(const verify::Item& item) const {
    return listed_too || item.expected == nullptr || item.manifest->list.from_hub;
  }
};

using PathSet = std::set<std::string, std::less<>>;

struct IndexOutcome {
  PathSet spoken_for;                          // present or not
  std::vector<PromisedTotal> untested_totals;  // some of whose containers were not counted
};

IndexOutcome check_shard_indexes(const Shards& shards, const verify::Covered& covered);

// Reports gaps among the shards that no index has spoken for. A gap is an error if their names give a count.
void check_shard_families(const Shards& shards, const PathSet& spoken_for);

}  // namespace dsverify::content
