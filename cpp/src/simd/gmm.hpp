// Distances, log-sum-exp and statistics of a diagonal mixture, fused over one panel of rows at a time.
#pragma once

#include <cmath>
#include <limits>

#include "fastspk/gmm.hpp"
#include "simd/log.hpp"
#include "simd/product.hpp"

namespace fastspk::FASTSPK_LEVEL {

// (scale * x - shift)^2 costs the same two multiply-adds as the expanded square, and does not cancel.
template <typename T>
struct DistanceTerm {
  static constexpr int kTileRows = 4;
  Rows<const T> scales;
  Rows<const T> shifts;

  FASTSPK_INLINE Vec<T> operator()(Vec<T> sum, Index component, Index d, Vec<T> x) const {
    const Vec<T> gap = scales[component][d] * x - shifts[component][d];
    return sum + gap * gap;
  }
};

// The log of a product, with a logarithm only when the running product nears the end of its range.
template <typename T>
double log_product(const T* factors, Index count) {
  double product = 1, log_sum = 0;
  for (Index i = 0; i < count; ++i) {
    const double next = product * factors[i];
    if (next > 1e-200 && next < 1e200) {
      product = next;
    } else {
      log_sum += std::log(product);
      product = factors[i];
    }
  }
  return log_sum + std::log(product);
}

template <typename T>
class MixtureScorer {
 public:
  // `rows` is the most that will be scored in all.
  MixtureScorer(Mixture<T> mixture, Index rows)
      : components_(mixture.means.rows),
        dimensions_(mixture.means.cols),
        centre_(1, dimensions_),
        scales_(components_, dimensions_),
        shifts_(components_, dimensions_),
        constants_(1, components_),
        panel_(dimensions_, std::min(kPanelWidth, rows)),
        odds_(components_, std::min(kPanelWidth, rows)) {
    // ln of the peak density of a Gaussian whose scale is 1, which is sqrt(ln 2 / pi).
    constexpr double kLogUnitDensity = -0.7556214032155323;
    T total_weight = 0;
    for (Index k = 0; k < components_; ++k) total_weight += mixture.weights[k];
    for (Index k = 0; k < components_; ++k) {
      add_scaled(centre_[0], mixture.means[k], mixture.weights[k] / total_weight, dimensions_);
    }
    // A run of components at a time, since one row may be too short to vectorise well.
    const Index run = std::clamp<Index>(2048 / dimensions_, 1, components_);
    Block<T> scales(1, run * dimensions_), logs(1, run * dimensions_), ones(1, dimensions_);
    std::fill_n(ones[0], dimensions_, T(1));
    for (Index first = 0; first < components_; first += run) {
      const Index count = std::min(run, components_ - first), size = count * dimensions_;
      const T* variances = mixture.variances[first];
      for (Index i = 0; i < size; ++i) scales[0][i] = T(std::sqrt(0.5 / kLn2)) / std::sqrt(variances[i]);
      for (Index i = 0; i < size; i += kLanes<T>) store(logs[0] + i, log_positive<T>(load(scales[0] + i)));
      for (Index k = first, at = 0; k < first + count; ++k, at += dimensions_) {
        for_each_vector<T>(dimensions_, [&](Index d, auto lanes) {
          const auto scale = lanes.load(scales[0] + at + d);
          lanes.store(scales_[k] + d, scale);
          lanes.store(shifts_[k] + d,
                      scale * (lanes.load(mixture.means[k] + d) - lanes.load(centre_[0] + d)));
        });
        const double log_density = dot(logs[0] + at, ones[0], dimensions_) + dimensions_ * kLogUnitDensity;
        constants_[0][k] = static_cast<T>((std::log(mixture.weights[k]) + log_density) / kLn2);
      }
    }
  }

  // Takes up to kPanelWidth rows, which the other methods then describe.
  void score(Rows<const T> x, Index count) {
    // Odds this small are nothing, and their products would be subnormal.
    constexpr T kLog2Floor = std::numeric_limits<T>::min_exponent * 2 / 3;
    count_ = count;
    transpose(x, count, dimensions_, panel_);
    for (Index d = 0; d < dimensions_; ++d) {
      for (Index j = 0; j < count; j += kLanes<T>) store(panel_[d] + j, load(panel_[d] + j) - centre_[0][d]);
    }
    sum_terms(DistanceTerm<T>{scales_.view(), shifts_.view()}, components_, dimensions_, count, panel_.view(),
              odds_);
    for (Index j = 0; j < count; j += kLanes<T>) {
      Vec<T> peak = splat(std::numeric_limits<T>::lowest()), total{};
      for (Index k = 0; k < components_; ++k) peak = larger(peak, constants_[0][k] - load(odds_[k] + j));
      for (Index k = 0; k < components_; ++k) {
        const Vec<T> odds = exp2_negative<T>(constants_[0][k] - load(odds_[k] + j) - peak, kLog2Floor);
        store(odds_[k] + j, odds);
        total += odds;
      }
      store(peaks_ + j, peak);
      store(totals_ + j, total);
    }
  }

  T log_likelihood(Index row) const { return peaks_[row] * T(kLn2) + std::log(totals_[row]); }

  double total_log_likelihood() const {
    double peaks = 0;
    for (Index j = 0; j < count_; ++j) peaks += peaks_[j];
    return peaks * kLn2 + log_product(totals_, count_);
  }

  // (components, rows), with zeros in the lanes past the last row. Call it once after score().
  Rows<const T> posteriors() {
    std::fill(totals_ + count_, totals_ + kPanelWidth, T(0));
    for (Index j = 0; j < count_; j += kLanes<T>) {
      const Vec<T> total = load(totals_ + j), share = total > 0 ? 1 / total : Vec<T>{};
      for (Index k = 0; k < components_; ++k) store(odds_[k] + j, load(odds_[k] + j) * share);
    }
    return odds_.view();
  }

  const T* centre() const { return centre_[0]; }
  Rows<const T> scales() const { return scales_.view(); }
  Rows<const T> shifts() const { return shifts_.view(); }

 private:
  Index components_, dimensions_, count_ = 0;
  Block<T> centre_, scales_, shifts_, constants_, panel_, odds_;
  T peaks_[kPanelWidth], totals_[kPanelWidth];
};

template <typename T>
void gmm_log_likelihood(Matrix<const T> x, Mixture<T> mixture, Span<T> out) {
  MixtureScorer<T> scorer(mixture, x.rows);
  for (Index first = 0; first < x.rows; first += kPanelWidth) {
    const Index count = std::min(kPanelWidth, x.rows - first);
    scorer.score(rows_of(x).from(first), count);
    for (Index j = 0; j < count; ++j) out[first + j] = scorer.log_likelihood(j);
  }
}

template <typename T>
void gmm_posteriors(Matrix<const T> x, Mixture<T> mixture, Matrix<T> out) {
  MixtureScorer<T> scorer(mixture, x.rows);
  for (Index first = 0; first < x.rows; first += kPanelWidth) {
    const Index count = std::min(kPanelWidth, x.rows - first);
    scorer.score(rows_of(x).from(first), count);
    transpose(scorer.posteriors(), out.cols, count, rows_of(out).from(first));
  }
}

// Posterior-weighted sums, in T, of 1 and of the rows about the scorer's centre, then of their squares.
template <typename T>
class MomentSums {
 public:
  MomentSums(Index rows, Index components, Index dimensions, bool squares)
      : components_(components),
        width_(squares ? 2 * dimensions : dimensions),
        powers_(std::min(kPanelWidth, rows), width_),
        sums_(components, width_),
        counts_(components, kLanes<T>) {}

  // Starts afresh with one or more rows, and calls scored() after the scorer has taken each panel of them.
  template <typename Scored>
  void gather(MixtureScorer<T>& scorer, Matrix<const T> x, Scored scored) {
    const T* centre = scorer.centre();
    for (Index first = 0; first < x.rows; first += kPanelWidth) {
      const Index count = std::min(kPanelWidth, x.rows - first);
      scorer.score(rows_of(x).from(first), count);
      scored();
      const Rows<const T> posteriors = scorer.posteriors();
      for (Index j = 0; j < count; ++j) {
        for_each_vector<T>(x.cols, [&, row = x[first + j], powers = powers_[j]](Index d, auto lanes) {
          const auto centred = lanes.load(row + d) - lanes.load(centre + d);
          lanes.store(powers + d, centred);
          if (width_ > x.cols) lanes.store(powers + x.cols + d, centred * centred);
        });
      }
      multiply(posteriors, components_, count, width_, powers_.view(), sums_,
               first ? Output::add : Output::overwrite);
      for (Index k = 0; k < components_; ++k) {
        Vec<T> mass = first ? load(counts_[k]) : Vec<T>{};
        for (Index j = 0; j < count; j += kLanes<T>) mass += load(posteriors[k] + j);
        store(counts_[k], mass);
      }
    }
  }

  T count(Index component) const { return sum_lanes<T>(load(counts_[component])); }
  const T* sums(Index component) const { return sums_[component]; }

 private:
  Index components_, width_;
  Block<T> powers_, sums_, counts_;
};

template <typename T>
double gmm_statistics(Matrix<const T> x, Mixture<T> mixture, Moments out) {
  // Sums stay in T for this many rows, and then join the totals in double.
  constexpr Index kRun = 8 * kPanelWidth;
  const Index components = mixture.means.rows, dimensions = x.cols;
  const bool squares = out.second.cols > 0;
  MixtureScorer<T> scorer(mixture, x.rows);
  MomentSums<T> run(x.rows, components, dimensions, squares);
  std::fill_n(out.counts.data, components, 0.0);
  for (const Matrix<double> totals : {out.first, out.second})
    std::fill_n(totals.data, components * totals.cols, 0.0);
  double log_likelihood = 0;

  for (Index first = 0; first < x.rows; first += kRun) {
    run.gather(scorer, x.slice(first, std::min(kRun, x.rows - first)),
               [&] { log_likelihood += scorer.total_log_likelihood(); });
    for (Index k = 0; k < components; ++k) {
      // The sums are about the common centre: move them to the component's mean.
      const double count = run.count(k);
      const T *sums = run.sums(k), *means = mixture.means[k], *centre = scorer.centre();
      out.counts[k] += count;
      for (Index d = 0; d < dimensions; ++d) {
        const double offset = double{means[d]} - centre[d], moved = sums[d] - count * offset;
        out.first[k][d] += moved;
        if (squares) out.second[k][d] += sums[dimensions + d] - offset * (sums[d] + moved);
      }
    }
  }
  return log_likelihood;
}

template <typename T>
void gmm_supervector(Matrix<const T> x, Lengths lengths, Mixture<T> mixture, double relevance,
                     Matrix<T> out) {
  MixtureScorer<T> scorer(mixture, x.rows);
  MomentSums<T> moments(x.rows, mixture.means.rows, x.cols, false);
  for (Index s = 0, first = 0; s < lengths.size; first += lengths[s++]) {
    moments.gather(scorer, x.slice(first, lengths[s]), [] {});
    for (Index k = 0; k < mixture.means.rows; ++k) {
      const T count = moments.count(k), gain = std::sqrt(mixture.weights[k]) / (count + T(relevance));
      // The scorer's scales are 1 / sqrt(variance) but for a common factor, which the length takes out.
      const T *sums = moments.sums(k), *scales = scorer.scales()[k], *shifts = scorer.shifts()[k];
      for_each_vector<T>(x.cols, [=, to = out[s] + k * x.cols](Index d, auto lanes) {
        lanes.store(to + d,
                    gain * (lanes.load(scales + d) * lanes.load(sums + d) - count * lanes.load(shifts + d)));
      });
    }
    const T scale = 1 / (std::sqrt(dot<T>(out[s], out[s], out.cols)) + std::numeric_limits<float>::min());
    for (Index i = 0; i < out.cols; ++i) out[s][i] *= scale;
  }
}

}  // namespace fastspk::FASTSPK_LEVEL
