// Gathers findings, so that what is reported does not depend on who found what first.
#pragma once

#include <map>
#include <mutex>

#include "core/findings/causes.hpp"
#include "core/findings/remark.hpp"
#include "core/io/file.hpp"
#include "core/io/sorter.hpp"
#include "dsverify/options.hpp"
#include "dsverify/report.hpp"

namespace dsverify {

constexpr size_t kMaxExamples = 5;
constexpr size_t kMaxFindingsPerCause = 20;

// Those of a whole command. Thread-safe.
class Findings {
 public:
  Findings(const Options& options, const std::string& tmp_dir) : options_(options), bad_items_(tmp_dir) {}

  // After --ignore. An excused finding is one that the manifest's source was let off too.
  Severity severity(Cause cause, bool excused = false) const;

  // An error also puts its path on the list of bad items.
  void add(Finding finding, bool excused = false);
  // For one about a folder: it is these files that are listed.
  void add_for_files(Finding finding, const std::vector<std::string>& files);
  // For one that has been through a report, and has its severity. It may be a remainder.
  void restore(Finding finding);
  void list(const BadItem& item);

  // Forgets every finding so far. No bad item is delivered after this.
  void withdraw_all();

  // Tells the caller of a cut as soon as it is seen. It has still to be added.
  void announce(const Finding& cut) const {
    if (options_.on_truncation) options_.on_truncation(cut);
  }

  // Whether the verdict is already "damaged".
  bool damaged() const;
  // Whether it is still "ok".
  bool clean() const;

  // How many are errors, or leave something unverified.
  uint64_t count_of_faults() const;

  // As a report shows them, but not yet in words.
  std::vector<Finding> shown() const;
  Verdict verdict() const;
  // Only if the options ask for them.
  void for_each_bad_item(const std::function<void(const BadItem&)>& on_item) const;
  void deliver_bad_items() const { for_each_bad_item(options_.on_bad_item); }

  // If set, given every finding, however many there are, one at a time.
  std::function<void(const Finding&)> on_finding;

 private:
  friend class FileFindings;
  struct Group {
    std::map<std::tuple<std::string, Reason, std::string>, Finding> shown;  // by path and remark
    uint64_t hidden = 0;
  };

  void keep(Finding finding);

  const Options& options_;
  mutable std::mutex mutex_;
  bool withdrawn_ = false;
  std::map<std::pair<Severity, uint8_t>, Group> groups_;  // by the rank of the cause
  // The path, whether a record is meant, its tree and key, and the cause's rank.
  io::Sorter<std::string, uint8_t, std::string, Bytes, uint8_t> bad_items_;
};

// For a system call that failed on the dataset's `path`, or for a gap in it.
Finding read_failure(std::string path, int error);
Finding read_failure(std::string path, const io::Gap& gap);

// Counts one more thing that a finding is about, and names it if it is among the first.
void add_example(Finding& finding, std::string name, const Remark& remark = {});

}  // namespace dsverify
