#include "fastspk/spectrum.hpp"

#include "arrays.hpp"

namespace fastspk::python {
namespace {

template <typename T>
Array<T> power(const Array<T>& samples, const Array<T>& window, Index hop, const Array<T>& filters,
               bool centred) {
  if (hop < 1) throw py::value_error("hop must be at least 1");
  const auto [array, out] = new_matrix<T>(frame_count(samples.size(), window.size(), hop), filters.shape(0));
  without_gil(band_power<T>, span(samples), span(window), hop, matrix(filters), out, centred);
  return array;
}

}  // namespace

void bind_spectrum(py::module_& module) {
  define(module, "band_power", power<float>, power<double>, "samples", "window", "hop", "filters", "centred");
}

}  // namespace fastspk::python
