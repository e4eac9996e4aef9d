// Listing a dataset on another machine.
#pragma once

#include "integrity/dataset/dataset.hpp"

namespace dsverify {

// Fills in its listing, as io::list_tree would.
void list_remote(Dataset& dataset, const io::ListingRules& rules, const Dataset::Expected& expected);

}  // namespace dsverify
