#pragma once

#include <atomic>

#include "core/findings/findings.hpp"
#include "integrity/verify/covered.hpp"

namespace dsverify::verify {

// Says whether work may be left undone under --fail-fast, and remembers whether any was. Thread-safe.
class StopPolicy {
 public:
  StopPolicy(const Findings& findings, const CheckOptions& options)
      : findings_(findings), at_first_error_(options.fail_fast) {}

  bool at_first_error() const { return at_first_error_; }
  // Whether to stop at a finding of this cause, which --ignore may have let off.
  bool stops_at(Cause cause) const {
    return at_first_error_ && findings_.severity(cause) == Severity::kError;
  }
  // An error is certain, though it has not been reported yet.
  void foresee_error() { foreseen_ = true; }

  // A caller that is told yes leaves its work undone.
  bool should_stop() {
    const bool stop = at_first_error_ && (foreseen_ || findings_.damaged());
    if (stop) note_use();
    return stop;
  }
  // For a caller that has met the error itself, and stopped.
  void note_use() { used_ = true; }

  Covered covered() const { return used_ ? Covered{.limits = {Limit::kFailFast}} : Covered{}; }

 private:
  const Findings& findings_;
  bool at_first_error_;
  std::atomic<bool> foreseen_ = false;
  std::atomic<bool> used_ = false;
};

}  // namespace dsverify::verify
