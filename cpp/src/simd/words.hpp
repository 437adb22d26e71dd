// Products in 16 bits. x86 multiplies a lane's two 16-bit integers and adds them in the time of one float.
//
// A "word" fills a lane: such a pair where that is faster, and otherwise one T. A vector is rounded to words
// at a length of 32,767, so no inner product of two can overflow, and its error is about 1e-5 of the product
// of their lengths. Integer sums are exact, so their order changes nothing.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "simd/block.hpp"

namespace fastspk::FASTSPK_LEVEL {

#ifdef __SSE2__
template <typename T>
inline constexpr bool kPaired = sizeof(T) == 4;
#else
template <typename T>
inline constexpr bool kPaired = false;
#endif

template <typename T>
using Word = std::conditional_t<kPaired<T>, std::int32_t, T>;
template <typename T>
inline constexpr Index kPerWord = kPaired<T> ? 2 : 1;

template <typename T>
constexpr Index word_count(Index numbers) {
  return (numbers + kPerWord<T> - 1) / kPerWord<T>;
}

template <typename V>
FASTSPK_INLINE V multiply_add(V sum, V a, V b) {
  return sum + a * b;
}

// A vector of words from the next 8-bit codes.
template <typename W>
FASTSPK_INLINE Vec<W> widen(const std::int8_t* codes) {
  Vec<W> values{};
  for (int lane = 0; lane < kLanes<W>; ++lane) values[lane] = codes[lane];
  return values;
}

#ifdef __SSE2__
using Pairs = Vec<std::int32_t>;

FASTSPK_INLINE Pairs multiply_add(Pairs sum, Pairs a, Pairs b) {
#if defined(__AVX512VNNI__)
  return Pairs(_mm512_dpwssd_epi32(__m512i(sum), __m512i(a), __m512i(b)));
#elif defined(__AVX512F__)
  return sum + Pairs(_mm512_madd_epi16(__m512i(a), __m512i(b)));
#elif defined(__AVX2__)
  return sum + Pairs(_mm256_madd_epi16(__m256i(a), __m256i(b)));
#else
  return sum + Pairs(_mm_madd_epi16(__m128i(a), __m128i(b)));
#endif
}

template <>
FASTSPK_INLINE Pairs widen<std::int32_t>(const std::int8_t* codes) {
#if defined(__AVX512F__)
  return Pairs(_mm512_cvtepi8_epi16(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(codes))));
#elif defined(__AVX2__)
  return Pairs(_mm256_cvtepi8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(codes))));
#else
  const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(codes));
  return Pairs(_mm_srai_epi16(_mm_unpacklo_epi8(bytes, bytes), 8));
#endif
}
#endif

template <typename T>
FASTSPK_INLINE Vec<T> from_words(Vec<Word<T>> sums) {
  return __builtin_convertvector(sums, Vec<T>);
}

inline constexpr int kWordLength = 32767;

// The most that rounding can move the inner product of two vectors of this many numbers, in their units.
template <typename T>
T word_product_error(Index count) {
  return kPaired<T> ? std::sqrt(T(count)) * kWordLength + T(count) : 0;
}

// What a step of 1 in the words stands for, in a vector whose squares have this sum.
template <typename T>
T word_unit(double squares) {
  if constexpr (!kPaired<T>) return 1;
  return std::max(static_cast<T>(std::sqrt(squares) * (1.0 / kWordLength)), std::numeric_limits<T>::min());
}

// The nearest integer. Adding the constant leaves it in the low bits, and that vectorises.
FASTSPK_INLINE std::int16_t rounded(float value) {
  const float shifted = value + 0x1.8p23f;
  std::int32_t bits;
  std::memcpy(&bits, &shifted, sizeof bits);
  return static_cast<std::int16_t>(bits);
}

template <typename T>
double sum_of_squares(const T* values, Index count) {
  double squares = dot(values, values, count);
  if (squares > 1e-30 && squares < 1e30) return squares;
  // The squares of floats can overflow or vanish.
  squares = 0;
  for (Index i = 0; i < count; ++i) squares += double{values[i]} * values[i];
  return squares;
}

// Writes some numbers of a vector as words of its unit.
template <typename T>
FASTSPK_INLINE void to_words(const T* __restrict from, Index count, T unit, Word<T>* __restrict to) {
  if constexpr (kPaired<T>) {
    using Half [[gnu::may_alias]] = std::int16_t;
    Half* halves = reinterpret_cast<Half*>(to);
    const T scale = 1 / unit;
    for (Index i = 0; i < count; ++i) halves[i] = rounded(from[i] * scale);
    if (count % 2) halves[count] = 0;
  } else {
    std::copy_n(from, count, to);
  }
}

// Writes a whole vector as words, and returns their unit.
template <typename T>
T to_words(const T* from, Index count, Word<T>* to) {
  const T unit = word_unit<T>(sum_of_squares(from, count));
  to_words(from, count, unit, to);
  return unit;
}

// The same for each column of a matrix of whole vectors, which makes it the panel of a product.
template <typename T>
void columns_to_words(Matrix<const T> from, Rows<Word<T>> to, T* units) {
  if constexpr (kPaired<T>) {
    Block<T> scales(1, from.cols);
    const Block<T> zeros(1, from.cols);
    T* __restrict scale = scales[0];
    for (Index i = 0; i < from.rows; ++i) {
      for (Index j = 0; j < from.cols; ++j) scale[j] += from[i][j] * from[i][j];
    }
    for (Index j = 0; j < from.cols; ++j) scale[j] = 1 / (units[j] = word_unit<T>(scale[j]));
    for (Index i = 0; i < from.rows; i += 2) {
      const T *even = from[i], *odd = i + 1 < from.rows ? from[i + 1] : zeros[0];
      Word<T>* __restrict pairs = to[i / 2];
      for (Index j = 0; j < from.cols; ++j) {
        pairs[j] = rounded(odd[j] * scale[j]) * 65536 | (rounded(even[j] * scale[j]) & 0xffff);
      }
    }
  } else {
    copy_rows(rows_of(from), from.rows, from.cols, to);
    std::fill_n(units, from.cols, T(1));
  }
}

}  // namespace fastspk::FASTSPK_LEVEL
