#pragma once

#include <cstdint>

#include "simd/product.hpp"

namespace fastspk::FASTSPK_LEVEL {

// One row is bound by reading the codes, so it widens them in registers.
template <typename T>
T dot_codes(const T* __restrict x, const std::int8_t* __restrict codes, Index count) {
  constexpr Index kPartials = 4 * kLanes<T>;
  T partials[kPartials] = {};
  Index i = 0;
  for (; i + kPartials <= count; i += kPartials) {
    for (Index p = 0; p < kPartials; ++p) partials[p] += x[i + p] * codes[i + p];
  }
  Vec<T> sums{};
  for (Index p = 0; p < kPartials; p += kLanes<T>) sums += load(partials + p);
  T sum = sum_lanes<T>(sums);
  for (; i < count; ++i) sum += x[i] * codes[i];
  return sum;
}

template <typename T>
void quantised_product(Matrix<const T> x, Matrix<const std::int8_t> codes, Span<const T> scales,
                       Matrix<T> out) {
  // From this many rows on, it pays to widen a tile of the codes once for all of them.
  constexpr Index kFewRows = 6, kTileRows = 48, kDepth = 128;
  if (x.rows < kFewRows) {
    for (Index j = 0; j < codes.rows; ++j) {
      for (Index i = 0; i < x.rows; ++i) out[i][j] = scales[j] * dot_codes(x[i], codes[j], x.cols);
    }
    return;
  }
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
