#include "fastspk/gram.hpp"

#include "arrays.hpp"

namespace fastspk::python {
namespace {

template <typename T>
Array<T> gram(const Array<T>& x, const Array<T>& y, double gamma) {
  const auto [array, out] = new_matrix<T>(x.shape(0), y.shape(0));
  without_gil(rbf_gram<T>, matrix(x), matrix(y), gamma, out);
  return array;
}

template <typename T>
Array<T> project(const Array<T>& x, const Array<T>& basis, const Array<T>& coefficients, double gamma) {
  const auto [array, out] = new_matrix<T>(x.shape(0), coefficients.shape(1));
  without_gil(rbf_project<T>, matrix(x), matrix(basis), matrix(coefficients), gamma, out);
  return array;
}

template <typename T>
Array<T> center(const Array<T>& k) {
  const auto [array, out] = new_matrix<T>(k.shape(0), k.shape(1));
  without_gil(double_center<T>, matrix(k), out);
  return array;
}

}  // namespace

void bind_gram(py::module_& module) {
  define(module, "rbf_gram", gram<float>, gram<double>, "X", "Y", "gamma");
  define(module, "rbf_project", project<float>, project<double>, "X", "basis", "coefficients", "gamma");
  define(module, "double_center", center<float>, center<double>, "K");
}

}  // namespace fastspk::python
