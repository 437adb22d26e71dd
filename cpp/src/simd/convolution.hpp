// Direct convolution. Activations lie as (time, band, channel), so each tap of a window is one run of bytes,
// which is broadcast while the lanes run across the output channels.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "fastspk/convolution.hpp"
#include "simd/block.hpp"
#include "simd/bytes.hpp"

namespace fastspk::FASTSPK_LEVEL {

// One layer's input or output, within the padding that the next layer reads.
class Activations {
 public:
  Activations(Index longest, Index bands, Index channels, const Convolution* reader, std::uint8_t padding)
      : channels_(channels),
        time_padding_(reader ? reader->dilation * (reader->taps - 1) / 2 : 0),
        band_padding_(reader ? reader->band_padding : 0),
        row_bytes_((bands + 2 * band_padding_) * channels),
        padding_(padding),
        // A tap is read in whole pairs of words, whose last weights may be 0.
        bytes_((longest + 2 * time_padding_) * row_bytes_ + 8, padding) {}

  Index frames() const { return frames_; }
  Index row_bytes() const { return row_bytes_; }

  void resize(Index frames) {
    frames_ = frames;
    std::fill_n(window(frames + time_padding_, 0), time_padding_ * row_bytes_, padding_);
  }

  // Counted from the start of the padding.
  std::uint8_t* window(Index frame, Index band) { return &bytes_[frame * row_bytes_ + band * channels_]; }
  std::uint8_t* at(Index frame, Index band) { return window(frame + time_padding_, band + band_padding_); }

 private:
  Index channels_, time_padding_, band_padding_, row_bytes_, frames_ = 0;
  std::uint8_t padding_;
  std::vector<std::uint8_t> bytes_;
};

// Where one output of a layer reads and writes.
struct Position {
  const std::uint8_t *window, *skipped;
  const float* bias;
  std::uint8_t* out;
};

template <int Height, int Vectors>
void convolve_tile(const PackedConvolution& layer, const Position* positions, Index tap_bytes, Index first) {
  constexpr Index kStrip = convolution::kChannelMultiple;
  const Index words = layer.tap_words, strip_size = layer.shape.taps * words * kStrip;
  const std::int32_t* weights = layer.weights.data() + first / kStrip * strip_size + first % kStrip;
  Quads sums[Height][Vectors] = {};
  for (Index tap = 0; tap < layer.shape.taps; ++tap) {
    for (Index byte = tap * tap_bytes, end = byte + 4 * words; byte < end;
         byte += 4 * kWordsAtOnce, weights += kWordsAtOnce * kStrip) {
      Quads w[Vectors][kWordsAtOnce], a[kWordsAtOnce];
      FASTSPK_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const Index lane = v * kLanes<float>;
        for (int i = 0; i < kWordsAtOnce; ++i) {
          w[v][i] = load(weights + lane / kStrip * strip_size + lane % kStrip + i * kStrip);
        }
      }
      FASTSPK_UNROLL
      for (int r = 0; r < Height; ++r) {
        for (int i = 0; i < kWordsAtOnce; ++i) a[i] = broadcast_bytes(positions[r].window + byte + 4 * i);
        FASTSPK_UNROLL
        for (int v = 0; v < Vectors; ++v) sums[r][v] = multiply_add_bytes(sums[r][v], a, w[v]);
      }
    }
  }
  const float *scales = layer.scales.data(), skip_scale = layer.shape.skip_scale;
  FASTSPK_UNROLL
  for (int r = 0; r < Height; ++r) {
    const Position at = positions[r];
    FASTSPK_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const Index c = first + v * kLanes<float>;
      Vec<float> value =
          __builtin_convertvector(sums[r][v], Vec<float>) * load(scales + c) + load(at.bias + c);
      if (at.skipped) value += __builtin_convertvector(load_bytes(at.skipped + c), Vec<float>) * skip_scale;
      store_bytes(at.out + c, value, convolution::kMostActivation);
    }
  }
}

// A tile has as many sums as the registers hold beside the weights, and at most as many windows as there are
// integer registers to point at them.
inline constexpr int kMostVectors = kLanes<float> == 16 ? 4 : 2, kTallestTile = 10;
constexpr int tile_height(int vectors) {
  return kRegisters == 32 ? std::min((kWordsAtOnce == 1 ? 24 : 16) / vectors, kTallestTile) : 4;
}

// `positions` goes on for a tile past `count`, with copies of the last.
template <int Vectors = kMostVectors>
void convolve(const PackedConvolution& layer, const Position* positions, Index count, Index tap_bytes,
              Index first = 0) {
  constexpr int kHeight = tile_height(Vectors);
  for (; first + Vectors * kLanes<float> <= layer.channels; first += Vectors * kLanes<float>) {
    for (Index p = 0; p < count; p += kHeight) {
      convolve_tile<kHeight, Vectors>(layer, positions + p, tap_bytes, first);
    }
  }
  if constexpr (Vectors * kLanes<float> > convolution::kChannelMultiple) {
    convolve<Vectors / 2>(layer, positions, count, tap_bytes, first);
  }
}

class ForwardPass {
 public:
  ForwardPass(const ConvolutionalNetwork& network, Lengths lengths)
      : input_(network.input()), layers_(network.layers()), offsets_(2, input_.bands) {
    Index longest = *std::max_element(lengths.data, lengths.data + lengths.size);
    stages_.emplace_back(longest, input_.bands, 1, &layers_[0].shape, convolution::kInputZero);
    for (const PackedConvolution& layer : layers_) {
      longest = (longest - 1) / layer.shape.time_stride + 1;
      const Convolution* reader = &layer == &layers_.back() ? nullptr : &(&layer)[1].shape;
      stages_.emplace_back(longest, layer.bands, layer.channels, reader, 0);
    }
  }

  // The last layer's (positions, units), which last until the next call.
  Matrix<const std::uint8_t> operator()(Matrix<const float> spectra, const float* loudness) {
    quantise(spectra, loudness);
    for (std::size_t i = 0; i < layers_.size(); ++i) run_layer(layers_[i], &stages_[i]);
    return {stages_.back().at(0, 0), stages_.back().frames(), stages_.back().row_bytes()};
  }

 private:
  void quantise(Matrix<const float> spectra, const float* loudness) {
    const Index bands = spectra.cols, frames = spectra.rows;
    const auto is_loud = [&](float value) { return value >= input_.loud; };
    const Index loud = std::count_if(loudness, loudness + frames, is_loud);
    float *offset = offsets_[0], *rest = offsets_[1];
    std::fill_n(offset, bands, 0.f);
    const float share = -input_.mean_share / std::max<Index>(loud, 1);
    for (Index t = 0; t < frames; ++t) {
      if (is_loud(loudness[t])) add_scaled(offset, spectra[t], share, bands);
    }
    for (Index b = 0; b < bands; ++b) offset[b] = offset[b] * input_.gain + convolution::kInputZero;

    const Index whole = bands / kLanes<float> * kLanes<float>, margin = std::min(input_.margin, frames);
    const float gain = input_.gain;
    Index kept = 0, next_loud = -frames - 1;
    for (Index t = 0; t < frames; ++t) {
      if (loud > 0 && margin >= 0) {
        if (next_loud < t - margin) {
          next_loud =
              std::find_if(loudness + std::max<Index>(t - margin, 0), loudness + frames, is_loud) - loudness;
        }
        if (next_loud == frames || next_loud > t + margin) continue;
      }
      std::uint8_t *codes = stages_[0].at(kept++, 0), last[kLanes<float>];
      const auto write = [&](std::uint8_t* to, const float* from, Index b) {
        store_bytes(to, load(from) * gain + load(offset + b), convolution::kMostActivation);
      };
      for (Index b = 0; b < whole; b += kLanes<float>) write(codes + b, spectra[t] + b, b);
      if (whole == bands) continue;
      std::copy(spectra[t] + whole, spectra[t] + bands, rest);
      write(last, rest, whole);
      std::copy_n(last, bands - whole, codes + whole);
    }
    stages_[0].resize(kept);
  }

  void run_layer(const PackedConvolution& layer, Activations* in) {
    // So many windows stay in the cache while each strip of weights passes over them.
    constexpr Index kRun = 120;
    const Convolution& shape = layer.shape;
    Activations &out = in[1], *skipped = shape.skip ? in + 1 - shape.skip : nullptr;
    out.resize((in->frames() - 1) / shape.time_stride + 1);
    Position positions[kRun + kTallestTile];
    Index count = 0;
    const auto flush = [&] {
      std::fill_n(positions + count, kTallestTile, positions[count - 1]);
      convolve(layer, positions, count, shape.dilation * in->row_bytes());
      count = 0;
    };
    const Index bands = layer.bands, channels = layer.channels;
    const Index window_step = shape.band_stride * layer.input_channels, skipped_step = skipped ? channels : 0;
    for (Index t = 0; t < out.frames(); ++t) {
      Position next{in->window(t * shape.time_stride, 0), skipped ? skipped->at(t, 0) : nullptr,
                    layer.bias.data(), out.at(t, 0)};
      for (Index band = 0; band < bands; ++band) {
        positions[count++] = next;
        next = {next.window + window_step, next.skipped + skipped_step, next.bias + channels,
                next.out + channels};
        if (count == kRun) flush();
      }
    }
    if (count > 0) flush();
  }

  const NetworkInput& input_;
  const std::vector<PackedConvolution>& layers_;
  Block<float> offsets_;
  std::vector<Activations> stages_;
};

inline void pool_moments(Matrix<const std::uint8_t> codes, float* out) {
  // Sums of this many squares are exact in a float.
  constexpr Index kRun = 1024, kWidth = kLanes<float>;
  for (Index u = 0; u < codes.cols; u += kWidth) {
    double sums[kWidth] = {}, squares[kWidth] = {};
    for (Index first = 0; first < codes.rows; first += kRun) {
      Vec<float> sum{}, square{};
      for (Index t = first; t < std::min(first + kRun, codes.rows); ++t) {
        const auto x = __builtin_convertvector(load_bytes(codes[t] + u), Vec<float>);
        sum += x;
        square += x * x;
      }
      for (Index lane = 0; lane < kWidth; ++lane) sums[lane] += sum[lane], squares[lane] += square[lane];
    }
    for (Index lane = 0; lane < kWidth; ++lane) {
      const double mean = sums[lane] / codes.rows, variance = squares[lane] / codes.rows - mean * mean;
      out[u + lane] = static_cast<float>(mean);
      out[codes.cols + u + lane] = std::sqrt(std::max(static_cast<float>(variance), 0.f));
    }
  }
}

inline void pool_convolutions(const ConvolutionalNetwork& network, Matrix<const float> spectra,
                              Lengths lengths, Span<const float> loudness, Matrix<float> out) {
  ForwardPass forward(network, lengths);
  for (Index s = 0, first = 0; s < lengths.size; first += lengths[s++]) {
    pool_moments(forward(spectra.slice(first, lengths[s]), loudness.data + first), out[s]);
  }
}

inline void apply_convolutions(const ConvolutionalNetwork& network, Matrix<const float> spectra,
                               Lengths lengths, Span<const float> loudness, Matrix<std::uint8_t> out) {
  ForwardPass forward(network, lengths);
  std::uint8_t* to = out.data;
  for (Index s = 0, first = 0; s < lengths.size; first += lengths[s++]) {
    const auto codes = forward(spectra.slice(first, lengths[s]), loudness.data + first);
    to = std::copy(codes[0], codes[codes.rows], to);
  }
}

}  // namespace fastspk::FASTSPK_LEVEL
