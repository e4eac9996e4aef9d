// Puts back what the latest command kept.
#pragma once

#include "dsverify/dsverify.hpp"
#include "integrity/dataset/run.hpp"

namespace dsverify::recover {

// Throws io::Error.
void undo(Run& run, const UndoOptions& options, UndoSummary& summary);

}  // namespace dsverify::recover
