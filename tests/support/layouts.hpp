// A healthy dataset in each convention, for the properties that all of them must have.
#pragma once

#include "support/samples.hpp"

namespace dsverify::test {

struct LaidOut {
  std::string name;
  Records files;
  // For each sample of its training split, the files that a loader needs: its image, and then its partners.
  std::vector<std::vector<std::string>> samples;
};

// Each has twenty samples for training.
const std::vector<LaidOut>& layouts();

}  // namespace dsverify::test
