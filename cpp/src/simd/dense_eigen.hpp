// The eigenpairs of a small symmetric matrix: Householder reduction, then implicit QR with Wilkinson's
// shift (Golub and Van Loan, Matrix Computations, section 8.3). Both are recorded, and played back on only
// the vectors that are wanted.
#pragma once

#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "fastspk/lanczos.hpp"
#include "simd/product.hpp"

namespace fastspk::FASTSPK_LEVEL {

class DenseEigen {
 public:
  // The entries of `matrix` must be near enough to 1 that their squares are in range.
  DenseEigen(Rows<const double> matrix, Index size)
      : size_(size), reflections_(size, size), diagonal_(size), coupling_(size), order_(size) {
    tridiagonalise(matrix);
    diagonalise();
    std::iota(order_.begin(), order_.end(), 0);
    std::stable_sort(order_.begin(), order_.end(),
                     [&](Index a, Index b) { return diagonal_[a] > diagonal_[b]; });
  }

  // Rank 0 is the largest.
  double value(Index rank) const { return diagonal_[order_[rank]]; }
  double spectral_radius() const { return std::max(value(0), -value(size_ - 1)); }

  // The (size, count) leading eigenvectors, as columns.
  Block<double> vectors(Index count) const {
    Block<double> z(size_, count), overlaps(1, count);
    for (Index rank = 0; rank < count; ++rank) z[order_[rank]][rank] = 1;
    for (auto turn = rotations_.rbegin(); turn != rotations_.rend(); ++turn) {
      const auto [row, c, s] = *turn;
      double *upper = z[row], *lower = z[row + 1];
      for (Index j = 0; j < count; j += kLanes<double>) {
        const Vec<double> u = load(upper + j), l = load(lower + j);
        store(upper + j, c * u - s * l);
        store(lower + j, c * l + s * u);
      }
    }
    for (Index i = 1; i < size_; ++i) {
      multiply(reflections_.from(i).view(), 1, i, count, z.view(), overlaps);
      for (Index j = 0; j < i; ++j) add_scaled(z[j], overlaps[0], -reflections_[i][j], z.stride);
    }
    return z;
  }

 private:
  struct Rotation {
    Index row;
    double cosine, sine;
  };
  static constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

  // From the last row up, a reflection I - v v' clears each row left of its subdiagonal.
  void tridiagonalise(Rows<const double> matrix) {
    const Rows<double> a = reflections_;
    Block<double> work(1, size_);
    copy_rows(matrix, size_, size_, a);
    double* w = work[0];
    for (Index i = size_ - 1; i >= 0; --i) {
      double* v = a[i];
      const Index padded = whole_vectors<double>(i);
      diagonal_[i] = v[i];
      std::fill(v + i, v + a.stride, 0.0);
      const double norm = std::sqrt(dot(v, v, padded));
      if (norm < kEpsilon * kEpsilon) {
        std::fill_n(v, i, 0.0);
        continue;
      }
      coupling_[i - 1] = -std::copysign(norm, v[i - 1]);
      v[i - 1] -= coupling_[i - 1];
      const double scale = 1 / std::sqrt(norm * std::abs(v[i - 1]));
      for (Index j = 0; j < i; ++j) v[j] *= scale;
      multiply(a.from(i).view(), 1, i, i, a.view(), work);
      add_scaled(w, v, -dot(w, v, padded) / 2, padded);
      for (Index j = 0; j < i; ++j) {
        const double vj = v[j], wj = w[j];
        for (Index k = 0; k < padded; k += kLanes<double>)
          store(a[j] + k, load(a[j] + k) - vj * load(w + k) - wj * load(v + k));
      }
    }
  }

  void diagonalise() {
    // Wilkinson's shift needs two or three sweeps an eigenvalue.
    constexpr Index kMaxSweepsEach = 40;
    double norm = 0;
    for (Index i = 0; i < size_; ++i) norm = std::max(norm, std::abs(diagonal_[i]) + std::abs(coupling_[i]));
    rotations_.reserve(size_ * size_);
    Index sweeps = 0;
    for (Index last = size_ - 1; last > 0;) {
      Index first = last;
      while (first > 0 && std::abs(coupling_[first - 1]) > kEpsilon * norm) --first;
      if (first == last) {
        --last;
      } else if (++sweeps > kMaxSweepsEach * size_) {
        throw ConvergenceError("the tridiagonal QR iteration did not converge");
      } else {
        sweep(first, last);
      }
    }
  }

  // Chases the shift's bulge down the unreduced block [first, last] with Givens rotations.
  void sweep(Index first, Index last) {
    double *d = diagonal_.data(), *e = coupling_.data();
    const double half_gap = (d[last - 1] - d[last]) / 2, corner = e[last - 1];
    const double shift =
        d[last] - corner * corner / (half_gap + std::copysign(std::hypot(half_gap, corner), half_gap));
    double x = d[first] - shift, bulge = e[first];
    for (Index i = first; i < last; ++i) {
      const double radius = std::sqrt(x * x + bulge * bulge);
      if (radius == 0) return;
      const double c = x / radius, s = bulge / radius;
      if (i > first) e[i - 1] = radius;
      const double mix = s * (d[i + 1] - d[i]) + 2 * c * e[i];
      d[i] += s * mix;
      d[i + 1] -= s * mix;
      x = e[i] = c * mix - e[i];
      if (i + 1 < last) {
        bulge = s * e[i + 1];
        e[i + 1] *= c;
      }
      rotations_.push_back({i, c, s});
    }
  }

  Index size_;
  Block<double> reflections_;
  std::vector<Rotation> rotations_;
  std::vector<double> diagonal_, coupling_;
  std::vector<Index> order_;
};

}  // namespace fastspk::FASTSPK_LEVEL
