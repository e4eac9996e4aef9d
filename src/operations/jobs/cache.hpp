// Remembers passes, and lets checks that start together share one verdict. It never throws: whatever
// goes wrong with it only costs the time of a check.
#pragma once

#include <chrono>

#include "integrity/verify/subject.hpp"

namespace dsverify::jobs {

class Cache {
 public:
  explicit Cache(const CheckOptions& options) : options_(options) {}

  // Before the dataset is listed.
  static void prepare(Run& run);
  // The report of this same check of these same files. It waits for one that is running. If there
  // is none, others now wait for this one, until the cache is destroyed. Throws Cancelled.
  std::optional<Report> recall(Run& run, const Manifests& manifests,
                               std::span<const verify::Subject> databases);
  void remember(const Report& report) const;
  // The files that were read are not those that were listed.
  void remember_nothing() { entry_.clear(); }
  // The verdict rests on files that a later check would not see change.
  void share_only_with_those_waiting() { lasts_ = false; }

 private:
  std::optional<Report> usable_report(bool waited) const;
  bool lock(const Monitor& monitor);

  const CheckOptions& options_;
  std::chrono::system_clock::time_point started_ = std::chrono::system_clock::now();
  std::string entry_;  // its path; empty if nothing is to be remembered
  std::string state_;
  bool lasts_ = true;  // whether any change that could end a pass would show in the state
  io::Descriptor lock_;
};

}  // namespace dsverify::jobs
