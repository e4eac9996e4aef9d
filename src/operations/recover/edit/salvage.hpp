// Writes a new database of the records that a damaged one still has.
#pragma once

#include "dsverify/dsverify.hpp"
#include "integrity/dataset/run.hpp"
#include "integrity/verify/covered.hpp"

namespace dsverify::recover {

// Fills in its own part of the report, and throws UsageError.
verify::Covered salvage(Run& run, const SalvageOptions& options, Report& report);

}  // namespace dsverify::recover
