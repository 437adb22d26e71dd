// NumPy arrays as the core's views.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <utility>

#include "fastspk/view.hpp"

namespace fastspk::python {

namespace py = pybind11;

template <typename T>
using Array = py::array_t<T, py::array::c_style>;

// The unchecked<N>() calls do check the number of dimensions.
template <typename T>
Span<const T> span(const Array<T>& array) {
  return {array.data(), array.template unchecked<1>().shape(0)};
}

template <typename T>
Matrix<const T> matrix(const Array<T>& array) {
  const auto shaped = array.template unchecked<2>();
  return {array.data(), shaped.shape(0), shaped.shape(1)};
}

template <typename T>
std::pair<Array<T>, Span<T>> new_span(Index size) {
  Array<T> array(size);
  return {array, {array.mutable_data(), size}};
}

template <typename T>
std::pair<Array<T>, Matrix<T>> new_matrix(Index rows, Index cols) {
  Array<T> array({rows, cols});
  return {array, {array.mutable_data(), rows, cols}};
}

// The arguments are evaluated before the call, while the GIL is still held.
template <typename Kernel, typename... Arguments>
auto without_gil(Kernel kernel, Arguments... arguments) {
  const py::gil_scoped_release released;
  return kernel(arguments...);
}

// Binds the float and the double form of a function under one name.
template <typename Single, typename Double, typename... Names>
void define(py::module_& module, const char* name, Single single, Double twice, Names... arguments) {
  module.def(name, single, py::arg(arguments).noconvert()...);
  module.def(name, twice, py::arg(arguments).noconvert()...);
}

void bind_cepstra(py::module_& module);
void bind_convolution(py::module_& module);
void bind_network(py::module_& module);
void bind_fobos(py::module_& module);
void bind_gmm(py::module_& module);
void bind_gram(py::module_& module);
void bind_lanczos(py::module_& module);
void bind_quantised(py::module_& module);
void bind_spectrum(py::module_& module);

}  // namespace fastspk::python
