#include "fastspk/quantised.hpp"

#include "arrays.hpp"

namespace fastspk::python {
namespace {

template <typename T>
Array<T> product(const Array<T>& x, const Array<std::int8_t>& codes, const Array<T>& scales) {
  const auto [array, out] = new_matrix<T>(x.shape(0), codes.shape(0));
  without_gil(quantised_product<T>, matrix(x), matrix(codes), span(scales), out);
  return array;
}

}  // namespace

void bind_quantised(py::module_& module) {
  define(module, "quantised_product", product<float>, product<double>, "X", "codes", "scales");
}

}  // namespace fastspk::python
