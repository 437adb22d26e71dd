// The hinge-loss FOBOS step. Once training is under way few margins are violated, so the subgradient
// is a handful of row additions where NumPy needs a second matrix product.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "fastspk/fobos.hpp"
#include "simd/product.hpp"

namespace fastspk::FASTSPK_LEVEL {

// Adding a row costs about this many times its share of a dense product.
inline constexpr Index kSparseCost = 5;

// Turns each score into minus the hinge's slope: +1 or -1 where the margin is violated, otherwise 0.
// Sets a bit of `violations` for each, and returns their number.
template <typename T>
Index hinge_slopes(Rows<T> scores, Index classes, const std::int64_t* labels, Index count,
                   std::uint64_t* violations) {
  static_assert(kPanelWidth == 64, "a row of violations is one 64-bit word");
  Int<T> own[kPanelWidth] = {};
  std::copy_n(labels, count, own);
  Index total = 0;
  for (Index c = 0; c < classes; ++c) {
    std::uint64_t bits = 0;
    for (Index j = 0; j < count; j += kLanes<T>) {
      const Vec<T> sign = load(own + j) == static_cast<Int<T>>(c) ? splat<T>(1) : splat<T>(-1);
      const Vec<Int<T>> violated = sign * load(scores[c] + j) < 1;
      store(scores[c] + j, violated ? sign : Vec<T>{});
      bits |= lane_bits<T>(violated) << j;
    }
    violations[c] = bits & (~std::uint64_t{0} >> (kPanelWidth - count));
    total += __builtin_popcountll(violations[c]);
  }
  return total;
}

template <typename T>
void fobos_step(Matrix<const T> weights, Matrix<const T> x, Span<const std::int64_t> labels, FobosStep step,
                Matrix<T> out) {
  const Index classes = weights.rows, dimensions = weights.cols;
  Block<T> panel(dimensions, kPanelWidth), slopes(classes, kPanelWidth);
  Block<T> rows(std::min(kPanelWidth, x.rows), dimensions), descent(classes, dimensions);
  std::vector<std::uint64_t> violations(classes);

  for (Index first = 0; first < x.rows; first += kPanelWidth) {
    const Index count = std::min(kPanelWidth, x.rows - first);
    transpose(rows_of(x).from(first), count, dimensions, panel);
    multiply(rows_of(weights), classes, dimensions, count, panel.view(), slopes);
    if (hinge_slopes(slopes, classes, labels.data + first, count, violations.data()) * kSparseCost >
        classes * count) {
      copy_rows(rows_of(x).from(first), count, dimensions, rows);
      multiply(slopes.view(), classes, count, dimensions, rows.view(), descent, Output::add);
      continue;
    }
    for (Index c = 0; c < classes; ++c) {
      for (std::uint64_t bits = violations[c]; bits != 0; bits &= bits - 1) {
        const int j = __builtin_ctzll(bits);
        add_scaled(descent[c], x[first + j], slopes[c][j], dimensions);
      }
    }
  }

  // Both proximal steps in one form: L1 only cuts, L2 only shrinks.
  const double strength = step.step * step.alpha;
  const T cut = step.penalty == Penalty::l1 ? static_cast<T>(strength) : 0;
  const T shrink = step.penalty == Penalty::l2 ? static_cast<T>(1 / (1 + strength)) : 1;
  const T rate = static_cast<T>(step.step / x.rows);
  for (Index c = 0; c < classes; ++c) {
    for (Index d = 0; d < dimensions; ++d) {
      const T moved = weights[c][d] + rate * descent[c][d];
      out[c][d] = (moved - smaller(larger(moved, -cut), cut)) * shrink;
    }
  }
}

}  // namespace fastspk::FASTSPK_LEVEL
