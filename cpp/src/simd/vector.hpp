// One register of the level being compiled, through the vector extensions of GCC and Clang.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "fastspk/view.hpp"

#define FASTSPK_INLINE [[gnu::always_inline]] inline
// Arrays of vectors stay in registers only if the loops over them are unrolled.
#define FASTSPK_UNROLL _Pragma("GCC unroll 16")

namespace fastspk::FASTSPK_LEVEL {

#if defined(__AVX512F__)
inline constexpr int kVectorBytes = 64, kRegisters = 32;
#elif defined(__AVX2__)
inline constexpr int kVectorBytes = 32, kRegisters = 16;
#elif defined(__aarch64__)
inline constexpr int kVectorBytes = 16, kRegisters = 32;
#else
inline constexpr int kVectorBytes = 16, kRegisters = 16;
#endif
inline constexpr Index kCacheLine = 64;

template <typename T>
struct VectorOf {
  typedef T type __attribute__((vector_size(kVectorBytes)));
};
template <typename T>
using Vec = typename VectorOf<T>::type;
// Integers as wide as T: the type of a comparison, and of T's bits.
template <typename T>
using Int = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
template <typename T>
inline constexpr Index kLanes = kVectorBytes / sizeof(T);

template <typename T>
constexpr Index whole_vectors(Index count) {
  return (count + kLanes<T> - 1) / kLanes<T> * kLanes<T>;
}

template <typename T>
FASTSPK_INLINE Vec<T> splat(T value) {
  return value - Vec<T>{};
}

template <typename T>
FASTSPK_INLINE Vec<T> load(const T* from) {
  Vec<T> v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

template <typename T>
FASTSPK_INLINE void store(T* to, Vec<T> v) {
  std::memcpy(to, &v, sizeof v);
}

template <typename V>
FASTSPK_INLINE V larger(V a, V b) {
  return a > b ? a : b;
}

template <typename V>
FASTSPK_INLINE V smaller(V a, V b) {
  return a < b ? a : b;
}

// Interleaves the lower (Half = 0) or upper (Half = 1) halves of a and b.
template <int Half, typename T, int... Lane>
FASTSPK_INLINE Vec<T> zip(Vec<T> a, Vec<T> b, std::integer_sequence<int, Lane...>) {
  constexpr int n = kLanes<T>;
#ifdef __clang__
  return __builtin_shufflevector(a, b, (Lane / 2 + Half * n / 2 + Lane % 2 * n)...);
#else
  return __builtin_shuffle(a, b, Vec<Int<T>>{(Lane / 2 + Half * n / 2 + Lane % 2 * n)...});
#endif
}

template <int Half, typename T>
FASTSPK_INLINE Vec<T> zip(Vec<T> a, Vec<T> b) {
  return zip<Half, T>(a, b, std::make_integer_sequence<int, kLanes<T>>{});
}

template <typename T>
FASTSPK_INLINE T sum_lanes(Vec<T> v) {
  FASTSPK_UNROLL
  for (int span = 1; span < kLanes<T>; span *= 2) v = zip<0, T>(v, v) + zip<1, T>(v, v);
  return v[0];
}

// The sum of each vector's lanes. Four together cost a third of what they would alone.
template <typename T, int Count>
FASTSPK_INLINE void sum_each(const Vec<T> (&v)[Count], T* sums) {
  if constexpr (Count != 4 || kLanes<T> < 4) {
    for (int i = 0; i < Count; ++i) sums[i] = sum_lanes<T>(v[i]);
  } else {
    const auto fold = [](Vec<T> a, Vec<T> b) { return zip<0, T>(a, b) + zip<1, T>(a, b); };
    T lanes[kLanes<T>];
    store(lanes, fold(fold(v[0], v[2]), fold(v[1], v[3])));
    for (int i = 0; i < 4; ++i) sums[i] = lanes[i];
    for (int lane = 4; lane < kLanes<T>; lane += 4) {
      for (int i = 0; i < 4; ++i) sums[i] += lanes[lane + i];
    }
  }
}

// Bit i is set if lane i of a comparison holds.
template <typename T>
FASTSPK_INLINE std::uint64_t lane_bits(Vec<Int<T>> holds) {
#if defined(__AVX512F__)
  return sizeof(T) == 4 ? _mm512_movepi32_mask(__m512i(holds)) : _mm512_movepi64_mask(__m512i(holds));
#elif defined(__AVX2__)
  return sizeof(T) == 4 ? _mm256_movemask_ps(__m256(holds)) : _mm256_movemask_pd(__m256d(holds));
#else
  Vec<Int<T>> bits{};
  FASTSPK_UNROLL
  for (int lane = 0; lane < kLanes<T>; ++lane) bits[lane] = 1 << lane;
  return sum_lanes<Int<T>>(holds & bits);
#endif
}

template <typename Body>
FASTSPK_INLINE void for_each_bit(std::uint64_t bits, Body body) {
  for (; bits != 0; bits &= bits - 1) body(__builtin_ctzll(bits));
}

template <typename T>
T dot(const T* a, const T* b, Index count) {
  // Two sums, so that neither waits for its last term.
  Vec<T> even{}, odd{};
  Index i = 0;
  for (; i + 2 * kLanes<T> <= count; i += 2 * kLanes<T>) {
    even += load(a + i) * load(b + i);
    odd += load(a + i + kLanes<T>) * load(b + i + kLanes<T>);
  }
  for (; i + kLanes<T> <= count; i += kLanes<T>) even += load(a + i) * load(b + i);
  T sum = sum_lanes<T>(even + odd);
  for (; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

// x - x is 0 unless x is NaN or infinite.
template <typename T>
bool all_finite(Span<const T> values) {
  Vec<Int<T>> faults{};
  Index i = 0;
  for (; i + kLanes<T> <= values.size; i += kLanes<T>) {
    const Vec<T> x = load(values.data + i);
    faults |= reinterpret_cast<Vec<Int<T>>>(x - x);
  }
  T rest = sum_lanes<T>(reinterpret_cast<Vec<T>>(faults));
  for (; i < values.size; ++i) rest += values[i] - values[i];
  return rest == 0;
}

template <typename T, typename Value>
struct Lanes {
  FASTSPK_INLINE static Value load(const T* from) {
    Value value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }
  FASTSPK_INLINE static void store(T* to, Value value) { std::memcpy(to, &value, sizeof value); }
};

// Covers [0, count) by calling body(i, lanes), with no slow remainder: the last vector overlaps the one
// before it. So the body must not read what it writes.
template <typename T, typename Body>
FASTSPK_INLINE void for_each_vector(Index count, Body body) {
  if (count < kLanes<T>) {
    for (Index i = 0; i < count; ++i) body(i, Lanes<T, T>{});
    return;
  }
  for (Index i = 0; i + kLanes<T> < count; i += kLanes<T>) body(i, Lanes<T, Vec<T>>{});
  body(count - kLanes<T>, Lanes<T, Vec<T>>{});
}

// to += factor * from
template <typename T>
FASTSPK_INLINE void add_scaled(T* __restrict to, const T* __restrict from, T factor, Index count) {
  for (Index i = 0; i < count; ++i) to[i] += factor * from[i];
}

}  // namespace fastspk::FASTSPK_LEVEL
