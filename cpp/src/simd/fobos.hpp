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
// That product needs a padded copy of the rows, which costs as much as this many classes.
inline constexpr Index kCopyCost = 4;

// The (classes, rows) scores of a panel of rows.
template <typename T>
class PlainScorer {
 public:
  explicit PlainScorer(Matrix<const T> weights) : weights_(weights), panel_(weights.cols, kPanelWidth) {}

  void score(Matrix<const T> x, Rows<T> scores) {
    transpose(rows_of(x), x.rows, x.cols, panel_);
    multiply(rows_of(weights_), weights_.rows, x.cols, x.rows, panel_.view(), scores);
  }

 private:
  Matrix<const T> weights_;
  Block<T> panel_;
};

// The same for so few classes that the transpose would cost more than the product.
template <typename T>
struct DotScorer {
  Matrix<const T> weights;

  void score(Matrix<const T> x, Rows<T> scores) const {
    for (Index j = 0; j < x.rows; ++j) {
      for (Index c = 0; c < weights.rows; ++c) scores[c][j] = dot(weights[c], x[j], x.cols);
    }
  }
};

// The same through words. Only a score's side of 1 and -1 matters, so any too near them is taken in full.
template <typename T>
class WordScorer {
 public:
  explicit WordScorer(Matrix<const T> weights)
      : weights_(weights),
        depth_(word_count<T>(weights.cols)),
        weight_words_(weights.rows, depth_),
        row_words_(kPanelWidth, depth_),
        panel_(depth_, kPanelWidth),
        sums_(weights.rows, kPanelWidth),
        weight_units_(weights.rows) {
    for (Index c = 0; c < weights.rows; ++c)
      weight_units_[c] = to_words(weights[c], weights.cols, weight_words_[c]);
  }

  void score(Matrix<const T> x, Rows<T> scores) {
    T row_units[kPanelWidth] = {};
    for (Index j = 0; j < x.rows; ++j) row_units[j] = to_words(x[j], x.cols, row_words_[j]);
    transpose(row_words_.view(), x.rows, depth_, panel_);
    multiply(weight_words_.view(), weights_.rows, depth_, x.rows, panel_.view(), sums_);
    const T error = word_product_error<T>(x.cols);
    for (Index c = 0; c < weights_.rows; ++c) {
      const T weight_unit = weight_units_[c];
      const Word<T>* sums = sums_[c];
      T* own = scores[c];
      // Lanes past the last row have a unit of 0, and so are never unsure.
      std::uint64_t unsure = 0;
      for (Index j = 0; j < x.rows; j += kLanes<T>) {
        const Vec<T> unit = load(row_units + j) * weight_unit, rough = from_words<T>(load(sums + j)) * unit;
        const Vec<T> gap = larger(rough, -rough) - 1;
        store(own + j, rough);
        unsure |= lane_bits<T>(larger(gap, -gap) < error * unit) << j;
      }
      for_each_bit(unsure, [&](int j) { own[j] = dot(weights_[c], x[j], x.cols); });
    }
  }

 private:
  Matrix<const T> weights_;
  Index depth_;
  Block<Word<T>> weight_words_, row_words_, panel_, sums_;
  std::vector<T> weight_units_;
};

// Turns each score into minus the hinge's gradient: +1 or -1 where the margin is violated, otherwise 0.
// Sets a bit of `violations` for each, and returns their number.
template <typename T>
Index hinge_gradients(Rows<T> scores, Index classes, const std::int64_t* labels, Index count,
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

// Minus the subgradient of the hinge losses, summed over the rows.
template <typename Scorer, typename T>
Block<T> hinge_descent(Matrix<const T> weights, Matrix<const T> x, const std::int64_t* labels) {
  const Index classes = weights.rows, most = std::min(kPanelWidth, x.rows);
  Scorer scorer{weights};
  Block<T> gradients(classes, most), rows(most, x.cols), descent(classes, x.cols);
  std::vector<std::uint64_t> violations(classes);
  for (Index first = 0; first < x.rows; first += kPanelWidth) {
    const Index count = std::min(kPanelWidth, x.rows - first);
    scorer.score(x.slice(first, count), gradients);
    if (hinge_gradients(gradients, classes, labels + first, count, violations.data()) * kSparseCost >
        (classes + kCopyCost) * count) {
      copy_rows(rows_of(x).from(first), count, x.cols, rows);
      multiply(gradients.view(), classes, count, x.cols, rows.view(), descent, Output::add);
      continue;
    }
    for (Index c = 0; c < classes; ++c) {
      for_each_bit(violations[c],
                   [&](int j) { add_scaled(descent[c], x[first + j], gradients[c][j], x.cols); });
    }
  }
  return descent;
}

template <typename T>
void fobos_step(Matrix<const T> weights, Matrix<const T> x, Span<const std::int64_t> labels, FobosStep step,
                Matrix<T> out) {
  const Index classes = weights.rows, dimensions = weights.cols;
  const Block<T> descent = [&] {
    if (classes <= 2 && dimensions >= 64) return hinge_descent<DotScorer<T>>(weights, x, labels.data);
    // Rounding both factors to words pays only if the product is large in every direction.
    if (kPaired<T> && std::min({classes, dimensions, x.rows}) >= 128)
      return hinge_descent<WordScorer<T>>(weights, x, labels.data);
    return hinge_descent<PlainScorer<T>>(weights, x, labels.data);
  }();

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
