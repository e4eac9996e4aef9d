// Which code judges images. The verdict is the same by every route.
#pragma once

#include <vector>

#include "core/base/bytes.hpp"

namespace dsverify::decode {

enum class Route {
  kBmi2,       // the fast judges, with that of JPEG compiled for x86 CPUs since 2013
  kPortable,   // the same, for any CPU
  kReference,  // each format's library alone
};

// Those that this CPU can run, fastest first.
std::vector<Route> available_routes();

// The one that $DSVERIFY_DECODER names, or else the fastest. Throws std::invalid_argument.
Route chosen_route();

}  // namespace dsverify::decode
