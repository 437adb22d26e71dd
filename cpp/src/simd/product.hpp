// Register-tiled matrix products, which every kernel's inner loop comes down to.
//
// The lanes run across the columns of a "panel", usually a transposed tile of the data, and the model's
// numbers are broadcast. So a model is read where it lies, and no odd dimension wastes lanes.
#pragma once

#include "simd/words.hpp"

namespace fastspk::FASTSPK_LEVEL {

inline constexpr int kTileVectors = kRegisters / 8;
// The data rows that a kernel takes at a time.
inline constexpr Index kPanelWidth = 64;

enum class Output { overwrite, add };

// A term is a function (sum, row, i, panel vector) -> new sum. This one makes a matrix product, with a
// left factor of any strides.
template <typename T>
struct ProductTerm {
  static constexpr int kTileRows = 6;
  const T* left;
  Index row_stride;
  Index depth_stride;

  FASTSPK_INLINE Vec<T> operator()(Vec<T> sum, Index row, Index i, Vec<T> x) const {
    return multiply_add(sum, splat(left[row * row_stride + i * depth_stride]), x);
  }
};

template <int Height, int Vectors, typename T, typename Term>
void sum_tile(Term term, Index row, Index depth, Rows<const T> panel, Rows<T> out, Output output) {
  Vec<T> sums[Height][Vectors];
  FASTSPK_UNROLL
  for (int r = 0; r < Height; ++r) {
    FASTSPK_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      sums[r][v] = output == Output::add ? load(out[row + r] + v * kLanes<T>) : Vec<T>{};
    }
  }
  for (Index i = 0; i < depth; ++i) {
    FASTSPK_UNROLL
    for (int r = 0; r < Height; ++r) {
      FASTSPK_UNROLL
      for (int v = 0; v < Vectors; ++v)
        sums[r][v] = term(sums[r][v], row + r, i, load(panel[i] + v * kLanes<T>));
    }
  }
  FASTSPK_UNROLL
  for (int r = 0; r < Height; ++r) {
    FASTSPK_UNROLL
    for (int v = 0; v < Vectors; ++v) store(out[row + r] + v * kLanes<T>, sums[r][v]);
  }
}

template <int Vectors, typename T, typename Term>
void sum_strip(Term term, Index rows, Index depth, Rows<const T> panel, Rows<T> out, Output output) {
  Index row = 0;
  for (; row + Term::kTileRows <= rows; row += Term::kTileRows) {
    sum_tile<Term::kTileRows, Vectors>(term, row, depth, panel, out, output);
  }
  if constexpr (Term::kTileRows > 4) {
    for (; row + 4 <= rows; row += 4) sum_tile<4, Vectors>(term, row, depth, panel, out, output);
  }
  for (; row + 2 <= rows; row += 2) sum_tile<2, Vectors>(term, row, depth, panel, out, output);
  if (row < rows) sum_tile<1, Vectors>(term, row, depth, panel, out, output);
}

// out[r][j] = the sum over i < depth of the term of (r, i, panel[i][j]). `width` is rounded up to vectors.
template <int Vectors = kTileVectors, typename T, typename Term>
void sum_terms(Term term, Index rows, Index depth, Index width, Rows<const T> panel, Rows<T> out,
               Output output = Output::overwrite) {
  Index left = whole_vectors<T>(width) / kLanes<T>, col = 0;
  // A last strip of one vector would wait on its own sums, so five vectors go as three and two.
  for (; left >= Vectors && (Vectors <= 2 || left != Vectors + 1);
       left -= Vectors, col += Vectors * kLanes<T>) {
    sum_strip<Vectors>(term, rows, depth, panel.from(0, col), out.from(0, col), output);
  }
  if constexpr (Vectors > 1) {
    sum_terms<Vectors - 1>(term, rows, depth, left * kLanes<T>, panel.from(0, col), out.from(0, col), output);
  }
}

// out = left * panel, where left is (rows, depth).
template <typename T>
void multiply(Rows<const T> left, Index rows, Index depth, Index width, Rows<const T> panel, Rows<T> out,
              Output output = Output::overwrite) {
  sum_terms(ProductTerm<T>{left.data, left.stride, 1}, rows, depth, width, panel, out, output);
}

// out = left' * panel, where left is (depth, rows).
template <typename T>
void multiply_transposed(Rows<const T> left, Index rows, Index depth, Index width, Rows<const T> panel,
                         Rows<T> out, Output output = Output::overwrite) {
  sum_terms(ProductTerm<T>{left.data, 1, left.stride}, rows, depth, width, panel, out, output);
}

template <int Few, int Many, typename T>
void dot_tile(Rows<const T> few, Rows<const T> many, Index length, Rows<T> out) {
  Vec<T> sums[Few][Many] = {};
  Index i = 0;
  for (; i + kLanes<T> <= length; i += kLanes<T>) {
    FASTSPK_UNROLL
    for (int m = 0; m < Many; ++m) {
      FASTSPK_UNROLL
      for (int f = 0; f < Few; ++f) sums[f][m] += load(few[f] + i) * load(many[m] + i);
    }
  }
  FASTSPK_UNROLL
  for (int f = 0; f < Few; ++f) sum_each<T>(sums[f], out[f]);
  for (; i < length; ++i) {
    for (int f = 0; f < Few; ++f) {
      for (int m = 0; m < Many; ++m) out[f][m] += few[f][i] * many[m][i];
    }
  }
}

inline constexpr int kDotRows = 4;

// out[f][m] = few[f] . many[m], streaming `many` once. `few_rows` is a multiple of kDotRows.
template <typename T>
void dot_rows(Rows<const T> few, Index few_rows, Rows<const T> many, Index many_rows, Index length,
              Rows<T> out) {
  for (Index m = 0; m < many_rows;) {
    const bool whole = m + kTileVectors <= many_rows;
    const auto tile = whole ? dot_tile<kDotRows, kTileVectors, T> : dot_tile<kDotRows, 1, T>;
    for (Index f = 0; f < few_rows; f += kDotRows) tile(few.from(f), many.from(m), length, out.from(f, m));
    m += whole ? kTileVectors : 1;
  }
}

}  // namespace fastspk::FASTSPK_LEVEL
