// Which splits a sample is in. Folds, years and tasks each divide the same samples in their own way.
#pragma once

#include <set>
#include <string>

#include "core/base/bytes.hpp"

namespace dsverify::copies {

constexpr Bytes kTraining = "train";
constexpr Bytes kValidation = "val";
// The division in which training and validation are one split, which is then kTraining.
constexpr Bytes kTrainval = "trainval";

struct Standing {
  auto operator<=>(const Standing&) const = default;

  std::string division;  // empty for every division in which the sample has no other standing
  std::string split;
};

using Standings = std::set<Standing>;

inline std::set<Bytes> splits_in(Bytes division, const Standings& standings) {
  std::set<Bytes> splits;
  for (const Standing& each : standings) {
    if (each.division == division) splits.insert(each.split);
  }
  if (!splits.empty() && division != kTrainval) return splits;
  for (const Standing& each : standings) {
    if (each.division.empty() && (division != kTrainval || each.split != kValidation))
      splits.insert(each.split);
  }
  return splits;
}

}  // namespace dsverify::copies
