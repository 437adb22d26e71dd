#include "fastspk/cepstra.hpp"

#include "arrays.hpp"

namespace fastspk::python {
namespace {

template <typename T>
py::tuple logs(const Array<T>& power, const Array<std::int64_t>& lengths, const Array<T>& gains,
               double loud) {
  const auto [value_array, values] = new_matrix<T>(power.shape(0), power.shape(1));
  const auto [loudness_array, loudness] = new_span<T>(power.shape(0));
  const auto [contrast_array, contrasts] = new_span<T>(lengths.size());
  without_gil(log_spectra<T>, matrix(power), span(lengths), span(gains), loud, values, loudness, contrasts);
  return py::make_tuple(value_array, loudness_array, contrast_array);
}

template <typename T>
Array<T> coefficients(const Array<T>& spectra, const Array<std::int64_t>& lengths,
                      const Array<std::int64_t>& frames, const Array<T>& transform, Index deltas) {
  const auto [array, out] = new_matrix<T>(frames.size(), transform.shape(1) + deltas);
  without_gil(cepstra<T>, matrix(spectra), span(lengths), span(frames), matrix(transform), out);
  return array;
}

}  // namespace

void bind_cepstra(py::module_& module) {
  define(module, "log_spectra", logs<float>, logs<double>, "power", "lengths", "gains", "loud");
  define(module, "cepstra", coefficients<float>, coefficients<double>, "spectra", "lengths", "frames",
         "transform", "deltas");
}

}  // namespace fastspk::python
