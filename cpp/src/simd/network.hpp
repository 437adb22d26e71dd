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

  // Takes an input that is made of `Parts` equal rows, given the sum of all their squares.
  template <std::size_t Parts>
  void set_input(Index row, std::array<const T*, Parts> parts, double squares) {
    const Index size = depth_ / Parts;
    input_units_[row] = word_unit<T>(squares);
    for (std::size_t part = 0; part < Parts; ++part) {
      to_words(parts[part], size, input_units_[row], inputs_[row] + part * word_count<T>(size));
    }
  }

  void multiply_inputs(Index count) {
    multiply(inputs_.view(), count, word_count<T>(depth_), units(), weights_.view(), sums_);
  }

  // After multiply_inputs, a vector of a row's outputs.
  FASTSPK_INLINE Vec<T> output(Index row, Index unit) const {
    const Vec<T> sums = from_words<T>(load(sums_[row] + unit)) * load(weight_units_[0] + unit);
    return larger(sums * input_units_[row] + load(bias_.data + unit), Vec<T>{});
  }

  // Stores the outputs of the first `count` inputs, and the sum of each row's squares.
  void apply(Index count, Rows<T> out, T* squares) {
    multiply_inputs(count);
    for (Index i = 0; i < count; ++i) {
      Vec<T> sums{};
      for (Index u = 0; u < units(); u += kLanes<T>) {
        const Vec<T> h = output(i, u);
        store(out[i] + u, h);
        sums += h * h;
      }
      squares[i] = sum_lanes<T>(sums);
    }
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
        rows_(kNetworkRun, layers[0].weights.rows),
        hidden_(longest / network::kStride, first_.units()),
        middle_(kNetworkRun, second_.units()),
        hidden_squares_(longest / network::kStride) {}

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
    const Index bands = spectra.cols, count = windows_.size();
    const Block<T> offsets(1, network::kWidth * bands);
    const T share = T(0.5) / std::max<Index>(std::count(loud, loud + spectra.rows, true), 1);
    for (Index t = 0; t < spectra.rows; ++t) {
      if (loud[t]) add_scaled(offsets[0], spectra[t], share, bands);
    }
    for (Index frame = 1; frame < network::kWidth; ++frame)
      std::copy_n(offsets[0], bands, offsets[0] + frame * bands);

    for (Index start = 0; start < count; start += kNetworkRun) {
      const Index run = std::min(kNetworkRun, count - start);
      T squares[kNetworkRun];
      for (Index i = 0; i < run; ++i) {
        const T* window = spectra[windows_[start + i] * network::kStride];
        for_each_vector<T>(network::kWidth * bands,
                           [=, to = rows_[i], from = offsets[0]](Index j, auto lanes) {
                             lanes.store(to + j, lanes.load(window + j) - lanes.load(from + j));
                           });
      }
      for (Index i = 0; i < run; ++i) squares[i] = dot(rows_[i], rows_[i], offsets.stride);
      for (Index i = 0; i < run; ++i) first_.template set_input<1>(i, {rows_[i]}, squares[i]);
      first_.apply(run, hidden_.from(start), hidden_squares_.data() + start);
    }
  }

  void pool_last_layer(T* out) {
    constexpr T kLeastSquare = T(1e-4);
    const Index count = pooled_.size(), units = third_.units();
    const Block<T> moments(2, units);
    for (Index start = 0; start < count; start += kNetworkRun) {
      const Index run = std::min(kNetworkRun, count - start);
      for (Index i = 0; i < run; ++i) {
        std::array<const T*, network::kTaps> taps;
        double squares = 0;
        for (Index tap = 0; tap < network::kTaps; ++tap) {
          const Index row = row_of_[pooled_[start + i] + tap * network::kDilation];
          taps[tap] = hidden_[row];
          squares += hidden_squares_[row];
        }
        second_.set_input(i, taps, squares);
      }
      T squares[kNetworkRun];
      second_.apply(run, middle_, squares);
      for (Index i = 0; i < run; ++i) third_.template set_input<1>(i, {middle_[i]}, squares[i]);
      third_.multiply_inputs(run);
      for (Index u = 0; u < units; u += kLanes<T>) {
        Vec<T> first = load(moments[0] + u), second = load(moments[1] + u);
        for (Index i = 0; i < run; ++i) {
          const Vec<T> h = third_.output(i, u);
          first += h;
          second += h * h;
        }
        store(moments[0] + u, first);
        store(moments[1] + u, second);
      }
    }
    for (Index u = 0; u < units; ++u) {
      out[u] = moments[0][u] / count;
      out[units + u] = std::sqrt(moments[1][u] / count + kLeastSquare);
    }
  }

  WordLayer<T> first_, second_, third_;
  Block<T> rows_, hidden_, middle_;
  std::vector<T> hidden_squares_;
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
