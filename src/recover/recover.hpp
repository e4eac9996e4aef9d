// repair and salvage. Each fills in its own part of the report, and throws UsageError.
#pragma once

#include "dataset/run.hpp"
#include "dsverify/dsverify.hpp"
#include "verify/covered.hpp"

namespace dsverify::recover {

// A dataset that is absent takes the form of its first copy.
Dataset locate_destination(const std::string& path, const RepairOptions& options, io::Context& context);

verify::Covered repair(Run& run, const RepairOptions& options, Report& report);

verify::Covered salvage(Run& run, const SalvageOptions& options, Report& report);

}  // namespace dsverify::recover
