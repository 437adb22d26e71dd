// Log spectra that are free of gain, and cepstra of them.
#pragma once

#include <cstdint>

#include "fastspk/view.hpp"

namespace fastspk {

// values = ln(power * gains + floor), less their mean over the loud frames; the floor is 70 dB below the
// mean. A frame's loudness runs from 0 at the clip's 5th percentile to 1 at its 95th, and it is loud from
// `loud` up. Returns that range in nats.
template <typename T>
double log_spectra(Matrix<const T> power, Span<const T> gains, double loud, Matrix<T> values,
                   Span<T> loudness);

// out[i] = spectra[frames[i]] * transform, then the slopes over five frames of as many of those as fit.
template <typename T>
void cepstra(Matrix<const T> spectra, Span<const std::int64_t> frames, Matrix<const T> transform,
             Matrix<T> out);

}  // namespace fastspk
