#include "formats/media/decode/route.hpp"

#include <stdexcept>

#include "core/base/machine.hpp"

namespace dsverify::decode {
namespace {

Route route_named(Bytes name) {
  constexpr auto kNames = std::to_array<Bytes>({"bmi2", "portable", "reference"});

  std::string choices = "auto";
  for (const Route route : available_routes()) {
    const Bytes each = kNames.at(static_cast<size_t>(route));
    if (name.empty() || name == "auto" || name == each) return route;
    choices += ", " + std::string(each);
  }
  throw std::invalid_argument("DSVERIFY_DECODER must be one of: " + choices);
}

}  // namespace

std::vector<Route> available_routes() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("avx2"))
    return {Route::kBmi2, Route::kPortable, Route::kReference};
#endif
  return {Route::kPortable, Route::kReference};
}

Route chosen_route() {
  static const Route route = route_named(variable("DSVERIFY_DECODER"));
  return route;
}

}  // namespace dsverify::decode
