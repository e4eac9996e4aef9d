// Finds the exact and the near copies among the samples that were loaded.
#pragma once

#include "meaning/content/reporter.hpp"

namespace dsverify::content {

// The samples of the training split of which another split has a copy, unless that error is ignored.
struct LeakedFromTraining {
  std::vector<Location> samples;
  // Lists put these into another split too, so only their rows in the training split may go.
  std::vector<Location> listed_twice;
};

// Reports the leaks under --no-leaks, and gives a profiler its duplicates. Returns the first few leaks.
std::vector<Leak> check_copies(Run& run, const Checking& checking, LeakedFromTraining& leaked);

}  // namespace dsverify::content
