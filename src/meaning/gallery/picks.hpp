// Chooses the samples that a page looks at: those that its report names, and some from all over each split.
#pragma once

#include "dsverify/report.hpp"
#include "meaning/gallery/browsing.hpp"

namespace dsverify::gallery {

struct Picks {
  struct Named {
    Location location;  // of a sample, even if the finding is about a part of it
    const Finding* finding;
    std::optional<Box> box{};
  };

  static Picks of(const Browsing& browsing, const Report& report);

  std::vector<Named> named{};                             // the gravest first
  std::map<std::string, std::vector<Location>> spread{};  // by split
  // The containers of which only so many bytes are looked at.
  std::map<std::string, uint64_t> last_offsets{};
  bool has_every_record = true;            // of the containers that are no folders of items
  std::vector<std::string> class_names{};  // as those give them
};

// Exactly so many of the values, evenly spaced, or all if they are fewer.
template <class T>
std::vector<T> evenly_picked(const std::vector<T>& values, size_t wanted) {
  if (values.size() <= wanted) return values;
  std::vector<T> picked;
  for (size_t i = 0; i < wanted; ++i) picked.push_back(values[(2 * i + 1) * values.size() / (2 * wanted)]);
  return picked;
}

}  // namespace dsverify::gallery
