// The steps that keep the indexes of shards true once those have lost samples.
#pragma once

#include "operations/recover/edit/changes.hpp"

namespace dsverify::recover {

// By the path of each shard.
using SamplesLost = std::map<std::string, uint64_t>;

// They are to be staged after the shards. The check has marked the indexes that it could read.
std::vector<PlannedStep> plan_shard_indexes(const Run& run, const SamplesLost& lost);

// DALI's index has the offsets of a shard, and would lead to the wrong bytes in a new one.
std::vector<std::string> indexes_of_offsets(const Dataset& dataset, const std::string& shard);

}  // namespace dsverify::recover
