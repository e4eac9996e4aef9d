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
  // What is excluded is on disk all the same.
  bool has(const std::string& path) const {
    return run.dataset.listing.find(path) != nullptr || run.dataset.has(path);
  }
  // Whether it is a fault that a file is absent, and one that has not been reported yet.
  bool is_due(const std::string& path) const {
    return !may_lack(path) && scope.selects(path) && !inventory.missing.contains(path) &&
           !io::matches_any(run.dataset.excludes, path);
  }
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

// Reports an index that is absent from a folder of shards, whose loader cannot do without it.
void check_shard_companions(const Shards& shards, const PathSet& spoken_for);

// Reports gaps among the shards that no index has spoken for. A gap is an error if their names give a count.
void check_shard_families(const Shards& shards, const PathSet& spoken_for);

}  // namespace dsverify::content
