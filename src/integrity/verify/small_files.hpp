// The plain files that are read whole, many at a time: small ones, and those that the judge wants.
#pragma once

#include "integrity/verify/judge.hpp"
#include "integrity/verify/stop_policy.hpp"

namespace dsverify::verify {

// Holds the `items` at these places to their manifest entries or checksums. One that has neither is read, to
// show that it can be.
Covered check_small_files(Run& run, const std::vector<Item>& items, std::vector<uint32_t> places,
                          Judge& judge, Hash hash, StopPolicy& stop);

}  // namespace dsverify::verify
