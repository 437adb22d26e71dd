// Scratch matrices laid out for vectors, and the transpose that moves data in and out of them.
#pragma once

#include <algorithm>
#include <memory>

#include "simd/vector.hpp"

namespace fastspk::FASTSPK_LEVEL {

// Rows that lie `stride` apart, of a length that the context gives.
template <typename T>
struct Rows {
  T* data;
  Index stride;

  T* operator[](Index row) const { return data + row * stride; }
  Rows from(Index row, Index col = 0) const { return {data + row * stride + col, stride}; }
  Rows<const T> view() const { return {data, stride}; }
};

template <typename T>
Rows<T> rows_of(Matrix<T> matrix) {
  return {matrix.data, matrix.cols};
}

// Zeroed, aligned rows, padded to whole vectors so that loops need no remainder.
template <typename T>
class Block : public Rows<T> {
 public:
  Block(Index rows, Index cols)
      : Rows<T>{nullptr, whole_vectors<T>(cols)}, storage_(new Aligned[rows * this->stride / kLanes<T>]()) {
    this->data = reinterpret_cast<T*>(storage_.get());
  }

 private:
  struct alignas(kVectorBytes) Aligned {
    T lanes[kLanes<T>];
  };
  std::unique_ptr<Aligned[]> storage_;
};

template <typename T>
FASTSPK_INLINE void transpose_square(Rows<const T> from, Rows<T> to) {
  constexpr int n = kLanes<T>;
  Vec<T> rows[n], zipped[n];
  FASTSPK_UNROLL
  for (int i = 0; i < n; ++i) rows[i] = load(from[i]);
  // log2(n) perfect shuffles are a transpose.
  FASTSPK_UNROLL
  for (int span = 1; span < n; span *= 2) {
    FASTSPK_UNROLL
    for (int i = 0; i < n / 2; ++i) {
      zipped[2 * i] = zip<0, T>(rows[i], rows[i + n / 2]);
      zipped[2 * i + 1] = zip<1, T>(rows[i], rows[i + n / 2]);
    }
    FASTSPK_UNROLL
    for (int i = 0; i < n; ++i) rows[i] = zipped[i];
  }
  FASTSPK_UNROLL
  for (int i = 0; i < n; ++i) store(to[i], rows[i]);
}

// to[j][i] = from[i][j]
template <typename T>
void transpose(Rows<const T> from, Index rows, Index cols, Rows<T> to) {
  constexpr Index n = kLanes<T>;
  if (rows < n || cols < n) {
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < cols; ++j) to[j][i] = from[i][j];
    }
    return;
  }
  // The last square of a row or column overlaps the one before it.
  for (Index i = 0; i < rows; i += n) {
    for (Index j = 0; j < cols; j += n) {
      const Index row = std::min(i, rows - n), col = std::min(j, cols - n);
      transpose_square(from.from(row, col), to.from(col, row));
    }
  }
}

template <typename T>
void copy_rows(Rows<const T> from, Index rows, Index cols, Rows<T> to) {
  for (Index i = 0; i < rows; ++i) std::copy_n(from[i], cols, to[i]);
}

}  // namespace fastspk::FASTSPK_LEVEL
