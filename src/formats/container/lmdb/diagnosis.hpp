// From the rules that a walk saw broken to the causes behind them.
#pragma once

#include "formats/container/lmdb/walk.hpp"

namespace dsverify::lmdb {

Finding finding_of(Cause cause, const Faults& faults);
// Does nothing if there are none.
void note_faults(Notes& notes, Cause cause, const Faults& faults);

// Fills in the walk's notes and damage. Broken rules are a zeroed tail if that explains them all.
void diagnose(const io::Source& file, const Head& head, Walk& walk);

}  // namespace dsverify::lmdb
