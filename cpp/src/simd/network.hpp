// The frame network on only the positions that are pooled, a cache-sized run of them at a time.
#pragma once

#include <cmath>
#include <vector>

#include "fastspk/network.hpp"
#include "simd/product.hpp"

namespace fastspk::FASTSPK_LEVEL {

template <typename T>
void apply_layer(Layer<T> layer, Rows<const T> inputs, Index count, Rows<T> out) {
  const Index units = layer.bias.size;
  multiply(inputs, count, layer.weights.rows, units, rows_of(layer.weights), out);
  for (Index i = 0; i < count; ++i) {
    for (Index u = 0; u < units; u += kLanes<T>) {
      store(out[i] + u, larger(load(out[i] + u) + load(layer.bias.data + u), Vec<T>{}));
    }
  }
}

// Half of the loud frames' mean, once for each frame of a window.
template <typename T>
Block<T> window_offsets(Matrix<const T> spectra, Span<const bool> loud) {
  Block<T> offsets(1, network::kWidth * spectra.cols);
  const T share = T(0.5) / std::max<Index>(std::count(loud.data, loud.data + loud.size, true), 1);
  for (Index t = 0; t < spectra.rows; ++t) {
    if (loud[t]) add_scaled(offsets[0], spectra[t], share, spectra.cols);
  }
  for (Index frame = 1; frame < network::kWidth; ++frame) {
    std::copy_n(offsets[0], spectra.cols, offsets[0] + frame * spectra.cols);
  }
  return offsets;
}

template <typename T>
void network_pool(Matrix<const T> spectra, Span<const bool> loud, std::array<Layer<T>, 3> layers,
                  Span<T> out) {
  using namespace network;
  constexpr Index kRun = 48;
  constexpr T kLeastSquare = T(1e-4);
  const auto [first, second, third] = layers;
  const Index positions = (spectra.rows - kField) / kStride + 1;
  std::vector<Index> pooled;
  for (const bool loud_only : {true, false}) {
    for (Index p = 0; p < positions; ++p) {
      if (!loud_only || loud[p * kStride + kField / 2 - 1]) pooled.push_back(p);
    }
    if (!pooled.empty()) break;
  }
  // The first layer's windows that the second reads, and the row of `hidden` that each gets.
  std::vector<Index> windows, row_of(positions + kReach, -1);
  for (const Index p : pooled) {
    for (Index tap = 0; tap < kTaps; ++tap) {
      const Index window = p + tap * kDilation;
      if (row_of[window] >= 0) continue;
      row_of[window] = windows.size();
      windows.push_back(window);
    }
  }

  const Index window_count = windows.size(), count = pooled.size(), units = third.bias.size;
  const Block<T> offsets = window_offsets(spectra, loud);
  Block<T> inputs(kRun, std::max(first.weights.rows, second.weights.rows)),
      hidden(window_count, first.bias.size);
  for (Index start = 0; start < window_count; start += kRun) {
    const Index run = std::min(kRun, window_count - start);
    for (Index i = 0; i < run; ++i) {
      const T* window = spectra[windows[start + i] * kStride];
      for (Index j = 0; j < first.weights.rows; ++j) inputs[i][j] = window[j] - offsets[0][j];
    }
    apply_layer(first, inputs.view(), run, hidden.from(start));
  }

  Block<T> middle(kRun, second.bias.size), last(kRun, units), sums(2, units);
  for (Index start = 0; start < count; start += kRun) {
    const Index run = std::min(kRun, count - start);
    for (Index i = 0; i < run; ++i) {
      for (Index tap = 0; tap < kTaps; ++tap) {
        std::copy_n(hidden[row_of[pooled[start + i] + tap * kDilation]], first.bias.size,
                    inputs[i] + tap * first.bias.size);
      }
    }
    apply_layer(second, inputs.view(), run, middle);
    apply_layer(third, middle.view(), run, last);
    for (Index i = 0; i < run; ++i) {
      for (Index u = 0; u < units; u += kLanes<T>) {
        const Vec<T> h = load(last[i] + u);
        store(sums[0] + u, load(sums[0] + u) + h);
        store(sums[1] + u, load(sums[1] + u) + h * h);
      }
    }
  }
  for (Index u = 0; u < units; ++u) {
    out[u] = sums[0][u] / count;
    out[units + u] = std::sqrt(sums[1][u] / count + kLeastSquare);
  }
}

}  // namespace fastspk::FASTSPK_LEVEL
