// What `inspect` says of copies, whatever their splits.
#pragma once

#include "meaning/copies/near_copies.hpp"

namespace dsverify::copies {

// Fills in the profile's duplicates and near duplicates. A group of near copies has all that any chain of
// pairs leads to.
void count_duplicates(Originals& originals, const std::vector<Pair>& near_copies, Profile& profile);

}  // namespace dsverify::copies
