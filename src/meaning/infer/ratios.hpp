// How the sizes of images and their partners compare.
#pragma once

#include "meaning/model/items.hpp"

namespace dsverify::infer {

struct Pair {
  model::Item* sample;
  model::Item* part;
};

// The sample's sides over its partner's. It is negative where the partner is the larger, and zero for none.
using Ratio = double;

// A mask is in a whole ratio. Another image may be in quarters, and lose or keep what is left at the edge.
Ratio ratio_of(const model::Size& sample, const model::Size& partner, bool is_mask);
// Loaders differ on EXIF, so it may be the stored sizes that have one.
Ratio ratio_of(const Pair& pair, bool is_mask);
// That of at least half of the pairs whose sizes are known, or zero. Null if none is known.
std::optional<Ratio> usual_ratio(const std::vector<Pair>& pairs, bool are_masks);

// So many pairs from all over speak for the rest, so that every shard of a check finds the same ratio.
constexpr size_t kVotingPairs = 63;

}  // namespace dsverify::infer
