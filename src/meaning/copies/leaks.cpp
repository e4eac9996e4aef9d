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

std::vector<Presence> presences_of(const Original& original) {
  std::vector<Presence> presences;
  for (const auto& [location, splits] : original.copies) {
    for (const std::string& split : splits) add_presence(presences, {split, location});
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
    originals.for_each([&](uint32_t number,
                           const Original& original) { presences_.emplace(number, presences_of(original)); },
                       [&](uint32_t number) { return !links_of(number).empty(); });
  }

  void add_near_copies(uint32_t number, std::vector<Presence>& presences) const {
    for (const auto& [own, other] : links_of(number)) {
      for (const Presence& each : presences_.at(other))
        add_presence(presences, {each.split, each.location, false});
    }
  }

 private:
  std::span<const Pair> links_of(uint32_t number) const {
    return {std::ranges::lower_bound(links_, number, {}, &Pair::first),
            std::ranges::upper_bound(links_, number, {}, &Pair::first)};
  }

  std::vector<Pair> links_;  // each way
  std::map<uint32_t, std::vector<Presence>> presences_;
};

void keep_if_among_first(const Leak& leak, std::vector<Leak>& first) {
  first.insert(std::ranges::upper_bound(first, leak.location, {}, &Leak::location), leak);
  first.resize(std::min(first.size(), kMostLeaksInReport));
}

void report(const Original& original, const std::vector<Presence>& presences, const LeakObserver& observer,
            std::vector<Leak>& first) {
  const Presence& home = *std::ranges::min_element(presences, comes_before);
  const bool has_exact_leak = std::ranges::count(presences, true, &Presence::is_exact) > 1;
  for (auto [location, splits] : original.copies) {
    const bool is_at_home = splits.erase(home.split) != 0;
    if (!splits.empty()) {
      const Leak leak{.location = location,
                      .split = *splits.begin(),
                      .original = is_at_home ? location : home.location,
                      .original_split = home.split,
                      .is_exact = home.is_exact};
      observer.on_leak(leak);
      keep_if_among_first(leak, first);
    } else if (is_at_home) {
      observer.on_original(location, home.split, has_exact_leak);
    }
  }
}

using Overlaps = std::map<std::pair<std::string, std::string>, Profile::Overlap>;

// Of two near copies, it is the one in the later split that counts.
void count_overlaps(const std::vector<Presence>& presences, Overlaps& overlaps) {
  for (const Presence& later : presences) {
    for (const Presence& earlier : presences) {
      if (!later.is_exact || !comes_before(earlier, later)) continue;
      const auto [a, b] = std::minmax(earlier, later, [](auto& x, auto& y) { return x.split < y.split; });
      const Profile::Overlap fresh{.first = a.split, .second = b.split, .example = {a.location, b.location}};
      Profile::Overlap& overlap = overlaps.try_emplace({a.split, b.split}, fresh).first->second;
      ++overlap.count;
      overlap.near += earlier.is_exact ? 0 : 1;
    }
  }
}

}  // namespace

Leaks Leaks::find(Originals& originals, const std::vector<Pair>& near_copies, const LeakObserver& observer) {
  const Surroundings surroundings(originals, near_copies);
  Leaks leaks;
  std::set<std::string> splits;
  Overlaps overlaps;
  originals.for_each([&](uint32_t number, const Original& original) {
    std::vector<Presence> presences = presences_of(original);
    for (const Presence& each : presences) splits.insert(each.split);
    surroundings.add_near_copies(number, presences);
    if (presences.size() < 2) return;
    report(original, presences, observer, leaks.first);
    count_overlaps(presences, overlaps);
  });
  leaks.has_two_splits = splits.size() > 1;
  for (auto& [names, overlap] : overlaps) leaks.overlaps.push_back(std::move(overlap));
  return leaks;
}

}  // namespace dsverify::copies
