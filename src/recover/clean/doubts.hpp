// Signs that a plan would do harm which no later check could see.
#pragma once

#include <map>

#include "recover/clean/changes.hpp"
#include "verify/covered.hpp"

namespace dsverify::recover {

// The samples that a plan gives another position.
struct Shifts {
  std::map<std::string, uint64_t> samples_by_database;  // of those that are renumbered
  std::multimap<std::string, std::string> followers;    // what may go by position, each with what it follows
};

// Says whether there is one that the user has not overruled.
bool report_doubts(Run& run, const verify::Covered& covered, const std::vector<PlannedStep>& plan,
                   Shifts shifts);

}  // namespace dsverify::recover
