// A three-layer time-delay network, pooled over the loud frames of a segment of speech.
#pragma once

#include <array>

#include "fastspk/view.hpp"

namespace fastspk {

// The first layer reads kWidth frames at every kStride-th one. The second reads kTaps of its outputs,
// kDilation apart, and the third one of the second's.
namespace network {
inline constexpr Index kStride = 2, kWidth = 4, kTaps = 3, kDilation = 2;
inline constexpr Index kReach = (kTaps - 1) * kDilation, kField = kWidth + kReach * kStride;
inline constexpr Index kUnitMultiple = 16;
}  // namespace network

// max(x * weights + bias, 0), with a multiple of kUnitMultiple units.
template <typename T>
struct Layer {
  Matrix<const T> weights;
  Span<const T> bias;
};

// Half of the loud frames' mean is taken from the spectra, of which a segment has kField or more. Its row of
// `out` gets each last unit's mean, then its root mean square, over the positions whose middle frame is loud,
// or else all.
template <typename T>
void network_pool(Matrix<const T> spectra, Lengths lengths, Span<const bool> loud,
                  std::array<Layer<T>, 3> layers, Matrix<T> out);

}  // namespace fastspk
