#include "meaning/copies/duplicates.hpp"

#include <algorithm>

#include "core/findings/findings.hpp"
#include "meaning/copies/groups.hpp"

namespace dsverify::copies {
namespace {

void keep_if_among_largest(const Profile::Copies& group, std::vector<Profile::Copies>& largest) {
  const auto comes_after = [&](const Profile::Copies& other) {
    return std::tie(other.count, group.locations) < std::tie(group.count, other.locations);
  };
  largest.insert(std::ranges::find_if(largest, comes_after), group);
  largest.resize(std::min(largest.size(), kMaxExamples));
}

}  // namespace

void count_duplicates(Originals& originals, const std::vector<Pair>& near_copies, Profile& profile) {
  const size_t count = near_copies.empty() ? 0 : std::ranges::max(near_copies, {}, &Pair::second).second + 1;
  Groups groups(count);
  std::vector<bool> has_near_copy(count);
  for (const auto& [one, other] : near_copies) {
    profile.near_duplicates += groups.are_joined(one, other) ? 0U : 1U;
    groups.join(one, other);
    has_near_copy[one] = has_near_copy[other] = true;
  }
  std::map<uint32_t, Profile::Copies> near_groups;
  originals.for_each([&](uint32_t number, const Original& original) {
    if (number < count && has_near_copy[number])
      near_groups[groups.lowest_in_group_of(number)].add(original.copies[0].location);
    if (original.copies.size() == 1) return;
    Profile::Copies same;
    for (const Original::Copy& copy : original.copies) same.add(copy.location);
    profile.duplicates += same.count - 1;
    keep_if_among_largest(same, profile.most_copied);
  });
  for (const auto& [lowest, group] : near_groups) keep_if_among_largest(group, profile.most_near_copied);
}

}  // namespace dsverify::copies
