// Products in 8 bits: each 32-bit lane holds four activations or four weights.
#pragma once

#include "simd/vector.hpp"

namespace fastspk::FASTSPK_LEVEL {

using Quads = Vec<std::int32_t>;
typedef std::uint8_t LaneBytes __attribute__((vector_size(kLanes<float>)));

// The words that multiply_add_bytes takes at a time. Without VNNI, two share the cost of widening their sums.
#ifdef __AVX512VNNI__
inline constexpr int kWordsAtOnce = 1;
#else
inline constexpr int kWordsAtOnce = 2;
#endif

FASTSPK_INLINE Quads broadcast_bytes(const std::uint8_t* from) {
  std::int32_t word;
  std::memcpy(&word, from, sizeof word);
  return splat(word);
}

FASTSPK_INLINE Quads multiply_add_bytes(Quads sum, const Quads (&activations)[kWordsAtOnce],
                                        const Quads (&weights)[kWordsAtOnce]) {
#if defined(__AVX512VNNI__)
  // Given the intrinsic, GCC 12 copies each sum between registers.
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(activations[0]), "v"(weights[0]));
  return sum;
#elif defined(__AVX512F__)
  const __m512i halves = _mm512_add_epi16(_mm512_maddubs_epi16(__m512i(activations[0]), __m512i(weights[0])),
                                          _mm512_maddubs_epi16(__m512i(activations[1]), __m512i(weights[1])));
  return sum + Quads(_mm512_madd_epi16(halves, _mm512_set1_epi16(1)));
#elif defined(__AVX2__)
  const __m256i halves = _mm256_add_epi16(_mm256_maddubs_epi16(__m256i(activations[0]), __m256i(weights[0])),
                                          _mm256_maddubs_epi16(__m256i(activations[1]), __m256i(weights[1])));
  return sum + Quads(_mm256_madd_epi16(halves, _mm256_set1_epi16(1)));
#else
  using Halves = Vec<std::int16_t>;
  Halves halves{};
  for (int i = 0; i < kWordsAtOnce; ++i) {
    const Halves a = Halves(activations[i]), w = Halves(weights[i]);
    halves += (a & 0xff) * (Halves(Vec<std::uint16_t>(w) << 8) >> 8) + (a >> 8) * (w >> 8);
  }
  return sum + (Quads(Vec<std::uint32_t>(halves) << 16) >> 16) + (Quads(halves) >> 16);
#endif
}

FASTSPK_INLINE Quads load_bytes(const std::uint8_t* from) {
#if defined(__AVX512F__)
  return Quads(_mm512_maskz_cvtepu8_epi32(-1, _mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
#elif defined(__AVX2__)
  return Quads(_mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from))));
#else
  return Quads{from[0], from[1], from[2], from[3]};
#endif
}

// The nearest integers from 0 to `most`. Without intrinsics, GCC 12 narrows one lane at a time.
FASTSPK_INLINE void store_bytes(std::uint8_t* to, Vec<float> values, float most) {
#if defined(__AVX512F__)
  const __m512i words = _mm512_maskz_cvtps_epi32(-1, _mm512_maskz_min_ps(-1, values, splat(most)));
  const __m128i bytes = _mm512_maskz_cvtepi32_epi8(-1, _mm512_maskz_max_epi32(-1, words, __m512i{}));
#elif defined(__AVX2__)
  const __m256i words = _mm256_cvtps_epi32(_mm256_min_ps(values, splat(most)));
  const __m128i halves = _mm_packs_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
  const __m128i bytes = _mm_packus_epi16(halves, halves);
#else
  // Adding the constant leaves each in the low byte of its lane.
  const Quads words = Quads(smaller(larger(values, Vec<float>{}), splat(most)) + 0x1.8p23f);
  const LaneBytes bytes = __builtin_convertvector(words, LaneBytes);
#endif
  std::memcpy(to, &bytes, sizeof(LaneBytes));
}

}  // namespace fastspk::FASTSPK_LEVEL
