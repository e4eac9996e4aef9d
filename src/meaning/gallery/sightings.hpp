// Loads chosen samples together with their masks, their other images and their texts, wherever those lie.
#pragma once

#include "meaning/gallery/browsing.hpp"

namespace dsverify::gallery {

struct Sighting {
  // Of the sample itself. Its tensors have no data.
  sample::Sample sample{};
  uint64_t elements = 0;  // in all of its tensors and those of its parts
  std::bitset<256> values_in_masks{};
  std::vector<Label> labels{};  // those that lie in its record, its masks and its texts

  // The rest is there only if it was drawn.
  std::vector<std::string> jpegs{};  // its own first
  std::optional<Box> mask_frame{};
};

// By their locations as they were given. Those that were not found are left out.
using Sightings = std::map<Location, Sighting>;

enum class Drawing { kNo, kYes };

// `last_offsets` are as in a SecondLook.
Sightings sight(const Browsing& browsing, const std::vector<Location>& samples, Drawing drawing,
                const std::map<std::string, uint64_t>& last_offsets);

}  // namespace dsverify::gallery
