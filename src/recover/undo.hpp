// Puts back what the latest command kept.
#pragma once

#include "dataset/run.hpp"
#include "dsverify/dsverify.hpp"

namespace dsverify::recover {

// Throws io::Error.
void undo(Run& run, const UndoOptions& options, UndoSummary& summary);

}  // namespace dsverify::recover
