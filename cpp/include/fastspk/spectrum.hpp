// Short-time power in the bands of a filter bank.
#pragma once

#include "fastspk/view.hpp"

namespace fastspk {

// The number of whole windows in a signal.
constexpr Index frame_count(Index samples, Index window, Index hop) {
  return samples < window ? 0 : (samples - window) / hop + 1;
}

// out[t] = filters * |FFT(window * samples[t * hop ...])|^2. `filters` is (bands, size / 2 + 1), where the
// FFT size is a power of two, at least 32 and at least the window's length. With `centred`, the samples' mean
// is taken from them first.
template <typename T>
void band_power(Span<const T> samples, Span<const T> window, Index hop, Matrix<const T> filters,
                Matrix<T> out, bool centred = false);

}  // namespace fastspk
