// How a failed check ends the cached passes of its dataset, of the folders around it and of the parts inside
// it, whatever their options. A pass holds only while some random tokens in the cache stay the same, and a
// failure deletes them. So it needs no room on the disk, and also ends a pass that is still being made.
#pragma once

#include "integrity/dataset/dataset.hpp"

namespace dsverify::jobs {

// The tokens that a pass of the dataset depends on, which are made if need be. Null if they cannot be.
std::optional<std::string> tokens_of(const Dataset& dataset);

void revoke_passes(const Dataset& dataset);

}  // namespace dsverify::jobs
