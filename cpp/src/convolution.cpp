// Checking and packing a network's layers.
#include "fastspk/convolution.hpp"

#include <algorithm>
#include <cstring>

#include "require.hpp"

namespace fastspk {
namespace {

using convolution::kChannelMultiple;
// Far above any real layer, and low enough that no index or sum overflows.
constexpr Index kMostStep = 256, kMostDepth = 1 << 17;

void require_geometry(const Convolution& layer, Index input_bands, Index input_channels) {
  for (const Index step : {layer.taps, layer.dilation, layer.time_stride, layer.width, layer.band_stride}) {
    require(step >= 1 && step <= kMostStep, "taps, widths, strides and dilations must be from 1 to 256");
  }
  require(layer.taps % 2 == 1, "a layer must have an odd number of taps");
  require(layer.band_padding >= 0 && layer.band_padding < layer.width &&
              layer.width <= input_bands + 2 * layer.band_padding,
          "a layer's width must exceed its padding and fit its padded input");
  const Index channels = layer.scales.size, depth = layer.taps * layer.width * input_channels;
  require(channels > 0 && channels % kChannelMultiple == 0, "a layer must have a multiple of 16 channels");
  require(depth <= kMostDepth, "a unit is limited to 131,072 weights");
  require_shape("weights", layer.weights, channels, depth);
  const Index bands = (input_bands + 2 * layer.band_padding - layer.width) / layer.band_stride + 1;
  require_shape("bias", layer.bias, bands, channels);
}

PackedConvolution packed(const Convolution& layer, Index input_bands, Index input_channels) {
  require_geometry(layer, input_bands, input_channels);
  require_finite("scales", layer.scales);
  require_finite("bias", layer.bias);
  require_finite("skip_scale", Span<const float>{&layer.skip_scale, 1});
  const Index channels = layer.scales.size, tap_size = layer.width * input_channels;
  const auto is_large = [](std::int8_t weight) { return std::abs(weight) > convolution::kMostWeight; };
  require(std::count_if(layer.weights[0], layer.weights[channels], is_large) == 0,
          "weights must be from -63 to 63");

  const Index tap_words = (tap_size + 7) / 8 * 2, depth = layer.taps * tap_words;
  std::vector<std::int32_t> weights(channels * depth), row(depth);
  for (Index c = 0; c < channels; ++c) {
    for (Index tap = 0; tap < layer.taps; ++tap) {
      std::memcpy(&row[tap * tap_words], layer.weights[c] + tap * tap_size, tap_size);
    }
    std::int32_t* strip = &weights[c / kChannelMultiple * kChannelMultiple * depth + c % kChannelMultiple];
    for (Index i = 0; i < depth; ++i) strip[i * kChannelMultiple] = row[i];
  }
  return {layer,
          input_bands,
          input_channels,
          layer.bias.rows,
          channels,
          tap_words,
          std::move(weights),
          {layer.scales.data, layer.scales.data + channels},
          {layer.bias[0], layer.bias[layer.bias.rows]}};
}

// The last layer must have the shape of the input that it adds.
void require_skip(const std::vector<PackedConvolution>& layers) {
  const PackedConvolution& last = layers.back();
  const Index skip = last.shape.skip;
  if (skip == 0) return;
  require((skip == 1 || skip == 2) && skip <= Index(layers.size()), "skip must be 0, 1 or 2");
  const PackedConvolution& first = layers.end()[-skip];
  require(first.input_bands == last.bands && first.input_channels == last.channels &&
              first.shape.time_stride == 1 && last.shape.time_stride == 1,
          "a skipped input must have the shape of the layer's output");
}

void require_input(const NetworkInput& input, Matrix<const float> spectra, Lengths lengths,
                   Span<const float> loudness) {
  require_lengths(lengths, spectra.rows, 1);
  require_shape("spectra", spectra, loudness.size, input.bands);
  require_finite("spectra", spectra);
}

}  // namespace

ConvolutionalNetwork::ConvolutionalNetwork(NetworkInput input, const std::vector<Convolution>& layers)
    : input_(input) {
  require(input.bands >= 1 && !layers.empty(), "a network needs a band and a layer");
  const float numbers[] = {input.gain, input.mean_share, input.loud};
  require_finite("the input's settings", Span<const float>{numbers, 3});
  for (const Convolution& layer : layers) {
    layers_.push_back(layers_.empty() ? packed(layer, input.bands, 1)
                                      : packed(layer, layers_.back().bands, layers_.back().channels));
    require_skip(layers_);
  }
}

Index ConvolutionalNetwork::positions(Index frames) const {
  for (const PackedConvolution& layer : layers_) frames = (frames - 1) / layer.shape.time_stride + 1;
  return frames;
}

void ConvolutionalNetwork::pool(Matrix<const float> spectra, Lengths lengths, Span<const float> loudness,
                                Matrix<float> out) const {
  require_input(input_, spectra, lengths, loudness);
  require_shape("out", out, lengths.size, 2 * units());
  active_level().pool_convolutions(*this, spectra, lengths, loudness, out);
}

void ConvolutionalNetwork::apply(Matrix<const float> spectra, Lengths lengths, Span<const float> loudness,
                                 Matrix<std::uint8_t> out) const {
  require_input(input_, spectra, lengths, loudness);
  require(input_.margin < 0, "a network that leaves out quiet frames can only be pooled");
  Index rows = 0;
  for (Index s = 0; s < lengths.size; ++s) rows += positions(lengths[s]);
  require_shape("out", out, rows, units());
  active_level().apply_convolutions(*this, spectra, lengths, loudness, out);
}

}  // namespace fastspk
