// The AVX-512 kernel's own source, compiled against SIMDe's portable intrinsics.
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#define DSVERIFY_AVX512_TARGET
#define DSVERIFY_AVX512_UNROLL_ROUNDS
#define DSVERIFY_AVX512_PIN(vector)
#include "core/hash/avx512_rounds.hpp"

namespace dsverify::test {

hash::Kernel emulated_avx512() {
  return {"emulated_avx512", hash::run_in_lanes<16, hash::compress_16_lanes>};
}

}  // namespace dsverify::test
