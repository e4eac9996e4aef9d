#include "core/findings/file_findings.hpp"

#include <algorithm>

#include "core/findings/states.hpp"

namespace dsverify {

Finding& FileFindings::note(Cause cause, const Remark& remark) {
  only_for_records_.erase(cause);
  return notes_.note(cause, remark);
}

void FileFindings::add(const Notes& notes) {
  for (const Cause cause : notes.causes()) note(cause) = notes.at(cause);
}

void FileFindings::blame(Cause cause, Bytes tree, Bytes key, uint64_t records, const Remark& remark) {
  if (!has(cause)) {
    notes_.note(cause);
    only_for_records_.insert(cause);
  }
  batch_.add(tree, key, rank_of(cause), records, remark.reason, remark.detail);
  blamed_.add_if_full(batch_);
}

bool FileFindings::has_errors() const {
  const std::vector<Cause> noted = causes();
  return std::any_of(noted.begin(), noted.end(),
                     [&](Cause cause) { return severity(cause) == Severity::kError; });
}

Finding FileFindings::finished(Cause cause) const {
  Finding finding = notes_.at(cause);
  finding.path = path_;
  finding.severity = severity(cause);
  return finding;
}

uint64_t FileFindings::count_records() {
  blamed_.add(std::exchange(batch_, {}));
  uint64_t listed = 0;
  Location record;
  std::optional<Cause> counted_as;
  for (auto cursor = blamed_.cursor(); !cursor.done(); cursor.next()) {
    const auto& [tree, key, rank, records, reason, detail] = cursor.entry();
    const Cause cause = cause_of_rank(rank);
    const bool same_record = record.database == tree && record.key == key;
    if (same_record && (counted_as == cause || severity(counted_as.value_or(cause)) == Severity::kError))
      continue;
    record = {"", tree, std::string(key)};
    counted_as = cause;
    Finding& finding = note(cause);
    finding.count = finding.count.value_or(0) + records;
    if (finding.examples.size() < kMaxExamples)
      finding.examples.push_back({tree, std::string(key), std::string(detail), reason});
    if (severity(cause) != Severity::kError) continue;
    findings_.list({path_, cause, tree, key});
    listed += records;
  }
  return listed;
}

uint64_t FileFindings::commit() {
  uint64_t failed = 0;
  const uint64_t listed = count_records();
  for (const Cause cause : causes()) {
    if (only_for_records_.contains(cause)) continue;
    if (severity(cause) == Severity::kError && listed == 0) findings_.list({path_, cause});
    failed += records_failed_by(finished(cause));
    findings_.keep(finished(cause));
  }
  return failed;
}

void FileFindings::commit_without_records() {
  for (const Cause cause : causes()) findings_.add(finished(cause), excused_.contains(cause));
}

}  // namespace dsverify
