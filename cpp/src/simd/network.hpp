// The frame network on only the positions that are pooled, a cache-sized run of them at a time.
#pragma once

#include <cmath>
#include <vector>

#include "fastspk/network.hpp"
#include "simd/product.hpp"

namespace fastspk::FASTSPK_LEVEL {

inline constexpr Index kNetworkRun = 48;

// A layer with its weights as words, and room for a run of inputs.
template <typename T>
class WordLayer {
 public:
  explicit WordLayer(Layer<T> layer)
      : bias_(layer.bias),
        depth_(layer.weights.rows),
        weights_(word_count<T>(depth_), bias_.size),
        inputs_(kNetworkRun, word_count<T>(depth_)),
        sums_(kNetworkRun, bias_.size),
        weight_units_(1, bias_.size) {
    columns_to_words(layer.weights, weights_, weight_units_[0]);
  }

  Index units() const { return bias_.size; }

  void set_input(Index row, const T* values) { input_units_[row] = to_words(values, depth_, inputs_[row]); }

  // Calls take(row, first unit, vector of outputs) for all units of the first `count` inputs.
  template <typename Take>
  void apply(Index count, Take take) {
    multiply(inputs_.view(), count, word_count<T>(depth_), units(), weights_.view(), sums_);
    const Rows<Word<T>> sums = sums_;
    for (Index u = 0; u < units(); u += kLanes<T>) {
      const Vec<T> unit = load(weight_units_[0] + u), bias = load(bias_.data + u);
      for (Index i = 0; i < count; ++i) {
        take(i, u, larger(from_words<T>(load(sums[i] + u)) * unit * input_units_[i] + bias, Vec<T>{}));
      }
    }
  }

  void apply(Index count, Rows<T> out) {
    apply(count, [out](Index i, Index u, Vec<T> values) { store(out[i] + u, values); });
  }

 private:
  Span<const T> bias_;
  Index depth_;
  Block<Word<T>> weights_, inputs_, sums_;
  Block<T> weight_units_;
  T input_units_[kNetworkRun];
};

template <typename T>
class FrameNetwork {
 public:
  FrameNetwork(std::array<Layer<T>, 3> layers, Index longest)
      : first_(layers[0]),
        second_(layers[1]),
        third_(layers[2]),
        row_(1, std::max(layers[0].weights.rows, layers[1].weights.rows)),
        hidden_(longest / network::kStride, first_.units()),
        middle_(kNetworkRun, second_.units()) {}

  void pool(Matrix<const T> spectra, const bool* loud, T* out) {
    choose_positions(spectra.rows, loud);
    apply_first_layer(spectra, loud);
    pool_last_layer(out);
  }

 private:
  // The positions to pool, the first layer's windows that they read, and the row of hidden_ that each gets.
  void choose_positions(Index frames, const bool* loud) {
    using namespace network;
    const Index positions = (frames - kField) / kStride + 1;
    pooled_.clear();
    for (const bool loud_only : {true, false}) {
      for (Index p = 0; p < positions; ++p) {
        if (!loud_only || loud[p * kStride + kField / 2 - 1]) pooled_.push_back(p);
      }
      if (!pooled_.empty()) break;
    }
    windows_.clear();
    row_of_.assign(positions + kReach, -1);
    for (const Index p : pooled_) {
      for (Index window = p; window <= p + kReach; window += kDilation) {
        if (row_of_[window] >= 0) continue;
        row_of_[window] = windows_.size();
        windows_.push_back(window);
      }
    }
  }

  void apply_first_layer(Matrix<const T> spectra, const bool* loud) {
    // Half of the loud frames' mean, once for each frame of a window.
    const Index inputs = network::kWidth * spectra.cols, count = windows_.size();
    const Block<T> offsets(1, inputs);
    const T share = T(0.5) / std::max<Index>(std::count(loud, loud + spectra.rows, true), 1);
    for (Index t = 0; t < spectra.rows; ++t) {
      if (loud[t]) add_scaled(offsets[0], spectra[t], share, spectra.cols);
    }
    for (Index j = spectra.cols; j < inputs; ++j) offsets[0][j] = offsets[0][j - spectra.cols];

    for (Index start = 0; start < count; start += kNetworkRun) {
      const Index run = std::min(kNetworkRun, count - start);
      for (Index i = 0; i < run; ++i) {
        const T* window = spectra[windows_[start + i] * network::kStride];
        for (Index j = 0; j < inputs; ++j) row_[0][j] = window[j] - offsets[0][j];
        first_.set_input(i, row_[0]);
      }
      first_.apply(run, hidden_.from(start));
    }
  }

  void pool_last_layer(T* out) {
    constexpr T kLeastSquare = T(1e-4);
    const Index count = pooled_.size(), units = third_.units();
    const Block<T> moments(2, units);
    for (Index start = 0; start < count; start += kNetworkRun) {
      const Index run = std::min(kNetworkRun, count - start);
      for (Index i = 0; i < run; ++i) {
        for (Index tap = 0; tap < network::kTaps; ++tap) {
          const T* hidden = hidden_[row_of_[pooled_[start + i] + tap * network::kDilation]];
          std::copy_n(hidden, first_.units(), row_[0] + tap * first_.units());
        }
        second_.set_input(i, row_[0]);
      }
      second_.apply(run, middle_.from(0));
      for (Index i = 0; i < run; ++i) third_.set_input(i, middle_[i]);
      third_.apply(run, [sums = moments[0], squares = moments[1]](Index, Index u, Vec<T> h) {
        store(sums + u, load(sums + u) + h);
        store(squares + u, load(squares + u) + h * h);
      });
    }
    for (Index u = 0; u < units; ++u) {
      out[u] = moments[0][u] / count;
      out[units + u] = std::sqrt(moments[1][u] / count + kLeastSquare);
    }
  }

  WordLayer<T> first_, second_, third_;
  Block<T> row_, hidden_, middle_;
  std::vector<Index> pooled_, windows_, row_of_;
};

template <typename T>
void network_pool(Matrix<const T> spectra, Lengths lengths, Span<const bool> loud,
                  std::array<Layer<T>, 3> layers, Matrix<T> out) {
  FrameNetwork<T> network(layers, *std::max_element(lengths.data, lengths.data + lengths.size));
  for (Index s = 0, first = 0; s < lengths.size; first += lengths[s++]) {
    network.pool(spectra.slice(first, lengths[s]), loud.data + first, out[s]);
  }
}

}  // namespace fastspk::FASTSPK_LEVEL
