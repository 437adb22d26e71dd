// The largest eigenpairs of a symmetric matrix.
#pragma once

#include <stdexcept>

#include "fastspk/view.hpp"

namespace fastspk {

struct ConvergenceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr int kDefaultMaxRestarts = 1000;

// Fills `values` with the largest eigenvalues, descending and with their multiplicities, and the rows of
// `vectors` with orthonormal eigenvectors. Throws ConvergenceError rather than return a rough answer.
template <typename T>
void top_eigenpairs(Matrix<const T> a, Span<T> values, Matrix<T> vectors,
                    int max_restarts = kDefaultMaxRestarts);

}  // namespace fastspk
