// A stack of rectified convolutions over time and frequency, in small integers.
//
// Activations run from 0 to 127 and weights from -63 to 63. So four products fit 16 bits, which AVX2 needs
// in order to be quick, and every CPU computes the same sums.
#pragma once

#include <cstdint>
#include <vector>

#include "fastspk/view.hpp"

namespace fastspk {

namespace convolution {
inline constexpr int kMostActivation = 127, kMostWeight = 63;
// The code of a log spectrum of 0. The first layer is padded with it, and the others with 0.
inline constexpr int kInputZero = 64;
inline constexpr Index kChannelMultiple = 16;
}  // namespace convolution

// out = round(clamp(scales * (weights * in) + bias + skip_scale * skipped, 0, 127)). Time is padded on both
// sides so that a stride of s leaves every s-th frame.
struct Convolution {
  Matrix<const std::int8_t> weights;  // (channels, taps * width * input channels)
  Span<const float> scales;           // (channels)
  Matrix<const float> bias;           // (output bands, channels)
  Index taps, dilation, time_stride;
  Index width, band_padding, band_stride;
  Index skip;  // 0 for none, 1 for this layer's input, 2 for that of the layer before
  float skip_scale;
};

// How log spectra become the first layer's input: round(gain * (spectra - mean_share * mean)) + kInputZero,
// where the mean is over the frames whose loudness is `loud` or more. Only those within `margin` frames of
// such a frame are read; a negative margin reads all.
struct NetworkInput {
  Index bands;
  float gain, mean_share, loud;
  Index margin;
};

// A layer with its shapes worked out, and its weights in the order in which the kernel reads them.
struct PackedConvolution {
  Convolution shape;  // its views are not kept
  Index input_bands, input_channels, bands, channels;
  Index tap_words;                    // of four weights each, and even
  std::vector<std::int32_t> weights;  // (channels / 16, taps * tap_words, 16)
  std::vector<float> scales, bias;
};

// It owns a copy of its layers. Its methods are thread-safe.
class ConvolutionalNetwork {
 public:
  ConvolutionalNetwork(NetworkInput input, const std::vector<Convolution>& layers);

  // The last layer's bands times its channels.
  Index units() const { return layers_.back().bands * layers_.back().channels; }
  // The rows that `apply` gives for a segment of this many frames.
  Index positions(Index frames) const;

  // A row for each segment: each unit's mean over time, then its standard deviation.
  void pool(Matrix<const float> spectra, Lengths lengths, Span<const float> loudness,
            Matrix<float> out) const;
  // Every segment's last layer, one after another. The margin must be negative.
  void apply(Matrix<const float> spectra, Lengths lengths, Span<const float> loudness,
             Matrix<std::uint8_t> out) const;

  const NetworkInput& input() const { return input_; }
  const std::vector<PackedConvolution>& layers() const { return layers_; }

 private:
  NetworkInput input_;
  std::vector<PackedConvolution> layers_;
};

}  // namespace fastspk
