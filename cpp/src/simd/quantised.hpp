#pragma once

#include <cstdint>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "simd/product.hpp"

namespace fastspk::FASTSPK_LEVEL {

template <typename T>
FASTSPK_INLINE Vec<T> widen(const std::int8_t* codes) {
  // GCC takes the portable form through 16 bits, at a third of the speed.
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 4) {
    const __m512i integers =
        _mm512_maskz_cvtepi8_epi32(0xffff, _mm_loadu_si128(reinterpret_cast<const __m128i*>(codes)));
    return __builtin_convertvector(reinterpret_cast<Vec<Int<T>>>(integers), Vec<T>);
  }
#elif defined(__AVX2__)
  if constexpr (sizeof(T) == 4) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(codes))));
  }
#endif
  Vec<T> values{};
  for (int lane = 0; lane < kLanes<T>; ++lane) values[lane] = codes[lane];
  return values;
}

// A few rows are bound by widening the codes, so that is done in registers and once for all of them.
template <int Height, typename T>
void dot_codes(Rows<const T> x, const std::int8_t* codes, Index count, T scale, Rows<T> out) {
  constexpr int kChains = Height == 1 ? 4 : 2;
  Vec<T> sums[Height][kChains] = {};
  Index i = 0;
  while (i + kChains * kLanes<T> <= count) {
    FASTSPK_UNROLL
    for (int chain = 0; chain < kChains; ++chain, i += kLanes<T>) {
      const Vec<T> widened = widen<T>(codes + i);
      FASTSPK_UNROLL
      for (int r = 0; r < Height; ++r) sums[r][chain] += load(x[r] + i) * widened;
    }
  }
  FASTSPK_UNROLL
  for (int r = 0; r < Height; ++r) {
    FASTSPK_UNROLL
    for (int chain = 1; chain < kChains; ++chain) sums[r][0] += sums[r][chain];
    T sum = sum_lanes<T>(sums[r][0]);
    for (Index j = i; j < count; ++j) sum += x[r][j] * codes[j];
    *out[r] = scale * sum;
  }
}

template <typename T>
void product_of_few(Matrix<const T> x, Matrix<const std::int8_t> codes, Span<const T> scales, Matrix<T> out) {
  constexpr decltype(&dot_codes<1, T>) kByHeight[] = {dot_codes<1, T>, dot_codes<2, T>, dot_codes<3, T>,
                                                      dot_codes<4, T>};
  Block<T> rows(4, x.cols);
  for (Index i = 0; i < x.rows; i += 4) {
    const Index height = std::min<Index>(4, x.rows - i);
    copy_rows(rows_of(x).from(i), height, x.cols, rows);
    for (Index j = 0; j < codes.rows; ++j) {
      kByHeight[height - 1](rows.view(), codes[j], x.cols, scales[j], rows_of(out).from(i, j));
    }
  }
}

template <typename T>
void quantised_product(Matrix<const T> x, Matrix<const std::int8_t> codes, Span<const T> scales,
                       Matrix<T> out) {
  // With a vector's worth of rows, it pays to widen a tile of the codes in memory.
  constexpr Index kTileRows = 48, kDepth = 128;
  if (x.rows < kLanes<T>) return product_of_few(x, codes, scales, out);
  const Index most = std::min(kPanelWidth, x.rows);
  Block<T> panel(x.cols, most), tile(kTileRows, kDepth), sums(kTileRows, most);
  for (Index first = 0; first < x.rows; first += kPanelWidth) {
    const Index width = std::min(kPanelWidth, x.rows - first);
    transpose(rows_of(x).from(first), width, x.cols, panel);
    for (Index j = 0; j < codes.rows; j += kTileRows) {
      const Index height = std::min(kTileRows, codes.rows - j);
      std::fill(sums[0], sums[height], T(0));
      for (Index d = 0; d < x.cols; d += kDepth) {
        const Index depth = std::min(kDepth, x.cols - d);
        for (Index r = 0; r < height; ++r) {
          const std::int8_t* __restrict from = codes[j + r] + d;
          T* __restrict to = tile[r];
          const T scale = scales[j + r];
          for (Index i = 0; i < depth; ++i) to[i] = scale * from[i];
        }
        multiply(tile.view(), height, depth, width, panel.from(d).view(), sums, Output::add);
      }
      transpose(sums.view(), height, width, rows_of(out).from(first, j));
    }
  }
}

}  // namespace fastspk::FASTSPK_LEVEL
