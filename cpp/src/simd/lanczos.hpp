// Block Lanczos with full reorthogonalisation and thick restarts.
//
// A product with a large matrix is bound by memory, so a block of four vectors costs what one does.
// The basis V is kept as rows, with V A V' beside it.
#pragma once

#include <cmath>
#include <limits>
#include <random>
#include <string>

#include "simd/dense_eigen.hpp"
#include "simd/symmetric_product.hpp"

namespace fastspk::FASTSPK_LEVEL {

// The residual that counts as converged, as a share of the largest eigenvalue.
template <typename T>
inline constexpr double kTolerance = 32 * std::numeric_limits<T>::epsilon();

// Room for the wanted vectors to converge, usually with no restart.
constexpr Index basis_capacity(Index wanted, Index block) {
  return (3 * wanted + 48) / block * block + 2 * block;
}

// The factor that brings a matrix's entries near 1, so that no square overflows or vanishes.
template <typename T>
T unit_scale(Rows<const T> values, Index rows, Index cols) {
  T largest = 0;
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) {
      if (!std::isfinite(values[i][j])) throw std::invalid_argument("A holds NaN or infinity");
      largest = std::max(largest, std::abs(values[i][j]));
    }
  }
  return largest >= std::numeric_limits<T>::min() ? 1 / largest : 1;
}

template <typename T>
class BlockLanczos {
 public:
  BlockLanczos(Matrix<const T> a, Index wanted, Index block)
      : a_(a),
        n_(a.rows),
        wanted_(wanted),
        block_(block),
        capacity_(basis_capacity(wanted, block)),
        basis_(capacity_ + block, n_ + kSkew),
        image_(block, n_ + kSkew),
        overlaps_(block, capacity_),
        leak_(block, block),
        projected_(capacity_, capacity_) {}

  void solve(Span<T> values, Matrix<T> vectors, int max_restarts) {
    for (Index i = 0; i < block_; ++i) randomise(basis_[i]);
    orthonormalise_next();
    Index hopeful = 2 * wanted_;
    for (int restarts = 0;;) {
      // A check costs size^3. It waits until the products have cost much more, or it stands to succeed.
      double work = 0;
      do {
        extend();
        work += static_cast<double>(n_) * n_ * block_;
      } while (!full() && size_ < hopeful &&
               (size_ < 2 * wanted_ || work < kCheckCost * size_ * size_ * size_));

      const DenseEigen ritz(projected_.view(), size_);
      const Block<double> leading = ritz.vectors(wanted_);
      const Index missing = unconverged(leading.view(), ritz.spectral_radius());
      if (missing == 0) {
        for (Index i = 0; i < wanted_; ++i) values[i] = static_cast<T>(ritz.value(i) / scale_);
        copy_rows(ritz_vectors(leading.view(), wanted_).view(), wanted_, n_, rows_of(vectors));
        radius_ = ritz.spectral_radius() / scale_;
        return;
      }
      hopeful = size_ + kVectorsPerPair * missing + kSpareBlocks * block_;
      if (!full()) continue;
      if (restarts++ >= max_restarts) {
        throw ConvergenceError("Lanczos did not converge in " + std::to_string(max_restarts) + " restarts");
      }
      restart(ritz);
    }
  }

  // A block of b vectors finds at most b copies of an eigenvalue. If it found that many above the last
  // wanted value, there may be more.
  bool may_have_missed_copies(Span<T> values) const {
    const double resolution = 4 * kTolerance<T> * radius_;
    for (Index i = 0; i + block_ < wanted_; ++i) {
      if (values[i] - values[i + block_ - 1] <= resolution && values[i] - values[wanted_ - 1] > resolution)
        return true;
    }
    return false;
  }

 private:
  static constexpr double kCheckCost = 60;
  // On Gram matrices, about what it takes for the pairs that are missing to converge.
  static constexpr Index kVectorsPerPair = 2, kSpareBlocks = 2;
  // Rows a power of two apart would all fall in one cache set.
  static constexpr Index kSkew = kCacheLine / sizeof(T);

  bool full() const { return size_ + block_ > capacity_; }

  // Takes the next block Q into the basis, and makes the one after it from A Q.
  void extend() {
    symmetric_product(basis_.from(size_).view(), block_, a_, image_);
    if (size_ == 0) scale_ = unit_scale(image_.view(), block_, n_);
    for (Index i = 0; i < block_ * image_.stride; ++i) image_.data[i] *= scale_;
    size_ += block_;
    copy_rows(image_.view(), block_, n_, basis_.from(size_));
    subtract_basis();
    for (Index i = 0; i < block_; ++i) {
      const Index row = size_ - block_ + i;
      for (Index j = 0; j < size_; ++j) projected_[row][j] = projected_[j][row] = -overlaps_[i][j];
    }
    orthonormalise_next();
    dot_rows(basis_.from(size_).view(), block_, image_.view(), block_, n_, leak_);
  }

  // Removes the basis from the next block, and leaves minus the coefficients in overlaps_.
  void subtract_basis() {
    const Rows<T> next = basis_.from(size_);
    dot_rows(next.view(), block_, basis_.view(), size_, n_, overlaps_);
    for (Index i = 0; i < block_ * overlaps_.stride; ++i) overlaps_.data[i] = -overlaps_.data[i];
    multiply(overlaps_.view(), block_, size_, n_, basis_.view(), next, Output::add);
  }

  // Gram-Schmidt leaves an error in proportion to what it removed, so it repeats until it removes little.
  void orthonormalise_next() {
    normalise_next();
    do subtract_basis();
    while (normalise_next() < T(0.5));
  }

  // Gram-Schmidt within the next block. Returns the shortest length that was left of a vector.
  T normalise_next() {
    T shortest = std::numeric_limits<T>::max();
    for (Index i = size_; i < size_ + block_; ++i) {
      T* v = basis_[i];
      for (Index j = size_; j < i; ++j) add_scaled(v, basis_[j], -dot(v, basis_[j], n_), n_);
      T length = std::sqrt(dot(v, v, n_));
      if (!std::isfinite(length)) throw std::invalid_argument("A holds values too large to multiply");
      shortest = std::min(shortest, length);
      // Breakdown: the basis spans an invariant subspace, and any new direction will do.
      if (length <= std::numeric_limits<T>::epsilon()) {
        randomise(v);
        length = std::sqrt(dot(v, v, n_));
      }
      for (Index j = 0; j < n_; ++j) v[j] *= 1 / length;
    }
    return shortest;
  }

  void randomise(T* v) {
    for (Index j = 0; j < n_; ++j) v[j] = static_cast<T>(random_()) / static_cast<T>(random_.max()) - T(0.5);
  }

  // A V' s - value V' s is what the last block's part of s leaks into the next block.
  Index unconverged(Rows<const double> leading, double radius) const {
    Index count = 0;
    for (Index rank = 0; rank < wanted_; ++rank) {
      double squares = 0;
      for (Index i = 0; i < block_; ++i) {
        double leak = 0;
        for (Index j = 0; j < block_; ++j) leak += leak_[i][j] * leading[size_ - block_ + j][rank];
        squares += leak * leak;
      }
      count += std::sqrt(squares) > kTolerance<T> * radius;
    }
    return count;
  }

  Block<T> ritz_vectors(Rows<const double> leading, Index count) const {
    Block<T> rotation(size_, count), vectors(count, n_);
    for (Index i = 0; i < size_; ++i) std::copy_n(leading[i], count, rotation[i]);
    multiply_transposed(rotation.view(), count, size_, n_, basis_.view(), vectors);
    return vectors;
  }

  // Keeps the best Ritz vectors, and some beyond the wanted ones to widen the gap that sets the pace.
  void restart(const DenseEigen& ritz) {
    const Index kept = wanted_ + (capacity_ - wanted_) / 4;
    copy_rows(ritz_vectors(ritz.vectors(kept).view(), kept).view(), kept, n_, basis_);
    copy_rows(basis_.from(size_).view(), block_, n_, basis_.from(kept));
    std::fill(projected_[0], projected_[capacity_], 0.0);
    for (Index rank = 0; rank < kept; ++rank) projected_[rank][rank] = ritz.value(rank);
    size_ = kept;
  }

  Matrix<const T> a_;
  Index n_, wanted_, block_, capacity_, size_ = 0;
  Block<T> basis_, image_, overlaps_, leak_;
  Block<double> projected_;
  T scale_ = 1;
  double radius_ = 0;
  std::mt19937 random_;
};

template <typename T>
void solve_densely(Matrix<const T> a, Span<T> values, Matrix<T> vectors) {
  const double scale = unit_scale(rows_of(a), a.rows, a.rows);
  Block<double> scaled(a.rows, a.rows);
  for (Index i = 0; i < a.rows; ++i) {
    for (Index j = 0; j <= i; ++j) scaled[i][j] = scaled[j][i] = a[i][j] * scale;
  }
  const DenseEigen eigen(scaled.view(), a.rows);
  const Block<double> columns = eigen.vectors(values.size);
  for (Index rank = 0; rank < values.size; ++rank) {
    values[rank] = static_cast<T>(eigen.value(rank) / scale);
    for (Index i = 0; i < a.rows; ++i) vectors[rank][i] = static_cast<T>(columns[i][rank]);
  }
}

template <typename T>
void top_eigenpairs(Matrix<const T> a, Span<T> values, Matrix<T> vectors, int max_restarts) {
  for (Index block = kDotRows;; block *= 4) {
    if (basis_capacity(values.size, block) + 2 * block > a.rows) return solve_densely(a, values, vectors);
    BlockLanczos<T> lanczos(a, values.size, block);
    lanczos.solve(values, vectors, max_restarts);
    if (!lanczos.may_have_missed_copies(values)) return;
  }
}

}  // namespace fastspk::FASTSPK_LEVEL
