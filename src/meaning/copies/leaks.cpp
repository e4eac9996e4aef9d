#include "meaning/copies/leaks.hpp"

#include <algorithm>

namespace dsverify::copies {
namespace {

constexpr size_t kMostLeaksInReport = 24;

// An original in one split.
struct Presence {
  std::string split;
  Location location;
  bool is_exact = true;
};

// The split that a picture belongs to comes first, and in it an exact copy.
bool comes_before(const Presence& a, const Presence& b) {
  return std::forward_as_tuple(a.split != kTraining, a.split, !a.is_exact, a.location) <
         std::forward_as_tuple(b.split != kTraining, b.split, !b.is_exact, b.location);
}

// Keeps the first for each split.
void add_presence(std::vector<Presence>& presences, Presence presence) {
  const auto known = std::ranges::find(presences, presence.split, &Presence::split);
  if (known == presences.end()) return presences.push_back(std::move(presence));
  if (comes_before(presence, *known)) *known = std::move(presence);
}

using Copies = std::vector<Original::Copy>;

// Only the first copy with the same standings can be named as an original.
Copies representatives_of(const Copies& copies) {
  Copies few;
  for (const Original::Copy& copy : copies) {
    if (std::ranges::count(few, copy.standings, &Original::Copy::standings) == 0) few.push_back(copy);
  }
  return few;
}

std::vector<Presence> presences_in(Bytes division, const Copies& exact, const Copies& near) {
  std::vector<Presence> presences;
  for (const Copies* copies : {&exact, &near}) {
    for (const auto& [location, standings] : *copies) {
      for (const Bytes split : splits_in(division, standings))
        add_presence(presences, {std::string(split), location, copies == &exact});
    }
  }
  return presences;
}

// A near copy of a near copy is not followed: the frames of a video would lead from any one to any other.
class Surroundings {
 public:
  Surroundings(Originals& originals, const std::vector<Pair>& near_copies) {
    for (const auto& [one, other] : near_copies) links_.insert(links_.end(), {{one, other}, {other, one}});
    std::ranges::sort(links_);
    if (links_.empty()) return;
    originals.for_each(
        [&](uint32_t number, const Original& original) {
          copies_.emplace(number, representatives_of(original.copies));
        },
        [&](uint32_t number) { return !links_of(number).empty(); });
  }

  Copies near_copies_of(uint32_t number) const {
    Copies near;
    for (const auto& [own, other] : links_of(number))
      std::ranges::copy(copies_.at(other), std::back_inserter(near));
    return near;
  }

 private:
  std::span<const Pair> links_of(uint32_t number) const {
    return {std::ranges::lower_bound(links_, number, {}, &Pair::first),
            std::ranges::upper_bound(links_, number, {}, &Pair::first)};
  }

  std::vector<Pair> links_;  // each way
  std::map<uint32_t, Copies> copies_;
};

void keep_if_among_first(const Leak& leak, std::vector<Leak>& first) {
  first.insert(std::ranges::upper_bound(first, leak.location, {}, &Leak::location), leak);
  first.resize(std::min(first.size(), kMostLeaksInReport));
}

// What one copy has turned out to be, in the first division that says so.
struct Verdict {
  std::optional<Leak> leak;
  std::optional<bool> is_exact_original;
  bool is_trained = false;
};

void judge(const Copies& copies, Bytes division, const std::vector<Presence>& presences,
           std::vector<Verdict>& verdicts) {
  const Presence& home = *std::ranges::min_element(presences, comes_before);
  const bool has_exact_leak = std::ranges::count(presences, true, &Presence::is_exact) > 1;
  for (size_t i = 0; i < copies.size(); ++i) {
    Verdict& verdict = verdicts[i];
    std::set<Bytes> splits = splits_in(division, copies[i].standings);
    const bool is_at_home = splits.erase(home.split) != 0;
    if (is_at_home && home.split == kTraining) verdict.is_trained = true;
    if (is_at_home && !verdict.is_exact_original) verdict.is_exact_original = has_exact_leak;
    if (splits.empty() || verdict.leak) continue;
    verdict.leak = {.location = copies[i].location,
                    .split = std::string(*splits.begin()),
                    .original = is_at_home ? copies[i].location : home.location,
                    .original_split = division == kTrainval && home.split == kTraining
                                          ? std::string(kTrainval)
                                          : home.split,
                    .is_exact = home.is_exact};
  }
}

void report(const Original::Copy& copy, const Verdict& verdict, const LeakObserver& observer,
            std::vector<Leak>& first) {
  if (verdict.is_trained) observer.on_trained(copy);
  if (verdict.leak) {
    observer.on_leak(*verdict.leak);
    keep_if_among_first(*verdict.leak, first);
  } else if (verdict.is_exact_original) {
    observer.on_original(copy.location, *verdict.is_exact_original);
  }
}

using Overlaps = std::map<std::pair<std::string, std::string>, Profile::Overlap>;

// Of two near copies, it is the one in the later split that counts.
void note_overlaps(const std::vector<Presence>& presences, Overlaps& overlaps) {
  for (const Presence& later : presences) {
    for (const Presence& earlier : presences) {
      if (!later.is_exact || !comes_before(earlier, later)) continue;
      const auto [a, b] = std::minmax(earlier, later, [](auto& x, auto& y) { return x.split < y.split; });
      overlaps.try_emplace({a.split, b.split}, Profile::Overlap{.first = a.split,
                                                                .second = b.split,
                                                                .count = 1,
                                                                .example = {a.location, b.location},
                                                                .near = earlier.is_exact ? 0U : 1U});
    }
  }
}

// Returns the pairs of splits that share the picture.
Overlaps find_leaks_of(const Copies& exact, const Copies& near, const LeakObserver& observer,
                       std::vector<Leak>& first) {
  std::set<Bytes> divisions;
  for (const Copies* copies : {&exact, &near}) {
    for (const Original::Copy& copy : *copies) {
      for (const Standing& standing : copy.standings) divisions.insert(standing.division);
    }
  }
  Overlaps overlaps;
  std::vector<Verdict> verdicts(exact.size());
  for (const Bytes division : divisions) {
    const std::vector<Presence> presences = presences_in(division, exact, near);
    if (presences.size() < 2) continue;
    judge(exact, division, presences, verdicts);
    note_overlaps(presences, overlaps);
  }
  for (size_t i = 0; i < exact.size(); ++i) report(exact[i], verdicts[i], observer, first);
  return overlaps;
}

}  // namespace

Leaks Leaks::find(Originals& originals, const std::vector<Pair>& near_copies, const LeakObserver& observer) {
  const Surroundings surroundings(originals, near_copies);
  Leaks leaks;
  std::set<std::string> splits;
  Overlaps overlaps;
  originals.for_each([&](uint32_t number, const Original& original) {
    for (const auto& [location, standings] : original.copies) {
      for (const Standing& standing : standings) splits.insert(standing.split);
      if (standings.empty() && (leaks.in_no_split++ == 0 || location < leaks.first_in_no_split))
        leaks.first_in_no_split = location;
    }
    for (const auto& [names, own] :
         find_leaks_of(original.copies, surroundings.near_copies_of(number), observer, leaks.first)) {
      if (const auto [known, is_first] = overlaps.try_emplace(names, own); !is_first) {
        known->second.count += own.count;
        known->second.near += own.near;
      }
    }
  });
  leaks.has_two_splits = splits.size() > 1;
  for (auto& [names, overlap] : overlaps) leaks.overlaps.push_back(std::move(overlap));
  return leaks;
}

}  // namespace dsverify::copies
