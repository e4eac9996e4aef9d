// How clean changes many files as if at once. It first writes each new file under a hidden name, and then a
// journal of what is to be done. From there on it only renames, and a later run can finish the work.
#pragma once

#include "dataset/run.hpp"
#include "dsverify/report.hpp"
#include "io/atomic_file.hpp"
#include "recover/clean/quarantine.hpp"

namespace dsverify::recover {

struct PlannedStep {
  CleanSummary::Step step;
  // Makes the new file from the old. Empty if the file is taken out.
  std::function<void(const io::File& original, io::AtomicFile& out)> write{};
};

// Where the new form of a file waits, on disk.
std::string staged_path(const Dataset& dataset, Bytes path);

// Its methods throw io::Error.
struct Journal {
  // Null if no clean was left unfinished.
  static std::optional<Journal> find(const Dataset& dataset);
  // Changes nothing that a loader sees. The dataset is listed. Null if a file has changed since, which is
  // then reported.
  static std::optional<Journal> begin(Run& run, const std::vector<PlannedStep>& plan,
                                      const Quarantine& quarantine);

  // Does what is still to be done, apart from the manifests.
  void carry_out(const Dataset& dataset, Quarantine& destination) const;
  void end(const Dataset& dataset) const;

  std::string quarantine;
  std::vector<CleanSummary::Step> steps;
  std::vector<std::string> manifests;  // to be renewed, the innermost first; the quarantine has them already
};

// Those in the listed dataset that describe a file of the plan, the innermost first.
std::vector<std::string> manifests_affected(const Dataset& dataset, const std::vector<PlannedStep>& plan);

}  // namespace dsverify::recover
