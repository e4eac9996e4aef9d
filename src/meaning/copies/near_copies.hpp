// Finds the originals that are the same picture in other bytes. Sketches propose pairs, whose samples are
// loaded again for a close look. Those that it leaves open are loaded once more, for a fine look.
//
// A close look alone would call two pages of one form copies, and a fine look costs too much for every pair.
#pragma once

#include "meaning/copies/neighbours.hpp"
#include "meaning/copies/originals.hpp"

namespace dsverify::copies {

// Loads the samples at these locations, and shows them from many threads. It may show
// others too.
using LoadAgain = std::function<void(std::span<const Location> locations, const sample::Keep& keep,
                                     const std::function<void(const Location&, sample::Sample&)>& on_sample)>;

struct NearCopies {
  static NearCopies find(Originals& originals, Among among, const LoadAgain& load_again,
                         const std::string& tmp_dir);

  std::vector<Pair> pairs;        // by the numbers of their originals
  std::set<std::string> changed;  // the files that no longer had the picture that was seen in them
};

}  // namespace dsverify::copies
