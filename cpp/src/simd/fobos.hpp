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

// Minus the hinge's slope for each class and each row of a panel: +1 or -1 where the margin is violated.
// The margins come from words, and those too near 1 for that to settle are taken again in full.
template <typename T>
class HingeSlopes {
 public:
  explicit HingeSlopes(Matrix<const T> weights)
      : weights_(weights),
        depth_(word_count<T>(weights.cols)),
        weight_words_(weights.rows, depth_),
        row_words_(kPanelWidth, depth_),
        panel_(depth_, kPanelWidth),
        scores_(weights.rows, kPanelWidth),
        slopes_(weights.rows, kPanelWidth),
        weight_units_(weights.rows),
        violations_(weights.rows) {
    for (Index c = 0; c < weights.rows; ++c)
      weight_units_[c] = to_words(weights[c], weights.cols, weight_words_[c]);
  }

  // Takes up to kPanelWidth rows, and returns the number of violations.
  Index find(Matrix<const T> x, const std::int64_t* labels) {
    static_assert(kPanelWidth == 64, "a row of violations is one 64-bit word");
    T row_units[kPanelWidth] = {};
    Int<T> own[kPanelWidth] = {};
    std::copy_n(labels, x.rows, own);
    for (Index j = 0; j < x.rows; ++j) row_units[j] = to_words(x[j], x.cols, row_words_[j]);
    transpose(row_words_.view(), x.rows, depth_, panel_);
    multiply(weight_words_.view(), weights_.rows, depth_, x.rows, panel_.view(), scores_);

    const std::uint64_t present = ~std::uint64_t{0} >> (kPanelWidth - x.rows);
    const T error = word_product_error<T>(x.cols);
    Index total = 0;
    for (Index c = 0; c < weights_.rows; ++c) {
      std::uint64_t violated = 0, unsure = 0;
      T* slopes = slopes_[c];
      for (Index j = 0; j < x.rows; j += kLanes<T>) {
        const Vec<T> sign = load(own + j) == static_cast<Int<T>>(c) ? splat<T>(1) : splat<T>(-1);
        const Vec<T> unit = load(row_units + j) * weight_units_[c];
        const Vec<T> gap = sign * from_words<T>(load(scores_[c] + j)) * unit - 1;
        store(slopes + j, gap < 0 ? sign : Vec<T>{});
        violated |= lane_bits<T>(gap < 0) << j;
        unsure |= lane_bits<T>(larger(gap, -gap) < error * unit) << j;
      }
      for_each_bit(unsure & present, [&](int j) {
        const T sign = own[j] == c ? 1 : -1;
        const bool was_violated = slopes[j] != 0, is_violated = sign * dot(weights_[c], x[j], x.cols) < 1;
        slopes[j] = is_violated ? sign : 0;
        violated ^= std::uint64_t{was_violated != is_violated} << j;
      });
      violations_[c] = violated & present;
      total += __builtin_popcountll(violations_[c]);
    }
    return total;
  }

  Rows<const T> slopes() const { return slopes_.view(); }
  std::uint64_t violations(Index c) const { return violations_[c]; }

 private:
  Matrix<const T> weights_;
  Index depth_;
  Block<Word<T>> weight_words_, row_words_, panel_, scores_;
  Block<T> slopes_;
  std::vector<T> weight_units_;
  std::vector<std::uint64_t> violations_;
};

template <typename T>
void fobos_step(Matrix<const T> weights, Matrix<const T> x, Span<const std::int64_t> labels, FobosStep step,
                Matrix<T> out) {
  const Index classes = weights.rows, dimensions = weights.cols;
  HingeSlopes<T> hinge(weights);
  Block<T> rows(std::min(kPanelWidth, x.rows), dimensions), descent(classes, dimensions);

  for (Index first = 0; first < x.rows; first += kPanelWidth) {
    const Index count = std::min(kPanelWidth, x.rows - first);
    const Index violations = hinge.find(x.slice(first, count), labels.data + first);
    copy_rows(rows_of(x).from(first), count, dimensions, rows);
    if (violations * kSparseCost > classes * count) {
      multiply(hinge.slopes(), classes, count, dimensions, rows.view(), descent, Output::add);
      continue;
    }
    for (Index c = 0; c < classes; ++c) {
      for_each_bit(hinge.violations(c),
                   [&](int j) { add_scaled(descent[c], rows[j], hinge.slopes()[c][j], rows.stride); });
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
