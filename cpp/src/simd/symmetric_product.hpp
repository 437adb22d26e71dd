// The product with a symmetric matrix from its lower half, which halves the memory that is read.
#pragma once

#include "simd/product.hpp"

namespace fastspk::FASTSPK_LEVEL {

// Adds what `Height` rows of a, from `row` on, give as rows and as columns to kDotRows products.
template <int Height, typename T>
void add_symmetric_rows(Matrix<const T> a, Index row, Rows<const T> x, Rows<T> y) {
  // The square on the diagonal is read whole, and so counts as rows only.
  const Index square = row / kLanes<T> * kLanes<T>;
  Vec<T> sums[kDotRows][Height] = {};
  T weights[kDotRows][Height];
  for (int f = 0; f < kDotRows; ++f) std::copy_n(x[f] + row, Height, weights[f]);
  for (Index j = 0; j < square; j += kLanes<T>) {
    Vec<T> entries[Height];
    FASTSPK_UNROLL
    for (int r = 0; r < Height; ++r) entries[r] = load(a[row + r] + j);
    FASTSPK_UNROLL
    for (int f = 0; f < kDotRows; ++f) {
      const Vec<T> input = load(x[f] + j);
      Vec<T> output = load(y[f] + j);
      FASTSPK_UNROLL
      for (int r = 0; r < Height; ++r) {
        sums[f][r] += entries[r] * input;
        output += entries[r] * weights[f][r];
      }
      store(y[f] + j, output);
    }
  }
  FASTSPK_UNROLL
  for (int r = 0; r < Height; ++r) {
    T last[kLanes<T>] = {};
    const T* entries = a[row + r] + square;
    if (square + kLanes<T> > a.cols) {
      std::copy(entries, a[row + r + 1], last);
      entries = last;
    }
    FASTSPK_UNROLL
    for (int f = 0; f < kDotRows; ++f) sums[f][r] += load(entries) * load(x[f] + square);
  }
  // No row above has reached these outputs.
  FASTSPK_UNROLL
  for (int f = 0; f < kDotRows; ++f) sum_each<T>(sums[f], y[f] + row);
}

// y = x a, for a multiple of kDotRows rows that are padded with zeros to whole vectors.
template <typename T>
void symmetric_product(Rows<const T> x, Index rows, Matrix<const T> a, Rows<T> y) {
  constexpr int kHeight = std::min<Index>(kTileVectors, kLanes<T>);
  std::fill(y[0], y[rows], T(0));
  for (Index row = 0; row < a.rows;) {
    const bool whole = row + kHeight <= a.rows;
    const auto add = whole ? add_symmetric_rows<kHeight, T> : add_symmetric_rows<1, T>;
    for (Index f = 0; f < rows; f += kDotRows) add(a, row, x.from(f), y.from(f));
    row += whole ? kHeight : 1;
  }
}

}  // namespace fastspk::FASTSPK_LEVEL
