// Copies what the steps of a journal are about to destroy. Each function throws io::Error.
#pragma once

#include "integrity/dataset/run.hpp"
#include "operations/recover/journal/journal.hpp"
#include "operations/recover/journal/kept.hpp"

namespace dsverify::recover {

// What a change keeps, apart from the files that its steps name.
struct Keeping {
  bool discards = false;  // nothing at all
  std::string version{};  // as a Level has it
  // Files and folders that are absent, and are going to be written without a step.
  std::vector<std::string> additions{};
};

// The files whose bytes are to be kept, with the manifests last. If there are none, no level is needed.
std::vector<std::string> files_to_keep(const Dataset& dataset, const std::vector<Step>& steps);
uint64_t bytes_to_keep(const Dataset& dataset, const std::vector<Step>& steps);

// Stages a new level, and returns the steps that put it in place. They have to come first in the journal.
std::vector<Step> stage_level(Run& run, const Journal& journal, const Keeping& keeping);

// A level that has only part of a file relies on the dataset for the rest. This gives each level those of
// its extents that the journal would destroy. `going` is a level that the journal removes.
void complete_levels(Run& run, const Journal& journal, std::optional<uint64_t> going);

}  // namespace dsverify::recover
