// Holds a dataset's shards to what its indexes, and the numbers in their names, promise.
#pragma once

#include "content/scope.hpp"

namespace dsverify::content {

// A copy that matches its manifest passes as it is, so what a manifest lists counts only under --decode.
struct Shards {
  Run& run;
  const verify::Inventory& inventory;
  const Scope& scope;
  bool listed_too = false;

  bool counts(const verify::Item& item) const { return listed_too || item.expected == nullptr; }
};

using PathSet = std::set<std::string, std::less<>>;

// Returns the paths, present or not, that the indexes have spoken for.
PathSet check_shard_indexes(const Shards& shards, const verify::Covered& covered);

// Warns of gaps among the others.
void check_shard_families(const Shards& shards, const PathSet& spoken_for);

}  // namespace dsverify::content
