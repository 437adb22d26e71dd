#include "fastspk/fobos.hpp"

#include "arrays.hpp"

namespace fastspk::python {
namespace {

template <typename T>
Array<T> take_step(const Array<T>& weights, const Array<T>& x, const Array<std::int64_t>& labels, double step,
                   double alpha, bool l1) {
  const auto [array, out] = new_matrix<T>(weights.shape(0), weights.shape(1));
  without_gil(fobos_step<T>, matrix(weights), matrix(x), span(labels),
              FobosStep{step, alpha, l1 ? Penalty::l1 : Penalty::l2}, out);
  return array;
}

}  // namespace

void bind_fobos(py::module_& module) {
  define(module, "fobos_step", take_step<float>, take_step<double>, "W", "X", "y", "step", "alpha", "l1");
}

}  // namespace fastspk::python
