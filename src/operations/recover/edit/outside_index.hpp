// Finds an index of shards that clean cannot correct, because it is no part of the dataset.
#pragma once

#include "operations/recover/edit/changes.hpp"

namespace dsverify::recover {

struct OutsideIndex {
  std::string index;  // on disk
  std::string shard;  // in the dataset: one that the index counts, and the plan changes
};

// It looks in the folder that holds the dataset, and in the two above that.
std::optional<OutsideIndex> find_outside_index(const Dataset& dataset, const std::vector<PlannedStep>& plan);

bool is_index_of_shards(const std::string& path_on_disk);

}  // namespace dsverify::recover
