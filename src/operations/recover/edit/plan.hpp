// Decides which files clean takes out, and which it rewrites.
#pragma once

#include "meaning/content/contents.hpp"
#include "operations/recover/edit/changes.hpp"

namespace dsverify::recover {

// Once a whole dataset has been decoded with no manifest, and `contents` has concluded. The run's options
// have to ask for bad items. It reports what cannot be cleaned, and writes nothing. Steps are to be staged in
// order.
std::vector<PlannedStep> plan_clean(Run& run, content::Contents& contents, const verify::Covered& covered,
                                    const Quarantine& quarantine);

}  // namespace dsverify::recover
