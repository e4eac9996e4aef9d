// Compiles a loop twice: for any CPU, and for one that shifts and counts bits in single instructions.
#pragma once

#include "formats/media/decode/route.hpp"

namespace dsverify::decode::fast {

#if defined(__x86_64__)
template <class Loop>
[[gnu::target("bmi,bmi2,popcnt,avx2"), gnu::flatten]] auto run_with_bmi2(const Loop& loop) {
  return loop();
}
#endif

template <class Loop>
auto run_by([[maybe_unused]] Route route, const Loop& loop) {
#if defined(__x86_64__)
  if (route == Route::kBmi2) return run_with_bmi2(loop);
#endif
  return loop();
}

}  // namespace dsverify::decode::fast
