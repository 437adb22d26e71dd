// RBF Gram matrices and their centring.
#pragma once

#include "fastspk/view.hpp"

namespace fastspk {

// out[i][j] = exp(-gamma |x[i] - y[j]|^2). If x and y are one view, the diagonal is exactly 1.
template <typename T>
void rbf_gram(Matrix<const T> x, Matrix<const T> y, double gamma, Matrix<T> out);

// out = rbf_gram(x, basis) * coefficients, with only a cache-sized tile of the Gram matrix alive at a time.
template <typename T>
void rbf_project(Matrix<const T> x, Matrix<const T> basis, Matrix<const T> coefficients, double gamma,
                 Matrix<T> out);

// out = gram - row means - column means + grand mean. `out` may be `gram`.
template <typename T>
void double_center(Matrix<const T> gram, Matrix<T> out);

}  // namespace fastspk
