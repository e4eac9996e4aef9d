// SHA-256 over two lanes with the SHA extensions. On AMD, sha256rnds2 can start twice as often as
// it finishes, so a second message runs in the shadow of the first.
#ifdef __x86_64__

#include <immintrin.h>

#include "core/hash/lanes.hpp"

#define DSVERIFY_SHANI __attribute__((target("sha,sse4.1")))

namespace dsverify::hash {
namespace {

// The instructions want the state words in these two groups.
constexpr std::array<size_t, 4> kAbef = {5, 4, 1, 0};
constexpr std::array<size_t, 4> kCdgh = {7, 6, 3, 2};

__m128i gather(const Lanes<2>& lanes, size_t lane, const std::array<size_t, 4>& words) {
  const auto word = [&](size_t i) { return static_cast<int>(lanes.state[words[i]][lane]); };
  return _mm_setr_epi32(word(0), word(1), word(2), word(3));
}

void scatter(__m128i group, Lanes<2>& lanes, size_t lane, const std::array<size_t, 4>& words) {
  const auto values = std::bit_cast<std::array<uint32_t, 4>>(group);
  for (size_t i = 0; i < 4; ++i) lanes.state[words[i]][lane] = values[i];
}

__m128i load_128(const void* from) { return _mm_loadu_si128(static_cast<const __m128i*>(from)); }

}  // namespace

DSVERIFY_SHANI void compress_shani(Lanes<2>& lanes, size_t blocks) {
  const __m128i big_endian = _mm_set_epi32(0x0c0d0e0f, 0x08090a0b, 0x04050607, 0x00010203);
  __m128i abef[2] = {gather(lanes, 0, kAbef), gather(lanes, 1, kAbef)};
  __m128i cdgh[2] = {gather(lanes, 0, kCdgh), gather(lanes, 1, kCdgh)};
  for (size_t offset = 0; offset < blocks * kSha256Block; offset += kSha256Block) {
    const __m128i abef_before[2] = {abef[0], abef[1]};
    const __m128i cdgh_before[2] = {cdgh[0], cdgh[1]};
    __m128i w[2][4];  // the last 16 schedule words, four to a register
#pragma GCC unroll 16
    for (size_t q = 0; q < 16; ++q) {
#pragma GCC unroll 2
      for (size_t lane = 0; lane < 2; ++lane) {
        __m128i& words = w[lane][q % 4];
        if (q < 4) {
          words = _mm_shuffle_epi8(load_128(lanes.input[lane] + offset + 16 * q), big_endian);
        } else {
          const __m128i previous = w[lane][(q + 3) % 4];
          words = _mm_sha256msg1_epu32(words, w[lane][(q + 1) % 4]);
          words = _mm_add_epi32(words, _mm_alignr_epi8(previous, w[lane][(q + 2) % 4], 4));
          words = _mm_sha256msg2_epu32(words, previous);
        }
        const __m128i keyed = _mm_add_epi32(words, load_128(&kRoundConstants[4 * q]));
        cdgh[lane] = _mm_sha256rnds2_epu32(cdgh[lane], abef[lane], keyed);
        abef[lane] = _mm_sha256rnds2_epu32(abef[lane], cdgh[lane], _mm_shuffle_epi32(keyed, 0x0E));
      }
    }
#pragma GCC unroll 2
    for (size_t lane = 0; lane < 2; ++lane) {
      abef[lane] = _mm_add_epi32(abef[lane], abef_before[lane]);
      cdgh[lane] = _mm_add_epi32(cdgh[lane], cdgh_before[lane]);
    }
  }
#pragma GCC unroll 2
  for (size_t lane = 0; lane < 2; ++lane) {
    scatter(abef[lane], lanes, lane, kAbef);
    scatter(cdgh[lane], lanes, lane, kCdgh);
  }
}

}  // namespace dsverify::hash

#endif
