// Through a mapping, only the first write to a clean page moves a file's times.
#pragma once

#include "integrity/dataset/dataset.hpp"

namespace dsverify::jobs {

// Writes out the pages that a mapping may have left dirty, so that the next write to them shows.
void make_mapped_writes_show(const Dataset& dataset);

}  // namespace dsverify::jobs
