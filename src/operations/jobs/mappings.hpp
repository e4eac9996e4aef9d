// Through a mapping, only the first write to a clean page moves a file's times.
#pragma once

#include "core/io/source.hpp"

namespace dsverify::jobs {

// From now on, opening a file writes out the pages that a mapping may have left dirty, so that the next write
// to them shows.
void make_mapped_writes_show(io::Context& context);

}  // namespace dsverify::jobs
