#pragma once

#include "operations/recover/edit/changes.hpp"

namespace dsverify::recover {

// A validation set may be made of links to training files, and has to stay as it is. Says whether any file
// that the plan leaves alone is reached through one that it changes.
bool report_links_to_changed_files(Run& run, const std::vector<PlannedStep>& plan);

}  // namespace dsverify::recover
