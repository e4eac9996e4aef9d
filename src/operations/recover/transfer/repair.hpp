// Mends a dataset from other copies.
#pragma once

#include "dsverify/dsverify.hpp"
#include "integrity/dataset/run.hpp"
#include "integrity/verify/covered.hpp"

namespace dsverify::recover {

// A dataset that is absent takes the form of its first copy.
Dataset locate_destination(const std::string& path, const RepairOptions& options, io::Context& context);

// Fills in its own part of the report, and throws UsageError.
verify::Covered repair(Run& run, const RepairOptions& options, Report& report);

}  // namespace dsverify::recover
