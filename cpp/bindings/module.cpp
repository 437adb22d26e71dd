#include "arrays.hpp"
#include "fastspk/simd.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace fastspk::python;
  module.doc() = "The compiled core. Call it through fastspk.kernels, which checks the arguments.";
  module.attr("simd_level") = fastspk::simd_level();
  bind_cepstra(module);
  bind_convolution(module);
  bind_fobos(module);
  bind_gmm(module);
  bind_gram(module);
  bind_lanczos(module);
  bind_network(module);
  bind_quantised(module);
  bind_spectrum(module);
}
