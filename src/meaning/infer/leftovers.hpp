// Tells which of the items that nothing has read look like annotations.
#pragma once

#include <set>

#include "meaning/model/items.hpp"

namespace dsverify::infer {

// What is known of the samples.
struct Known {
  std::function<bool(const model::Item&)> is_sample;
  std::set<uint64_t> sizes{};  // of the splits
  bool have_parts = false;
  std::optional<size_t> depth_of_classes{};  // how many folders lie above those that are their classes
  // How many entries a file has, if they can be counted.
  std::function<std::optional<uint64_t>(const model::Item&)> count_entries;
};

// Those that name samples, or of which each sample has one. `leftovers` are in order.
std::vector<const model::Item*> likely_annotations(model::Items& items, model::ItemReader& reader,
                                                   const std::vector<const model::Item*>& leftovers,
                                                   const Known& samples);

}  // namespace dsverify::infer
