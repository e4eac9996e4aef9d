// How much GPU memory a dataset and its batches take. Needs no GPU.
#pragma once

#include "dsverify/gpu.hpp"
#include "dsverify/profile.hpp"

namespace dsverify::gpu {

// Null if nothing loaded. Sizes past 2^63 are given as that.
std::optional<MemoryPlan> plan_memory(const Profile& profile, const MemoryOptions& options);

}  // namespace dsverify::gpu
