#include "core/findings/states.hpp"

#include <algorithm>

#include "core/findings/causes.hpp"

namespace dsverify {

Marks marks_of(Cause cause, Severity severity) {
  switch (severity) {
    case Severity::kError: return mark::kFailed;
    case Severity::kUnverified: return mark::kUnverified;
    case Severity::kWarning: break;
    case Severity::kNote: return severity_of(cause) == Severity::kError ? mark::kIgnored : 0;
  }
  return 0;
}

State state_of(Marks marks, bool decodes) {
  const auto has = [&](Marks mark) { return (marks & mark) != 0; };
  if (has(mark::kFailed)) return &States::failed;
  if (has(mark::kUnverified)) return &States::unverified;
  if (has(mark::kIgnored)) return &States::ignored;
  if (has(mark::kExcluded)) return &States::excluded;
  if (!has(mark::kFinished)) return &States::left_out;
  if (has(mark::kDecoded)) return &States::decoded;
  if (decodes && !has(mark::kUnderstood)) return &States::unopened;
  if (has(mark::kCompared)) return &States::compared;
  return has(mark::kUnderstood) ? &States::walked : &States::unopened;
}

uint64_t records_failed_by(const Finding& finding) {
  const bool counts = finding.severity == Severity::kError && has_trait(finding.cause, trait::kCounted);
  return counts ? finding.count.value_or(0) : 0;
}

States states_of_records(const Account& account) {
  States states{.failed = std::min(account.failed, account.records)};
  states.unopened = std::min(account.not_decoded, account.records - states.failed);
  // Where a fault names no record, none of them is known to be right.
  const bool unnamed_fault = (account.marks & mark::kFailed) != 0 && account.failed == 0;
  const auto marks =
      static_cast<Marks>((account.marks & ~mark::kFailed) | (unnamed_fault ? mark::kUnverified : 0));
  states.*state_of(marks, false) += account.records - states.failed - states.unopened;
  return states;
}

States& operator+=(States& states, const States& more) {
  for (const auto& [name, state] : kStateNames) states.*state += more.*state;
  return states;
}

std::optional<Finding> apply_states(const States& files, const States& records, Coverage& coverage) {
  coverage.file_states = files;
  coverage.record_states = records;
  coverage.unopened = files.unopened;
  coverage.excluded = files.excluded;
  const bool left_out = files.left_out != 0 || records.left_out != 0;
  coverage.complete = coverage.complete && !left_out && files.unverified == 0;
  if (!left_out || !coverage.limited_by.empty()) return std::nullopt;
  return Finding{.cause = Cause::kNotChecked, .count = files.left_out};
}

}  // namespace dsverify
