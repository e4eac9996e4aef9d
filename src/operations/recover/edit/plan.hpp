// Decides which files clean takes out, and which it rewrites.
#pragma once

#include "integrity/verify/covered.hpp"
#include "meaning/content/copy_checks.hpp"
#include "operations/recover/edit/changes.hpp"

namespace dsverify::recover {

// Once a whole dataset has been decoded with no manifest, and held to its description. The run's options
// have to ask for bad items. It reports what cannot be cleaned, and writes nothing. Steps are to be staged in
// order.
std::vector<PlannedStep> plan_clean(Run& run, content::Structure& structure,
                                    const content::LeakedFromTraining& leaked, const verify::Covered& covered,
                                    const Quarantine& quarantine, const std::string& description_file);

}  // namespace dsverify::recover
