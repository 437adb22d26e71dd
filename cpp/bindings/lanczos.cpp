#include "fastspk/lanczos.hpp"

#include "arrays.hpp"

namespace fastspk::python {
namespace {

template <typename T>
py::tuple eigenpairs(const Array<T>& a, Index k) {
  const auto [value_array, values] = new_span<T>(k);
  const auto [vector_array, vectors] = new_matrix<T>(k, a.shape(0));
  without_gil(top_eigenpairs<T>, matrix(a), values, vectors, kDefaultMaxRestarts);
  return py::make_tuple(value_array, vector_array);
}

}  // namespace

void bind_lanczos(py::module_& module) {
  define(module, "top_eigenpairs", eigenpairs<float>, eigenpairs<double>, "A", "k");
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const ConvergenceError& error) {
      py::set_error(py::module_::import("fastspk.errors").attr("ConvergenceError"), error.what());
    }
  });
}

}  // namespace fastspk::python
