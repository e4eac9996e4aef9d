// Joins what shards have found into what one check would have.
#pragma once

#include <span>

#include "core/findings/findings.hpp"
#include "core/findings/shard_details.hpp"

namespace dsverify::jobs {

// Each report is of another shard of one check, and has its details. Adds their findings to `findings`, and
// sets the counts and states of `coverage`. What concerns the whole is judged only if they are `all` there.
void join_shards(std::span<const Report> shards, bool all, Findings& findings, Coverage& coverage);

}  // namespace dsverify::jobs
