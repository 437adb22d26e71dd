// Inner products with 8-bit codes, which are never widened all at once.
#pragma once

#include <vector>

#include "simd/product.hpp"

namespace fastspk::FASTSPK_LEVEL {

inline constexpr int kCodeRows = 4, kVectorRows = kRegisters == 32 ? 6 : 2;

// `words` is a whole number of vectors. Past the end of its row x is 0, so any codes may follow.
template <int Height, typename T>
void dot_codes(Rows<const Word<T>> x, Rows<const std::int8_t> codes, const std::int8_t* ahead, Index words,
               Word<T> (*out)[kCodeRows]) {
  Vec<Word<T>> sums[Height][kCodeRows] = {};
  for (Index i = 0; i < words; i += kLanes<T>) {
    Vec<Word<T>> widened[kCodeRows];
    FASTSPK_UNROLL
    for (int c = 0; c < kCodeRows; ++c) widened[c] = widen<Word<T>>(codes[c] + i * kPerWord<T>);
    FASTSPK_UNROLL
    for (Index line = 0; line < kCodeRows * kLanes<T> * kPerWord<T>; line += kCacheLine) {
      __builtin_prefetch(ahead + i * kCodeRows * kPerWord<T> + line);
    }
    FASTSPK_UNROLL
    for (int r = 0; r < Height; ++r) {
      FASTSPK_UNROLL
      for (int c = 0; c < kCodeRows; ++c) sums[r][c] = multiply_add(sums[r][c], load(x[r] + i), widened[c]);
    }
  }
  FASTSPK_UNROLL
  for (int r = 0; r < Height; ++r) sum_each<Word<T>>(sums[r], out[r]);
}

template <typename T, int... Row>
auto dot_codes_of_height(Index height, std::integer_sequence<int, Row...>) {
  static constexpr decltype(&dot_codes<1, T>) kByHeight[] = {dot_codes<Row + 1, T>...};
  return kByHeight[height - 1];
}

template <typename T>
void product_by_dots(Matrix<const T> x, Matrix<const std::int8_t> codes, Span<const T> scales,
                     Matrix<T> out) {
  // So many rows stay in the second-level cache while the codes pass by.
  constexpr Index kSlab = 48;
  Block<Word<T>> rows(std::min(kSlab, x.rows), word_count<T>(x.cols));
  // What a tile may read, from its first code on.
  const Index reach = kCodeRows * rows.stride * kPerWord<T>;
  std::vector<std::int8_t> last(reach);
  T units[kSlab];
  Word<T> sums[kVectorRows][kCodeRows];

  for (Index first = 0; first < x.rows; first += kSlab) {
    const Index count = std::min(kSlab, x.rows - first);
    for (Index i = 0; i < count; ++i) units[i] = to_words(x[first + i], x.cols, rows[i]);
    for (Index j = 0; j < codes.rows; j += kCodeRows) {
      const Index width = std::min<Index>(kCodeRows, codes.rows - j);
      Rows<const std::int8_t> tile = rows_of(codes).from(j);
      if ((codes.rows - j) * x.cols < reach) {
        std::copy_n(codes[j], width * x.cols, last.data());
        tile.data = last.data();
      }
      // Rows are too short for the processor to see that the next tile will be needed.
      const std::int8_t* ahead =
          (codes.rows - j - kCodeRows) * x.cols > reach ? codes[j + kCodeRows] : tile.data;
      for (Index i = 0; i < count; i += kVectorRows) {
        const Index height = std::min<Index>(kVectorRows, count - i);
        dot_codes_of_height<T>(height, std::make_integer_sequence<int, kVectorRows>{})(
            rows.from(i).view(), tile, ahead, rows.stride, sums);
        for (Index r = 0; r < height; ++r) {
          for (Index c = 0; c < width; ++c) {
            out[first + i + r][j + c] = static_cast<T>(sums[r][c]) * scales[j + c] * units[i + r];
          }
        }
      }
    }
  }
}

// Short rows would spend their time summing lanes, so each lane takes its own row of codes.
template <typename T>
void product_by_panels(Matrix<const T> x, Matrix<const std::int8_t> codes, Span<const T> scales,
                       Matrix<T> out) {
  constexpr Index kRows = 48;
  const Index most = std::min(kPanelWidth, codes.rows);
  Block<T> widened(1, most * x.cols), panel(x.cols, most), sums(kRows, most);
  for (Index j = 0; j < codes.rows; j += kPanelWidth) {
    const Index width = std::min(kPanelWidth, codes.rows - j);
    std::copy_n(codes[j], width * x.cols, widened.data);
    transpose<T>({widened.data, x.cols}, width, x.cols, panel);
    for (Index first = 0; first < x.rows; first += kRows) {
      const Index height = std::min(kRows, x.rows - first);
      multiply(rows_of(x).from(first), height, x.cols, width, panel.view(), sums);
      for (Index i = 0; i < height; ++i) {
        for_each_vector<T>(
            width, [from = sums[i], scale = scales.data + j, to = out[first + i] + j](Index c, auto lanes) {
              lanes.store(to + c, lanes.load(from + c) * lanes.load(scale + c));
            });
      }
    }
  }
}

template <typename T>
void product_with_one_row(Matrix<const T> x, Matrix<const std::int8_t> codes, Span<const T> scales,
                          Matrix<T> out) {
  const Block<T> widened(1, x.cols);
  std::copy_n(codes[0], x.cols, widened[0]);
  for (Index i = 0; i < x.rows; ++i) out[i][0] = dot<T>(x[i], widened[0], x.cols) * scales[0];
}

// For float, the choice does not depend on the rows of x, so that a row's result does not.
template <typename T>
void quantised_product(Matrix<const T> x, Matrix<const std::int8_t> codes, Span<const T> scales,
                       Matrix<T> out) {
  constexpr Index kLongRow = 160;
  // Widening codes to double is too slow to do for each tile of rows.
  if (x.cols >= kLongRow && (sizeof(T) == 4 || x.rows <= kVectorRows))
    return product_by_dots(x, codes, scales, out);
  if (codes.rows == 1 && x.cols >= 2 * kLanes<T>) return product_with_one_row(x, codes, scales, out);
  product_by_panels(x, codes, scales, out);
}

}  // namespace fastspk::FASTSPK_LEVEL
