// Says which samples are in two splits, as exact or near copies.
#pragma once

#include "meaning/copies/near_copies.hpp"

namespace dsverify::copies {

// In each division, a picture belongs to the training split, or else to the first split by name that has it.
// Each copy in a later split is a leak.
struct LeakObserver {
  std::function<void(const Leak& leak)> on_leak = [](const Leak&) {};
  // For each copy in the split that it belongs to, unless that very sample is a leak.
  std::function<void(const Location& location, bool is_exact)> on_original = [](const Location&, bool) {};
  // For each copy in the training split, whether it is a leak too or not.
  std::function<void(const Original::Copy& copy)> on_trained = [](const Original::Copy&) {};
};

struct Leaks {
  static Leaks find(Originals& originals, const std::vector<Pair>& near_copies, const LeakObserver& observer);

  bool has_two_splits = false;
  uint64_t in_no_split = 0;
  Location first_in_no_split{};
  std::vector<Leak> first{};  // in order
  std::vector<Profile::Overlap> overlaps{};
};

}  // namespace dsverify::copies
