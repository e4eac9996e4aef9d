// Replaces a dataset's damaged manifests with the whole ones that its copies have.
#pragma once

#include "dsverify/options.hpp"
#include "operations/recover/transfer/installed.hpp"

namespace dsverify::recover {

// One that no copy has is left as it is, for whoever opens it next to report. Throws io::Error.
void mend_manifests(Run& run, const std::vector<Dataset>& copies, const RepairOptions& options);

}  // namespace dsverify::recover
