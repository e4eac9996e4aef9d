// How much GPU memory a dataset, its batches and a model take. Needs no GPU.
#pragma once

#include "dsverify/gpu.hpp"
#include "dsverify/profile.hpp"

namespace dsverify::profile {

// Null if nothing loaded and there is no model. Sizes past 2^63 are given as that. Throws UsageError for a
// model that cannot be read.
std::optional<MemoryPlan> plan_memory(const Profile& profile, const MemoryOptions& options);

}  // namespace dsverify::profile
