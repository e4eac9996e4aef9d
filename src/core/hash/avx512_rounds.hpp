// SHA-256 over 16 lanes: each register holds one 32-bit word of 16 messages.
//
// The includer provides the intrinsics and the three DSVERIFY_AVX512_ macros. The tests provide emulated
// ones, so that this code is checked on CPUs that cannot run it.
#pragma once

#include "core/hash/lanes.hpp"

#define DSVERIFY_AVX512 DSVERIFY_AVX512_TARGET inline

namespace dsverify::hash {
namespace {

// Truth tables for vpternlogd.
inline constexpr int kXor3 = 0x96;
inline constexpr int kChoose = 0xCA;
inline constexpr int kMajority = 0xE8;

DSVERIFY_AVX512 __m512i add(__m512i a, __m512i b) { return _mm512_add_epi32(a, b); }

// Left to itself, GCC reorders a round's additions so that more of them wait for the previous round.
DSVERIFY_AVX512 __m512i add_now(__m512i a, __m512i b) {
  __m512i sum = add(a, b);
  DSVERIFY_AVX512_PIN(sum);
  return sum;
}

template <int A, int B, int C>
DSVERIFY_AVX512 __m512i state_sigma(__m512i x) {
  return _mm512_ternarylogic_epi32(_mm512_ror_epi32(x, A), _mm512_ror_epi32(x, B), _mm512_ror_epi32(x, C),
                                   kXor3);
}

template <int A, int B, int Shift>
DSVERIFY_AVX512 __m512i schedule_sigma(__m512i x) {
  return _mm512_ternarylogic_epi32(_mm512_ror_epi32(x, A), _mm512_ror_epi32(x, B),
                                   _mm512_srli_epi32(x, Shift), kXor3);
}

// From one register a lane to one register a word.
DSVERIFY_AVX512 void transpose(__m512i* rows) {
#pragma GCC unroll 4
  for (size_t i = 0; i < 16; i += 4) {
    const __m512i low01 = _mm512_unpacklo_epi32(rows[i], rows[i + 1]);
    const __m512i high01 = _mm512_unpackhi_epi32(rows[i], rows[i + 1]);
    const __m512i low23 = _mm512_unpacklo_epi32(rows[i + 2], rows[i + 3]);
    const __m512i high23 = _mm512_unpackhi_epi32(rows[i + 2], rows[i + 3]);
    rows[i] = _mm512_unpacklo_epi64(low01, low23);
    rows[i + 1] = _mm512_unpackhi_epi64(low01, low23);
    rows[i + 2] = _mm512_unpacklo_epi64(high01, high23);
    rows[i + 3] = _mm512_unpackhi_epi64(high01, high23);
  }
  constexpr int kEvenQuarters = 0x88;
  constexpr int kOddQuarters = 0xDD;
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    const __m512i even01 = _mm512_shuffle_i32x4(rows[i], rows[i + 4], kEvenQuarters);
    const __m512i odd01 = _mm512_shuffle_i32x4(rows[i], rows[i + 4], kOddQuarters);
    const __m512i even23 = _mm512_shuffle_i32x4(rows[i + 8], rows[i + 12], kEvenQuarters);
    const __m512i odd23 = _mm512_shuffle_i32x4(rows[i + 8], rows[i + 12], kOddQuarters);
    rows[i] = _mm512_shuffle_i32x4(even01, even23, kEvenQuarters);
    rows[i + 4] = _mm512_shuffle_i32x4(odd01, odd23, kEvenQuarters);
    rows[i + 8] = _mm512_shuffle_i32x4(even01, even23, kOddQuarters);
    rows[i + 12] = _mm512_shuffle_i32x4(odd01, odd23, kOddQuarters);
  }
}

// Unrolled, so that every index is a constant and both arrays live in registers.
DSVERIFY_AVX512 void compress_16_lanes(Lanes<16>& lanes, size_t blocks) {
  const __m512i big_endian = _mm512_set4_epi32(0x0c0d0e0f, 0x08090a0b, 0x04050607, 0x00010203);
  for (size_t offset = 0; offset < blocks * kSha256Block; offset += kSha256Block) {
    __m512i w[16];
    __m512i s[8];
#pragma GCC unroll 16
    for (size_t i = 0; i < 16; ++i)
      w[i] = _mm512_shuffle_epi8(_mm512_loadu_si512(lanes.input[i] + offset), big_endian);
    transpose(w);
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) s[i] = _mm512_loadu_si512(lanes.state[i].data());
    DSVERIFY_AVX512_UNROLL_ROUNDS
    for (size_t t = 0; t < 64; ++t) {
      __m512i& word = w[t % 16];
      if (t >= 16) {
        word = add(add(word, schedule_sigma<7, 18, 3>(w[(t - 15) % 16])),
                   add(w[(t - 7) % 16], schedule_sigma<17, 19, 10>(w[(t - 2) % 16])));
      }
      // The names rotate through the array, in place of the standard's eight assignments.
      const __m512i a = s[(64 - t) % 8];
      const __m512i b = s[(65 - t) % 8];
      const __m512i c = s[(66 - t) % 8];
      __m512i& d = s[(67 - t) % 8];
      const __m512i e = s[(68 - t) % 8];
      const __m512i f = s[(69 - t) % 8];
      const __m512i g = s[(70 - t) % 8];
      __m512i& h = s[(71 - t) % 8];
      h = add_now(h, add(word, _mm512_set1_epi32(static_cast<int>(kRoundConstants[t]))));
      h = add_now(h, _mm512_ternarylogic_epi32(e, f, g, kChoose));
      h = add_now(h, state_sigma<6, 11, 25>(e));
      d = add(d, h);
      h = add(h, add_now(state_sigma<2, 13, 22>(a), _mm512_ternarylogic_epi32(a, b, c, kMajority)));
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) {
      _mm512_storeu_si512(lanes.state[i].data(), add(s[i], _mm512_loadu_si512(lanes.state[i].data())));
    }
  }
}

}  // namespace
}  // namespace dsverify::hash
