#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace dsverify::copies {

// Of the numbers from 0. At first each is alone in its group.
class Groups {
 public:
  explicit Groups(size_t count) : lower_(count) { std::iota(lower_.begin(), lower_.end(), 0U); }

  uint32_t lowest_in_group_of(uint32_t member) {
    while (lower_[member] != member) member = lower_[member] = lower_[lower_[member]];
    return member;
  }
  bool are_joined(uint32_t one, uint32_t other) {
    return lowest_in_group_of(one) == lowest_in_group_of(other);
  }
  void join(uint32_t one, uint32_t other) {
    const auto [low, high] = std::minmax({lowest_in_group_of(one), lowest_in_group_of(other)});
    lower_[high] = low;
  }

 private:
  std::vector<uint32_t> lower_;  // for each, a lower member of its group, or itself
};

}  // namespace dsverify::copies
