// Gaussian mixtures with diagonal covariances.
#pragma once

#include "fastspk/view.hpp"

namespace fastspk {

template <typename T>
struct Mixture {
  Span<const T> weights;      // at least 0
  Matrix<const T> means;      // (components, dimensions)
  Matrix<const T> variances;  // above 0
};

// Posterior-weighted sums over rows. The moments are taken about each component's own mean.
struct Moments {
  Span<double> counts;
  Matrix<double> first;   // (components, dimensions)
  Matrix<double> second;  // the same, or with no columns to skip it
};

// The log-likelihood of each row of x.
template <typename T>
void gmm_log_likelihood(Matrix<const T> x, Mixture<T> mixture, Span<T> out);

// The (rows, components) posterior probabilities.
template <typename T>
void gmm_posteriors(Matrix<const T> x, Mixture<T> mixture, Matrix<T> out);

// Fills `out` without storing the posteriors, and returns the total log-likelihood.
template <typename T>
double gmm_statistics(Matrix<const T> x, Mixture<T> mixture, Moments out);

// A row for each segment of x: the MAP shifts of the means, each times sqrt(weight / variance), scaled
// together to length 1. `relevance` rows move a mean half way.
template <typename T>
void gmm_supervector(Matrix<const T> x, Lengths lengths, Mixture<T> mixture, double relevance, Matrix<T> out);

}  // namespace fastspk
