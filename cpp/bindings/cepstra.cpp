#include "fastspk/cepstra.hpp"

#include "arrays.hpp"

namespace fastspk::python {
namespace {

template <typename T>
py::tuple logs(const Array<T>& power, const Array<T>& gains, double loud) {
  const auto [value_array, values] = new_matrix<T>(power.shape(0), power.shape(1));
  const auto [loudness_array, loudness] = new_span<T>(power.shape(0));
  const double range = without_gil(log_spectra<T>, matrix(power), span(gains), loud, values, loudness);
  return py::make_tuple(value_array, loudness_array, range);
}

template <typename T>
Array<T> coefficients(const Array<T>& spectra, const Array<std::int64_t>& frames, const Array<T>& transform,
                      Index slopes) {
  const auto [array, out] = new_matrix<T>(frames.size(), transform.shape(1) + slopes);
  without_gil(cepstra<T>, matrix(spectra), span(frames), matrix(transform), out);
  return array;
}

}  // namespace

void bind_cepstra(py::module_& module) {
  define(module, "log_spectra", logs<float>, logs<double>, "power", "gains", "loud");
  define(module, "cepstra", coefficients<float>, coefficients<double>, "spectra", "frames", "transform",
         "slopes");
}

}  // namespace fastspk::python
