// Double centering in two passes over memory: one for all the means, one to subtract them.
#pragma once

#include <cmath>
#include <stdexcept>

#include "simd/block.hpp"

namespace fastspk::FASTSPK_LEVEL {

// Adds a row to the column sums and returns its own sum, all in double.
template <typename T>
double add_row(const T* __restrict row, Index size, double* __restrict column_sums) {
  // Independent partial sums, which the compiler may keep in several vectors.
  constexpr Index kPartials = 4 * kLanes<double>;
  double partials[kPartials] = {}, sum = 0;
  Index j = 0;
  for (; j + kPartials <= size; j += kPartials) {
    for (Index p = 0; p < kPartials; ++p) {
      partials[p] += row[j + p];
      column_sums[j + p] += row[j + p];
    }
  }
  for (; j < size; ++j) {
    sum += row[j];
    column_sums[j] += row[j];
  }
  for (const double partial : partials) sum += partial;
  return sum;
}

template <typename T>
void double_center(Matrix<const T> gram, Matrix<T> out) {
  const Index n = gram.rows;
  Block<double> row_sums(1, n), column_sums(1, n);
  double total = 0;
  for (Index i = 0; i < n; ++i) total += row_sums[0][i] = add_row(gram[i], n, column_sums[0]);
  if (!std::isfinite(total)) throw std::invalid_argument("K holds NaN or infinity");

  Block<T> column_means(1, n);
  for (Index j = 0; j < n; ++j) column_means[0][j] = static_cast<T>(column_sums[0][j] / n);
  // Backwards, because the last rows are still in the cache.
  for (Index i = n - 1; i >= 0; --i) {
    const T shift = static_cast<T>((row_sums[0][i] - total / n) / n);
    const T *from = gram[i], *means = column_means[0];
    T* to = out[i];
    for (Index j = 0; j < n; ++j) to[j] = from[j] - means[j] - shift;
  }
}

}  // namespace fastspk::FASTSPK_LEVEL
