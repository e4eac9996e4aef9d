#pragma once

#include "core/report/wording.hpp"
#include "dsverify/gpu.hpp"

namespace dsverify::report {

// Rows of the table that profile_table() starts.
std::string memory_table(const MemoryPlan& plan);
std::string gpu_table(const GpuSummary& summary);

std::string_view name_of(Dtype dtype);

}  // namespace dsverify::report
