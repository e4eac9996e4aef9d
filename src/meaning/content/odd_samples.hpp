// Finds the few valid images that are unlike all the others. Where images differ anyway, as ImageNet's do, a
// loader has to cope with that, and nothing is said.
#pragma once

#include <mutex>

#include "meaning/content/reporter.hpp"

namespace dsverify::content {

class OddSamples {
 public:
  // Images are compared within their split, their column, and their database.
  using Peers = std::tuple<const model::Split*, std::string, std::string>;

  // Thread-safe.
  void add(const Peers& peers, const Location& location, const Shape& shape);
  void report(const Checking& checking) const;

 private:
  using Some = Profile::Copies;
  struct Tally {
    uint64_t count = 0;
    std::map<Shape, Some> by_shape;  // until there are too many
    uint64_t oblong = 0;
    Some extreme;
  };

  static void report_rare_shapes(const Checking& checking, const Tally& tally);

  std::mutex mutex_;
  std::map<Peers, Tally> tallies_;
};

// For samples such as 7.jpg and 7.png in one folder.
void report_shared_stems(const Checking& checking);

}  // namespace dsverify::content
