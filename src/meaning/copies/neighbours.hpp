// Proposes a few pairs for each of many sketches, in n log n time however alike they are.
#pragma once

#include <span>

#include "meaning/copies/sketch.hpp"

namespace dsverify::copies {

// Which pairs are of interest.
enum class Among { kSplits, kAll };

struct Sketched {
  Sketch sketch;
  uint32_t picture;  // one that has an EXIF rotation is sketched both ways
  uint32_t splits;   // a number for the splits that have it
};

// Of two pictures, the lower first.
using Pair = std::pair<uint32_t, uint32_t>;

// Pairs each picture with the few in other splits that are most like it. Among all, it does the same within
// its own splits, and links each crowd of similar ones. The pairs are in order, and depend only on the list.
std::vector<Pair> propose_pairs(std::span<const Sketched> list, Among among);

}  // namespace dsverify::copies
