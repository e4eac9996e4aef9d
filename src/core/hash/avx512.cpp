// The instruction set is named per function, not per file: inline functions from other headers
// must not be compiled for a CPU that the user may lack.
#ifdef __x86_64__

// GCC 12 takes the deliberately undefined operand of its own intrinsics for a mistake.
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <immintrin.h>

#define DSVERIFY_AVX512_TARGET __attribute__((target("avx512f,avx512bw"), always_inline))
#define DSVERIFY_AVX512_UNROLL_ROUNDS _Pragma("GCC unroll 64")
#define DSVERIFY_AVX512_PIN(vector) asm("" : "+v"(vector))
#include "core/hash/avx512_rounds.hpp"

namespace dsverify::hash {

__attribute__((target("avx512f,avx512bw"))) void compress_avx512(Lanes<16>& lanes, size_t blocks) {
  compress_16_lanes(lanes, blocks);
}

}  // namespace dsverify::hash

#endif
