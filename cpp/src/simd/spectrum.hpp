// Window, FFT, power and filter bank in one pass. Each lane holds a different frame, so the FFT is the
// scalar algorithm on vectors and needs no shuffles.
#pragma once

#include <cmath>
#include <numeric>
#include <vector>

#include "fastspk/spectrum.hpp"
#include "simd/block.hpp"

namespace fastspk::FASTSPK_LEVEL {

template <typename V>
struct Complex {
  V re, im;

  FASTSPK_INLINE Complex operator+(Complex z) const { return {re + z.re, im + z.im}; }
  FASTSPK_INLINE Complex operator-(Complex z) const { return {re - z.re, im - z.im}; }
  template <typename T>
  FASTSPK_INLINE Complex operator*(Complex<T> w) const {
    return {re * w.re - im * w.im, re * w.im + im * w.re};
  }
  FASTSPK_INLINE Complex times_minus_i() const { return {im, -re}; }
  FASTSPK_INLINE Complex conjugate() const { return {re, -im}; }
  FASTSPK_INLINE V norm() const { return re * re + im * im; }
};

// The power spectrum of `size` real samples, through a complex FFT of half that size.
template <typename T>
class PowerSpectrum {
 public:
  explicit PowerSpectrum(Index size) : half_(size / 2), roots_(size), reversed_(half_) {
    constexpr double kTwoPi = 6.28318530717958647693;
    for (Index k = 0; k < size; ++k) {
      const double angle = -kTwoPi * k / size;
      roots_[k] = k < size / 4 ? Complex<T>{T(std::cos(angle)), T(std::sin(angle))}
                               : roots_[k - size / 4].times_minus_i();
    }
    for (Index k = 1; k < half_; ++k) reversed_[k] = reversed_[k / 2] / 2 + k % 2 * (half_ / 2);
  }

  // `samples` has a vector for each sample. Afterwards the power of a bin is the vector at row(bin).
  void transform(T* samples) const {
    const Points z{samples};
    Index span = half_;
    for (; span >= 4; span /= 4) radix4_pass(z, span);
    for (Index i = 0; span == 2 && i < half_; i += 2) {
      const auto a = z.get(i), b = z.get(i + 1);
      z.set(i, a + b);
      z.set(i + 1, a - b);
    }
    // Even samples went in as real parts and odd ones as imaginary parts: separate and join their spectra.
    for (Index k = 0; k <= half_ / 2; ++k) {
      const auto a = z.get(reversed_[k]), b = z.get(reversed_[(half_ - k) & (half_ - 1)]).conjugate();
      const auto even = a + b, odd = (a - b).times_minus_i() * roots_[k];
      store(samples + row(k) * kLanes<T>, (even + odd).norm() * T(0.25));
      store(samples + row(half_ - k) * kLanes<T>, (even - odd).norm() * T(0.25));
    }
  }

  Index row(Index bin) const { return bin < half_ ? 2 * reversed_[bin] : 1; }

 private:
  struct Points {
    T* data;

    FASTSPK_INLINE Complex<Vec<T>> get(Index i) const {
      return {load(data + 2 * i * kLanes<T>), load(data + (2 * i + 1) * kLanes<T>)};
    }
    FASTSPK_INLINE void set(Index i, Complex<Vec<T>> value) const {
      store(data + 2 * i * kLanes<T>, value.re);
      store(data + (2 * i + 1) * kLanes<T>, value.im);
    }
  };

  // Two stages of decimation in frequency at once, which leave the output in bit-reversed order.
  void radix4_pass(Points z, Index span) const {
    const Index quarter = span / 4, root_step = 2 * half_ / span, points = half_;
    for (Index j = 0; j < quarter; ++j) {
      const Complex<T> w1 = roots_[j * root_step], w2 = roots_[2 * j * root_step],
                       w3 = roots_[3 * j * root_step];
      for (Index i = j; i < points; i += span) {
        const auto a = z.get(i), b = z.get(i + quarter), c = z.get(i + 2 * quarter),
                   d = z.get(i + 3 * quarter);
        const auto ac = a + c, bd = b + d, ac_gap = a - c, bd_gap = (b - d).times_minus_i();
        z.set(i, ac + bd);
        z.set(i + quarter, (ac - bd) * w2);
        z.set(i + 2 * quarter, (ac_gap + bd_gap) * w1);
        z.set(i + 3 * quarter, (ac_gap - bd_gap) * w3);
      }
    }
  }

  Index half_;
  std::vector<Complex<T>> roots_;
  std::vector<Index> reversed_;
};

// The few weights of each filter that are not zero, with the rows that they read.
template <typename T>
struct SparseFilters {
  struct Tap {
    Index row;
    T weight;
  };
  std::vector<Tap> taps;
  std::vector<std::size_t> ends;

  SparseFilters(Matrix<const T> filters, const PowerSpectrum<T>& spectrum) {
    for (Index band = 0; band < filters.rows; ++band) {
      for (Index first = 0; first < filters.cols; first += kLanes<T>) {
        // The last bin is alone in its vector.
        const std::uint64_t bits = first + 1 == filters.cols ? filters[band][first] != 0
                                                             : lane_bits<T>(load(filters[band] + first) != 0);
        for_each_bit(bits, [&](int lane) {
          taps.push_back({spectrum.row(first + lane), filters[band][first + lane]});
        });
      }
      ends.push_back(taps.size());
    }
  }

  void apply(Rows<const T> power, Rows<T> bands) const {
    std::size_t tap = 0;
    for (std::size_t band = 0; band < ends.size(); ++band) {
      Vec<T> sum{};
      for (; tap < ends[band]; ++tap) sum += taps[tap].weight * load(power[taps[tap].row]);
      store(bands[band], sum);
    }
  }
};

// In double, so that a constant signal is exactly its own mean.
template <typename T>
T mean_of(Span<const T> samples) {
  constexpr Index kPartials = 4 * kLanes<double>;
  double partials[kPartials] = {};
  Index i = 0;
  for (; i + kPartials <= samples.size; i += kPartials) {
    for (Index p = 0; p < kPartials; ++p) partials[p] += samples[i + p];
  }
  const double rest = std::accumulate(samples.data + i, samples.data + samples.size, 0.0);
  return static_cast<T>(std::accumulate(partials, partials + kPartials, rest) / samples.size);
}

template <typename T>
void band_power(Span<const T> samples, Span<const T> window, Index hop, Matrix<const T> filters,
                Matrix<T> out, bool centred) {
  const Index size = 2 * (filters.cols - 1);
  const PowerSpectrum<T> spectrum(size);
  const SparseFilters<T> sparse(filters, spectrum);
  const Rows<const T> frames{samples.data, hop};
  Block<T> work(size, kLanes<T>), bands(filters.rows, kLanes<T>);

  const T offset = centred && out.rows > 0 ? mean_of(samples) : 0;
  const Index count = std::min(kLanes<T>, out.rows);
  for (Index next = 0; next < out.rows; next += count) {
    const Index first = std::min(next, out.rows - count);
    transpose(frames.from(first), count, window.size, work);
    for (Index i = 0; i < window.size; ++i) store(work[i], (load(work[i]) - offset) * window[i]);
    std::fill(work[window.size], work[size], T(0));
    spectrum.transform(work.data);
    sparse.apply(work.view(), bands);
    transpose(bands.view(), filters.rows, count, rows_of(out).from(first));
  }
}

}  // namespace fastspk::FASTSPK_LEVEL
