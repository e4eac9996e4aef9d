#pragma once

#include <map>

#include "core/findings/causes.hpp"
#include "core/findings/remark.hpp"

namespace dsverify {

// Findings about one file, one for each cause, that have no path or severity yet.
class Notes {
 public:
  // The finding of this cause, for its fields to be filled in.
  Finding& note(Cause cause, const Remark& remark = {}) {
    Finding& finding = findings_.try_emplace(cause, Finding{cause}).first->second;
    if (!remark) return finding;
    finding.reason = remark.reason;
    finding.detail = remark.detail;
    return finding;
  }
  void replace(const Finding& finding) { findings_[finding.cause] = finding; }
  void withdraw(Cause cause) { findings_.erase(cause); }

  bool has(Cause cause) const { return findings_.contains(cause); }
  const Finding& at(Cause cause) const { return findings_.at(cause); }
  // In the order of a report.
  std::vector<Cause> causes() const {
    std::vector<Cause> causes;
    for (const auto& [cause, finding] : findings_) causes.push_back(cause);
    return causes;
  }

 private:
  std::map<Cause, Finding, ByRank> findings_;
};

}  // namespace dsverify
