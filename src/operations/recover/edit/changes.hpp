// How clean carries out its plan: through a journal, whose steps first give each original to the quarantine.
#pragma once

#include "core/io/atomic_file.hpp"
#include "dsverify/report.hpp"
#include "integrity/dataset/run.hpp"
#include "operations/recover/edit/quarantine.hpp"
#include "operations/recover/journal/journal.hpp"

namespace dsverify::recover {

struct PlannedStep {
  CleanSummary::Step step;
  // Makes the new file from the old. Empty if the file is taken out.
  std::function<void(const io::File& original, io::AtomicFile& out)> write{};
};

// For a file that loses so many entries.
inline PlannedStep rewrite_step(const std::string& path, uint64_t entries,
                                decltype(PlannedStep::write) write) {
  return {.step = {.path = path, .rewritten = true, .entries = entries}, .write = std::move(write)};
}

// Where the new form of a file waits, as a path in the dataset.
std::string staged_path(Bytes path);

// Its methods throw io::Error.
struct CleanChanges {
  // Null if no clean was left unfinished.
  static std::optional<CleanChanges> find(const Dataset& dataset);
  // Changes nothing that a loader sees. The dataset is listed. Null if a file has changed since, or a job is
  // using one, which is then reported.
  static std::optional<CleanChanges> begin(Run& run, const std::vector<PlannedStep>& plan,
                                           const Quarantine& quarantine);

  // Whether every file is its original again, as after the quarantine has been copied back.
  bool is_undone(const Dataset& dataset, const Quarantine& originals) const;
  // Does what is still to be done, apart from the manifests. It does nothing if a finished step no longer
  // stands, and reports that.
  void carry_out(Run& run, Quarantine& destination) const;
  void end(const Dataset& dataset) const;

  std::string quarantine;
  std::vector<CleanSummary::Step> steps;
  std::vector<std::string> manifests;  // to be renewed, the innermost first; the quarantine has them already
  Journal journal{Work::kClean};
};

// Those in the listed dataset that describe a file of the plan, the innermost first.
std::vector<std::string> manifests_affected(const Dataset& dataset, const std::vector<PlannedStep>& plan);

}  // namespace dsverify::recover
