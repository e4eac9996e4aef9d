// Says which samples are in two splits, as exact or near copies.
#pragma once

#include "meaning/copies/near_copies.hpp"

namespace dsverify::copies {

constexpr Bytes kTraining = "train";

// A picture belongs to the training split, or else to the first split by name that has it. Each copy in a
// later split is a leak.
struct LeakObserver {
  std::function<void(const Leak& leak)> on_leak = [](const Leak&) {};
  // For each copy in the split that it belongs to, unless that very sample is a leak.
  std::function<void(const Location& location, Bytes split, bool is_exact)> on_original = [](const Location&,
                                                                                             Bytes, bool) {};
};

struct Leaks {
  static Leaks find(Originals& originals, const std::vector<Pair>& near_copies, const LeakObserver& observer);

  bool has_two_splits = false;
  std::vector<Leak> first{};  // in order
  std::vector<Profile::Overlap> overlaps{};
};

}  // namespace dsverify::copies
