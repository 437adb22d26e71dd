// The vector exponential. Callers fold log2(e) into their inputs, which leaves no range reduction to do.
#pragma once

#include <limits>

#include "simd/vector.hpp"

namespace fastspk::FASTSPK_LEVEL {

inline constexpr double kLn2 = 0.693147180559945309417;

// Taylor's series of 2^x, long enough for one unit in the last place on [-1/2, 1/2].
template <typename T>
struct Exp2Series {
  static constexpr int kDegree = sizeof(T) == 4 ? 6 : 12;
  T terms[kDegree + 1]{};

  constexpr Exp2Series() {
    double term = 1;
    for (int n = 0; n <= kDegree; term *= kLn2 / ++n) terms[n] = static_cast<T>(term);
  }
};

// 2^x for x <= 0, and 0 below `floor`, so that no result is a slow subnormal number.
template <typename T>
FASTSPK_INLINE Vec<T> exp2_negative(Vec<T> x, T floor = std::numeric_limits<T>::min_exponent) {
  using Bits = Vec<std::make_unsigned_t<Int<T>>>;
  constexpr Exp2Series<T> series;
  constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1;
  // Adding this rounds x to an integer, and leaves that integer in the low bits.
  constexpr T rounder = T(3) * T(Int<T>{1} << (mantissa_bits - 1));

  const Vec<T> shifted = x + rounder;
  const Vec<T> fraction = x - (shifted - rounder);
  Vec<T> power = splat(series.terms[series.kDegree]);
  FASTSPK_UNROLL
  for (int n = series.kDegree - 1; n >= 0; --n) power = power * fraction + series.terms[n];
  const Bits scaled = reinterpret_cast<Bits>(power) + (reinterpret_cast<Bits>(shifted) << mantissa_bits);
  return x >= floor ? reinterpret_cast<Vec<T>>(scaled) : Vec<T>{};
}

}  // namespace fastspk::FASTSPK_LEVEL
