#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "simd/log.hpp"
#include "simd/product.hpp"

namespace fastspk::FASTSPK_LEVEL {

// Returns the contrast.
template <typename T>
T segment_log_spectra(Matrix<const T> power, Span<const T> gains, double loud, Matrix<T> values,
                      T* loudness) {
  constexpr double kFloor = 1e-7;
  const Index frames = power.rows, bands = power.cols, size = frames * bands;
  Block<T> energy(1, frames), levels(1, frames), average(1, bands), rest(1, 1);
  std::fill_n(average[0], bands, T(1) / bands);
  double total = 0;
  for (Index t = 0; t < frames; ++t) {
    for (Index b = 0; b < bands; ++b) values[t][b] = power[t][b] * gains[b];
    total += energy[0][t] = dot<T>(values[t], average[0], bands);
  }

  const T floor = static_cast<T>(kFloor * total / frames) + std::numeric_limits<float>::min();
  const auto take_logs = [floor](T* data, Index count) {
    for (Index i = 0; i < count; i += kLanes<T>) store(data + i, log_positive<T>(load(data + i) + floor));
  };
  const Index whole = size / kLanes<T> * kLanes<T>;
  take_logs(values.data, whole);
  std::copy(values.data + whole, values.data + size, rest[0]);
  take_logs(rest[0], 1);
  std::copy_n(rest[0], size - whole, values.data + whole);
  take_logs(energy[0], frames);

  // Energy follows the vowels, and the mean log also the fricatives.
  for (Index t = 0; t < frames; ++t) {
    levels[0][t] = dot<T>(values[t], average[0], bands);
    loudness[t] = energy[0][t] += levels[0][t];
  }
  // A NaN would break the ordering that nth_element relies on.
  if (!std::isfinite(total) || !std::isfinite(dot(energy[0], energy[0], frames))) {
    throw std::invalid_argument("power must be finite and at least 0");
  }
  const auto ranked = [&](Index rank) {
    std::nth_element(energy[0], energy[0] + rank, energy[0] + frames);
    return energy[0][rank];
  };
  const T low = ranked(frames / 20), range = ranked(frames - 1 - frames / 20) - low;
  double level_sum = 0, count = 0;
  for (Index t = 0; t < frames; ++t) {
    loudness[t] = range > 0 ? (loudness[t] - low) / range : 1;
    level_sum += loudness[t] >= loud ? levels[0][t] : 0;
    count += loudness[t] >= loud;
  }
  const T mean = static_cast<T>(level_sum / count);
  for (Index i = 0; i < size; ++i) values.data[i] -= mean;
  return range;
}

template <typename T>
void log_spectra(Matrix<const T> power, Lengths lengths, Span<const T> gains, double loud, Matrix<T> values,
                 Span<T> loudness, Span<T> contrasts) {
  for (Index s = 0, first = 0; s < lengths.size; first += lengths[s++]) {
    contrasts[s] = segment_log_spectra(power.slice(first, lengths[s]), gains, loud,
                                       values.slice(first, lengths[s]), loudness.data + first);
  }
}

// The transform is linear, so deltas are taken of the spectra, and only at the frames that are wanted.
template <typename T>
void cepstra(Matrix<const T> spectra, Lengths lengths, Span<const std::int64_t> frames,
             Matrix<const T> transform, Matrix<T> out) {
  constexpr Index kRows = 48;
  const Index bands = spectra.cols, statics = transform.cols, deltas = out.cols - statics;
  Block<T> panel(bands, statics), rows(kRows, bands), changes(kRows, bands), products(kRows, statics);
  copy_rows(rows_of(transform), bands, statics, panel);
  std::vector<Index> edges(lengths.size + 1);
  std::partial_sum(lengths.data, lengths.data + lengths.size, edges.begin() + 1);
  for (Index first = 0; first < frames.size; first += kRows) {
    const Index count = std::min(kRows, frames.size - first);
    for (Index i = 0; i < count; ++i) {
      const Index frame = frames[first + i];
      const auto end = std::upper_bound(edges.begin(), edges.end(), frame);
      const auto at = [&](Index lag) { return spectra[std::clamp(frame + lag, end[-1], end[0] - 1)]; };
      const T *before2 = at(-2), *before = at(-1), *after = at(1), *after2 = at(2);
      T* __restrict change = changes[i];
      std::copy_n(at(0), bands, rows[i]);
      for (Index b = 0; b < bands; ++b)
        change[b] = (2 * (after2[b] - before2[b]) + (after[b] - before[b])) * T(0.1);
    }
    multiply(rows.view(), count, bands, statics, panel.view(), products);
    copy_rows(products.view(), count, statics, rows_of(out).from(first));
    multiply(changes.view(), count, bands, deltas, panel.view(), products);
    copy_rows(products.view(), count, deltas, rows_of(out).from(first, statics));
  }
}

}  // namespace fastspk::FASTSPK_LEVEL
