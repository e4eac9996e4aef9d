// Takes over a sync that release 0.2 left unfinished. That release put the new manifests in place first, and
// kept copies of the old ones, which its journal names.
#pragma once

#include "integrity/dataset/dataset.hpp"

namespace dsverify::recover {

// Puts the old manifests back, which leaves the dataset as an abandoned journal does. It does nothing to any
// other dataset. Throws io::Error.
void migrate_released_sync(const Dataset& dataset);

// Whether it names such a copy, or a file that the release had put aside.
bool is_left_by_released_sync(Bytes name);

}  // namespace dsverify::recover
