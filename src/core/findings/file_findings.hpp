#pragma once

#include <set>

#include "core/findings/findings.hpp"
#include "core/findings/notes.hpp"

namespace dsverify {

// Those of one file, held back until it is known not to have changed meanwhile. Each cause makes one
// finding, and each record is blamed on one cause.
class FileFindings {
 public:
  FileFindings(Findings& findings, Bytes path, const std::string& tmp_dir)
      : findings_(findings), path_(path), blamed_(tmp_dir) {}

  // The finding of this cause, for its fields to be filled in.
  Finding& note(Cause cause, const Remark& remark = {});
  // Each replaces what was noted of its cause.
  void add(const Notes& notes);
  Finding* find(Cause cause) { return has(cause) ? &notes_.note(cause) : nullptr; }
  // `records` is above one for a key's duplicates.
  void blame(Cause cause, Bytes tree, Bytes key, uint64_t records = 1, const Remark& remark = {});
  void withdraw(Cause cause) { notes_.withdraw(cause); }
  void excuse(Cause cause) { excused_.insert(cause); }

  bool has(Cause cause) const { return notes_.has(cause); }
  bool has_errors() const;
  std::vector<Cause> causes() const { return notes_.causes(); }

  // Returns how many records have an error.
  uint64_t commit();
  // For when scratch space has failed, and records cannot be counted.
  void commit_without_records();

 private:
  // The tree, the key, the cause's rank, how many records, and the remark.
  using Blames = io::Sorter<std::string, Bytes, uint8_t, uint64_t, Reason, Bytes>;

  Severity severity(Cause cause) const { return findings_.severity(cause, excused_.contains(cause)); }
  Finding finished(Cause cause) const;
  // Returns how many were listed.
  uint64_t count_records();

  Findings& findings_;
  std::string path_;
  Notes notes_;
  std::set<Cause> only_for_records_;  // dropped if other causes claim them all
  std::set<Cause> excused_;
  Blames blamed_;
  Blames::Batch batch_;
};

}  // namespace dsverify
