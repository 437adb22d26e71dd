// Log spectra that are free of gain, and cepstra of them.
#pragma once

#include "fastspk/view.hpp"

namespace fastspk {

// values = ln(power * gains + floor), less their mean over the loud frames; the floor is 70 dB below the
// mean. A frame's loudness runs from 0 at its segment's 5th percentile to 1 at its 95th, and it is loud from
// `loud` up. `contrasts` gets that range in nats.
template <typename T>
void log_spectra(Matrix<const T> power, Lengths lengths, Span<const T> gains, double loud, Matrix<T> values,
                 Span<T> loudness, Span<T> contrasts);

// out[i] = spectra[frames[i]] * transform, then the deltas over five frames of as many of those as fit. The
// first and last frames of a segment repeat.
template <typename T>
void cepstra(Matrix<const T> spectra, Lengths lengths, Span<const std::int64_t> frames,
             Matrix<const T> transform, Matrix<T> out);

}  // namespace fastspk
