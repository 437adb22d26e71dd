#include "fastspk/convolution.hpp"

#include <functional>
#include <tuple>

#include "arrays.hpp"

namespace fastspk::python {
namespace {

using InputTuple = std::tuple<Index, float, float, float, Index>;
using LayerTuple = std::tuple<Array<std::int8_t>, Array<float>, Array<float>, Index, Index, Index, Index,
                              Index, Index, Index, float>;

ConvolutionalNetwork make_network(InputTuple input, const std::vector<LayerTuple>& tuples) {
  const auto layer = [](const auto& weights, const auto& scales, const auto& bias, auto... numbers) {
    return Convolution{matrix(weights), span(scales), matrix(bias), numbers...};
  };
  std::vector<Convolution> layers;
  for (const LayerTuple& fields : tuples) layers.push_back(std::apply(layer, fields));
  return {std::apply([](auto... fields) { return NetworkInput{fields...}; }, input), layers};
}

Array<float> pool_network(const ConvolutionalNetwork& network, const Array<float>& spectra,
                          const Array<std::int64_t>& lengths, const Array<float>& loudness) {
  const auto [array, out] = new_matrix<float>(lengths.size(), 2 * network.units());
  without_gil(std::mem_fn(&ConvolutionalNetwork::pool), &network, matrix(spectra), span(lengths),
              span(loudness), out);
  return array;
}

Array<std::uint8_t> apply_network(const ConvolutionalNetwork& network, const Array<float>& spectra,
                                  const Array<std::int64_t>& lengths, const Array<float>& loudness) {
  Index rows = 0;
  for (Index s = 0; s < lengths.size(); ++s) rows += network.positions(lengths.at(s));
  const auto [array, out] = new_matrix<std::uint8_t>(rows, network.units());
  without_gil(std::mem_fn(&ConvolutionalNetwork::apply), &network, matrix(spectra), span(lengths),
              span(loudness), out);
  return array;
}

}  // namespace

void bind_convolution(py::module_& module) {
  py::class_<ConvolutionalNetwork>(module, "ConvolutionalNetwork")
      .def(py::init(&make_network), py::arg("input"), py::arg("layers"))
      .def("pool", pool_network, py::arg("spectra"), py::arg("lengths"), py::arg("loudness"))
      .def("apply", apply_network, py::arg("spectra"), py::arg("lengths"), py::arg("loudness"));
}

}  // namespace fastspk::python
