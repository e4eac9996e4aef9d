// Whether a change fits on the drive, as far as that can be seen before it starts.
#pragma once

#include "operations/recover/transfer/need.hpp"

namespace dsverify::recover {

struct Demand {
  const std::vector<Need>& needs;
  uint64_t other_bytes = 0;  // such as those of the manifests
  uint64_t bytes_to_keep = 0;
  // The files that go before anything is written.
  std::span<const Step> removed_first{};
};

// Null if it fits. The dataset need not exist yet.
std::optional<Finding> lack_of_room(const Dataset& dataset, const Demand& demand);

}  // namespace dsverify::recover
