// The frame around every command: threads, timing, failures turned into findings, and the verdict.
#pragma once

#include <functional>

#include "dsverify/dsverify.hpp"
#include "integrity/dataset/run.hpp"
#include "integrity/verify/covered.hpp"

namespace dsverify::commands {

// A report in the making. Its findings, its verdict and its counts are filled in by the frame.
struct Draft {
  // The command ends here, with a finding that says why.
  void abandon() { abandoned = true; }

  bool abandoned = false;
  Report report;
  verify::Covered covered;
  bool decodes = false;
  std::optional<Report> recalled;  // from the cache, to stand in for all of it
};

using Locate = std::function<Dataset(const std::string&, io::Context&)>;

// For a command that works only on this machine.
inline Dataset locate_here(const std::string& path, io::Context& /*context*/) {
  return Dataset::locate(path);
}

// Reports it unless the dataset has the id that was asked for. Says whether it has.
bool hold_to_id(Run& run, const std::string& found, const std::string& expected);

// Locates the dataset and calls `body`. Throws UsageError and Cancelled.
Report run_command(const std::string& path, const Options& options,
                   const std::function<void(Run&, Draft&)>& body, const Locate& locate = locate_here);

}  // namespace dsverify::commands
