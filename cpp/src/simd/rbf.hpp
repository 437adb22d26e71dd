// The RBF kernel as one product and one exponential.
//
// With u = s (x - c) and v = s (y - c), where s^2 = 2 gamma / ln 2, the kernel is
// 2^(u.v - |u|^2 / 2 - |v|^2 / 2). The centre c keeps those terms from cancelling far from the origin.
#pragma once

#include <cmath>

#include "simd/exp.hpp"
#include "simd/product.hpp"

namespace fastspk::FASTSPK_LEVEL {

// Rows of a Gram tile: with the panel, they stay in the first-level cache.
inline constexpr Index kGramTileRows = 48;

template <typename T>
class RbfSpace {
 public:
  RbfSpace(Matrix<const T> points, double gamma)
      : dimensions_(points.cols),
        scale_(static_cast<T>(std::sqrt(2 * gamma / kLn2))),
        centre_(1, points.cols) {
    // Any point amid the data will do, so the mean of a few rows spares a pass over all.
    const Index samples = std::min<Index>(points.rows, 64);
    for (Index i = 0; i < samples; ++i) {
      add_scaled(centre_[0], points[i * points.rows / samples], T(1) / T(samples), dimensions_);
    }
  }

  // Writes u for each point as a row, and -|u|^2 / 2 to `offsets`.
  void to_rows(Rows<const T> points, Index count, Rows<T> rows, T* offsets) const {
    const Index whole = dimensions_ / kLanes<T> * kLanes<T>;
    for (Index i = 0; i < count; ++i) {
      Vec<T> squares{};
      T rest = 0;
      for (Index d = 0; d < whole; d += kLanes<T>) {
        const Vec<T> u = (load(points[i] + d) - load(centre_[0] + d)) * scale_;
        store(rows[i] + d, u);
        squares += u * u;
      }
      for (Index d = whole; d < dimensions_; ++d) {
        const T u = rows[i][d] = (points[i][d] - centre_[0][d]) * scale_;
        rest += u * u;
      }
      offsets[i] = (sum_lanes<T>(squares) + rest) / -2;
    }
  }

  // The same, with each point as a column of a panel.
  void to_panel(Rows<const T> points, Index count, Rows<T> panel, T* offsets) const {
    transpose(points, count, dimensions_, panel);
    for (Index j = 0; j < count; j += kLanes<T>) {
      Vec<T> squares{};
      for (Index d = 0; d < dimensions_; ++d) {
        const Vec<T> u = (load(panel[d] + j) - centre_[0][d]) * scale_;
        store(panel[d] + j, u);
        squares += u * u;
      }
      store(offsets + j, squares / -2);
    }
  }

  // out[i][j] = k(row i, panel column j), in whole vectors. `products` is scratch, and may be `out`.
  void gram(Rows<const T> rows, const T* row_offsets, Index height, Rows<const T> panel,
            const T* panel_offsets, Index width, Rows<T> products, Rows<T> out) const {
    multiply(rows, height, dimensions_, width, panel, products);
    for (Index i = 0; i < height; ++i) {
      const T offset = row_offsets[i];
      for (Index j = 0; j < width; j += kLanes<T>) {
        const Vec<T> exponent = load(products[i] + j) + (load(panel_offsets + j) + offset);
        store(out[i] + j, exp2_negative<T>(smaller(exponent, Vec<T>{})));
      }
    }
  }

 private:
  Index dimensions_;
  T scale_;
  Block<T> centre_;
};

template <typename T>
void rbf_gram(Matrix<const T> x, Matrix<const T> y, double gamma, Matrix<T> out) {
  // y is taken in slabs that stay in the second-level cache while all of x passes by.
  constexpr Index kSlabBytes = 256 << 10;
  const Index dimensions = x.cols, panel_bytes = std::max<Index>(dimensions, 1) * kPanelWidth * sizeof(T);
  const Index slab = std::min(std::max<Index>(kSlabBytes / panel_bytes, 4) * kPanelWidth, y.rows);
  // Few rows at a time, so that the output is written as a few plain streams.
  const Index tile_rows = std::min<Index>(ProductTerm<T>::kTileRows, x.rows);
  const RbfSpace<T> space(y, gamma);
  Block<T> panels((slab + kPanelWidth - 1) / kPanelWidth * dimensions, kPanelWidth), panel_offsets(1, slab);
  Block<T> rows(tile_rows, dimensions), row_offsets(1, tile_rows), tile(tile_rows, kPanelWidth);

  for (Index first = 0; first < y.rows; first += slab) {
    const Index count = std::min(slab, y.rows - first);
    const auto panel = [&](Index j) { return panels.from(j / kPanelWidth * dimensions); };
    for (Index j = 0; j < count; j += kPanelWidth) {
      space.to_panel(rows_of(y).from(first + j), std::min(kPanelWidth, count - j), panel(j),
                     panel_offsets[0] + j);
    }
    for (Index i = 0; i < x.rows; i += tile_rows) {
      const Index height = std::min(tile_rows, x.rows - i);
      space.to_rows(rows_of(x).from(i), height, rows, row_offsets[0]);
      for (Index j = 0; j < count; j += kPanelWidth) {
        const Index width = std::min(kPanelWidth, count - j);
        const bool whole = width % kLanes<T> == 0;
        const Rows<T> to = rows_of(out).from(i, first + j);
        space.gram(rows.view(), row_offsets[0], height, panel(j).view(), panel_offsets[0] + j, width, tile,
                   whole ? to : tile);
        if (!whole) copy_rows(tile.view(), height, width, to);
      }
    }
  }
  if (x.data == y.data && x.rows == y.rows) {
    for (Index i = 0; i < x.rows; ++i) out[i][i] = 1;
  }
}

template <typename T>
void rbf_project(Matrix<const T> x, Matrix<const T> basis, Matrix<const T> coefficients, double gamma,
                 Matrix<T> out) {
  const RbfSpace<T> space(basis, gamma);
  Block<T> rows(basis.rows, x.cols), row_offsets(1, basis.rows);
  Block<T> panel(x.cols, kPanelWidth), panel_offsets(1, kPanelWidth);
  Block<T> tile(kGramTileRows, kPanelWidth), projected(out.cols, kPanelWidth);
  space.to_rows(rows_of(basis), basis.rows, rows, row_offsets[0]);

  for (Index first = 0; first < x.rows; first += kPanelWidth) {
    const Index width = std::min(kPanelWidth, x.rows - first);
    space.to_panel(rows_of(x).from(first), width, panel, panel_offsets[0]);
    for (Index i = 0; i < basis.rows; i += kGramTileRows) {
      const Index height = std::min(kGramTileRows, basis.rows - i);
      space.gram(rows.from(i).view(), row_offsets[0] + i, height, panel.view(), panel_offsets[0], width, tile,
                 tile);
      multiply_transposed(rows_of(coefficients).from(i), out.cols, height, width, tile.view(), projected,
                          i == 0 ? Output::overwrite : Output::add);
    }
    transpose(projected.view(), out.cols, width, rows_of(out).from(first));
  }
}

}  // namespace fastspk::FASTSPK_LEVEL
