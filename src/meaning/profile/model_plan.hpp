// Whether one step of training a Darknet model fits the GPU, and what would.
#pragma once

#include "dsverify/gpu.hpp"

namespace dsverify::profile {

// All of a plan but the dataset's size. Throws UsageError for a model that cannot be read.
MemoryPlan plan_training(const MemoryOptions& options);

// The fewest equal parts of a batch that have at most so many samples each. Null if that is none.
std::optional<uint64_t> subdivisions_for(uint64_t batch, uint64_t most_in_part);

// Rounds up, and gives a size past 2^63 as that.
uint64_t whole_bytes(long double size);

}  // namespace dsverify::profile
