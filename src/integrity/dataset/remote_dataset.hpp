// Listing a dataset on another machine.
#pragma once

#include "integrity/dataset/dataset.hpp"

namespace dsverify {

// Fills in its listing, as io::list_tree would.
void list_remote(Dataset& dataset, const io::ListingRules& rules, const Dataset::Expected& expected);

// It goes by the manifest's size and header, which are the same on every mirror. Null if there is none.
std::optional<io::Stamp> stamp_of_remote_manifest(const Dataset& dataset);

}  // namespace dsverify
