// What phases have covered. Each returns its own, and a report's coverage is computed from their sum.
#pragma once

#include <set>

#include "core/findings/states.hpp"
#include "dsverify/report.hpp"

namespace dsverify::verify {

enum class Phase { kSurvey, kSweep, kWalk, kLayout, kDecode, kGpu };

// What left a part of the dataset unchecked.
enum class Limit { kOnly, kSample, kShard, kQuick, kFailFast, kUpdate };

// In the order of a report.
std::vector<std::string> all_phase_names();

struct Covered {
  std::set<Phase> phases{};
  std::set<Limit> limits{};
  uint64_t files = 0;
  uint64_t records = 0;
  uint64_t decoded = 0;
  uint64_t not_decoded = 0;
  uint64_t clips = 0;
  std::vector<DatabaseSummary> databases{};
  std::vector<ContainerSummary> containers{};
  std::set<std::string> annotations{};
  std::vector<Account> accounts{};  // of those, without their marks
  std::vector<Leak> leaks{};

  Covered& operator+=(const Covered& more);
  // As reports and manifests give them.
  std::vector<std::string> phase_names() const;
  void fill_in(Report& report) const;
};

}  // namespace dsverify::verify
