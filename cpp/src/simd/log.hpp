// The vector logarithm.
#pragma once

#include <limits>

#include "simd/exp.hpp"

namespace fastspk::FASTSPK_LEVEL {

// ln x for normal x > 0. With x = 2^e m and m within a factor sqrt(2) of 1, ln m = 2 atanh((m - 1) / (m +
// 1)).
template <typename T>
FASTSPK_INLINE Vec<T> log_positive(Vec<T> x) {
  using Bits = Vec<Int<T>>;
  constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1, last_power = sizeof(T) == 4 ? 9 : 19;
  const Bits bits = reinterpret_cast<Bits>(x),
             root_half = reinterpret_cast<Bits>(splat(T(0.70710678118654752)));
  const Bits exponent = (bits - root_half) >> mantissa_bits;
  const Vec<T> m = reinterpret_cast<Vec<T>>(bits - exponent * (Int<T>{1} << mantissa_bits));
  const Vec<T> z = (m - 1) / (m + 1), square = z * z;
  Vec<T> series = splat(T(2) / last_power);
  FASTSPK_UNROLL
  for (int power = last_power - 2; power > 0; power -= 2) series = series * square + T(2) / power;
  return __builtin_convertvector(exponent, Vec<T>) * T(kLn2) + z * series;
}

}  // namespace fastspk::FASTSPK_LEVEL
