// The public functions: each checks its arguments, then calls the active SIMD level.
#include <algorithm>

#include "require.hpp"

namespace fastspk {
namespace {

void require_indices(Span<const std::int64_t> indices, Index count, const char* message) {
  require(
      std::all_of(indices.data, indices.data + indices.size, [=](Index i) { return 0 <= i && i < count; }),
      message);
}

template <typename T>
void require_mixture(Mixture<T> mixture, Matrix<const T> x) {
  const Index dimensions = x.cols;
  require(mixture.weights.size > 0 && dimensions > 0, "a mixture needs a component and a dimension");
  require_shape("means", mixture.means, mixture.weights.size, dimensions);
  require_shape("variances", mixture.variances, mixture.weights.size, dimensions);
  require_finite("X", x);
  require_finite("weights", mixture.weights);
  require_finite("means", mixture.means);
  require_finite("variances", mixture.variances);
  const auto [least, most] =
      std::minmax_element(mixture.weights.data, mixture.weights.data + mixture.weights.size);
  require(*least >= 0 && *most > 0, "weights must be at least 0, and not all 0");
  // Counting vectorises, where a search would not.
  const auto is_flat = [](T variance) { return variance <= 0; };
  require(std::count_if(mixture.variances[0], mixture.variances[mixture.weights.size], is_flat) == 0,
          "variances must be above 0");
}

}  // namespace

template <typename T>
void rbf_gram(Matrix<const T> x, Matrix<const T> y, double gamma, Matrix<T> out) {
  require(gamma >= 0, "gamma must be at least 0");
  require_shape("y", y, y.rows, x.cols);
  require_shape("out", out, x.rows, y.rows);
  require_finite("X", x);
  require_finite("Y", y);
  if (x.rows > 0 && y.rows > 0) kernels<T>().rbf_gram(x, y, gamma, out);
}

template <typename T>
void rbf_project(Matrix<const T> x, Matrix<const T> basis, Matrix<const T> coefficients, double gamma,
                 Matrix<T> out) {
  require(gamma >= 0, "gamma must be at least 0");
  require(basis.rows > 0, "the basis needs a row");
  require_shape("basis", basis, coefficients.rows, x.cols);
  require_shape("out", out, x.rows, coefficients.cols);
  require_finite("X", x);
  require_finite("basis", basis);
  require_finite("coefficients", coefficients);
  kernels<T>().rbf_project(x, basis, coefficients, gamma, out);
}

template <typename T>
void double_center(Matrix<const T> gram, Matrix<T> out) {
  require_shape("gram", gram, gram.rows, gram.rows);
  require_shape("out", out, gram.rows, gram.rows);
  if (gram.rows > 0) kernels<T>().double_center(gram, out);
}

template <typename T>
void top_eigenpairs(Matrix<const T> a, Span<T> values, Matrix<T> vectors, int max_restarts) {
  require_shape("a", a, a.rows, a.rows);
  require(values.size >= 1 && values.size <= a.rows, "values must hold from 1 to a.rows numbers");
  require_shape("vectors", vectors, values.size, a.rows);
  kernels<T>().top_eigenpairs(a, values, vectors, max_restarts);
}

template <typename T>
void fobos_step(Matrix<const T> weights, Matrix<const T> x, Span<const std::int64_t> labels, FobosStep step,
                Matrix<T> out) {
  require(labels.size > 0, "a batch needs a row");
  require_shape("x", x, labels.size, weights.cols);
  require_shape("out", out, weights.rows, weights.cols);
  require_indices(labels, weights.rows, "labels must be row indices of the weights");
  require_finite("W", weights);
  require_finite("X", x);
  kernels<T>().fobos_step(weights, x, labels, step, out);
}

template <typename T>
void gmm_log_likelihood(Matrix<const T> x, Mixture<T> mixture, Span<T> out) {
  require_mixture(mixture, x);
  require(out.size == x.rows, "out must hold a number for each row of x");
  kernels<T>().gmm_log_likelihood(x, mixture, out);
}

template <typename T>
void gmm_posteriors(Matrix<const T> x, Mixture<T> mixture, Matrix<T> out) {
  require_mixture(mixture, x);
  require_shape("out", out, x.rows, mixture.weights.size);
  kernels<T>().gmm_posteriors(x, mixture, out);
}

template <typename T>
double gmm_statistics(Matrix<const T> x, Mixture<T> mixture, Moments out) {
  require_mixture(mixture, x);
  require(out.counts.size == mixture.weights.size, "counts must hold a number for each component");
  require_shape("first", out.first, mixture.weights.size, x.cols);
  if (out.second.cols != 0) require_shape("second", out.second, mixture.weights.size, x.cols);
  return kernels<T>().gmm_statistics(x, mixture, out);
}

template <typename T>
void band_power(Span<const T> samples, Span<const T> window, Index hop, Matrix<const T> filters,
                Matrix<T> out, bool centred) {
  const Index size = 2 * (filters.cols - 1);
  require(size >= 32 && (size & (size - 1)) == 0, "filters must have 2^n + 1 columns, 17 or more");
  require(window.size >= 1 && window.size <= size, "the window must have from 1 sample to the FFT size");
  require(hop >= 1, "hop must be at least 1");
  require_shape("out", out, frame_count(samples.size, window.size, hop), filters.rows);
  require_finite("samples", samples);
  require_finite("window", window);
  require_finite("filters", filters);
  kernels<T>().band_power(samples, window, hop, filters, out, centred);
}

template <typename T>
void quantised_product(Matrix<const T> x, Matrix<const std::int8_t> codes, Span<const T> scales,
                       Matrix<T> out) {
  require(x.cols <= kMaxQuantisedColumns, "rows are limited to 131,072 numbers");
  require_shape("codes", codes, scales.size, x.cols);
  require_shape("out", out, x.rows, codes.rows);
  require_finite("X", x);
  require_finite("scales", scales);
  kernels<T>().quantised_product(x, codes, scales, out);
}

template <typename T>
void gmm_supervector(Matrix<const T> x, Lengths lengths, Mixture<T> mixture, double relevance,
                     Matrix<T> out) {
  require_lengths(lengths, x.rows, 1);
  require_mixture(mixture, x);
  require(relevance > 0, "relevance must be above 0");
  require_shape("out", out, lengths.size, mixture.weights.size * x.cols);
  kernels<T>().gmm_supervector(x, lengths, mixture, relevance, out);
}

template <typename T>
void log_spectra(Matrix<const T> power, Lengths lengths, Span<const T> gains, double loud, Matrix<T> values,
                 Span<T> loudness, Span<T> contrasts) {
  require_lengths(lengths, power.rows, 1);
  require(gains.size > 0, "there must be a band");
  require(loud <= 1, "loud must be at most 1");
  require_shape("power", power, loudness.size, gains.size);
  require_shape("values", values, power.rows, power.cols);
  require(contrasts.size == lengths.size, "contrasts must hold a number for each segment");
  require_finite("power", power);
  kernels<T>().log_spectra(power, lengths, gains, loud, values, loudness, contrasts);
}

template <typename T>
void cepstra(Matrix<const T> spectra, Lengths lengths, Span<const std::int64_t> frames,
             Matrix<const T> transform, Matrix<T> out) {
  require_lengths(lengths, spectra.rows, 1);
  require_indices(frames, spectra.rows, "frames must be row indices of the spectra");
  require_shape("transform", transform, spectra.cols, transform.cols);
  require_shape("out", out, frames.size, std::clamp(out.cols, transform.cols, 2 * transform.cols));
  require_finite("spectra", spectra);
  kernels<T>().cepstra(spectra, lengths, frames, transform, out);
}

template <typename T>
void network_pool(Matrix<const T> spectra, Lengths lengths, Span<const bool> loud,
                  std::array<Layer<T>, 3> layers, Matrix<T> out) {
  require_lengths(lengths, spectra.rows, network::kField);
  require(loud.size == spectra.rows, "loud must hold a flag for each frame");
  const Index inputs[] = {network::kWidth * spectra.cols, network::kTaps * layers[0].bias.size,
                          layers[1].bias.size};
  for (int i = 0; i < 3; ++i) {
    require(layers[i].bias.size % network::kUnitMultiple == 0, "a layer must have a multiple of 16 units");
    require_shape("weights", layers[i].weights, inputs[i], layers[i].bias.size);
  }
  require_shape("out", out, lengths.size, 2 * layers[2].bias.size);
  require_finite("spectra", spectra);
  kernels<T>().network_pool(spectra, lengths, loud, layers, out);
}

#define FASTSPK_INSTANTIATE(T)                                                                             \
  template void rbf_gram(Matrix<const T>, Matrix<const T>, double, Matrix<T>);                             \
  template void rbf_project(Matrix<const T>, Matrix<const T>, Matrix<const T>, double, Matrix<T>);         \
  template void double_center(Matrix<const T>, Matrix<T>);                                                 \
  template void top_eigenpairs(Matrix<const T>, Span<T>, Matrix<T>, int);                                  \
  template void fobos_step(Matrix<const T>, Matrix<const T>, Span<const std::int64_t>, FobosStep,          \
                           Matrix<T>);                                                                     \
  template void gmm_log_likelihood(Matrix<const T>, Mixture<T>, Span<T>);                                  \
  template void gmm_posteriors(Matrix<const T>, Mixture<T>, Matrix<T>);                                    \
  template double gmm_statistics(Matrix<const T>, Mixture<T>, Moments);                                    \
  template void quantised_product(Matrix<const T>, Matrix<const std::int8_t>, Span<const T>, Matrix<T>);   \
  template void gmm_supervector(Matrix<const T>, Lengths, Mixture<T>, double, Matrix<T>);                  \
  template void log_spectra(Matrix<const T>, Lengths, Span<const T>, double, Matrix<T>, Span<T>, Span<T>); \
  template void cepstra(Matrix<const T>, Lengths, Span<const std::int64_t>, Matrix<const T>, Matrix<T>);   \
  template void network_pool(Matrix<const T>, Lengths, Span<const bool>, std::array<Layer<T>, 3>,          \
                             Matrix<T>);                                                                   \
  template void band_power(Span<const T>, Span<const T>, Index, Matrix<const T>, Matrix<T>, bool);

FASTSPK_INSTANTIATE(float)
FASTSPK_INSTANTIATE(double)

}  // namespace fastspk
