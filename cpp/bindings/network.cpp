#include "fastspk/network.hpp"

#include "arrays.hpp"

namespace fastspk::python {
namespace {

template <typename T>
Array<T> pool(const Array<T>& spectra, const Array<std::int64_t>& lengths, const Array<bool>& loud,
              const std::array<std::pair<Array<T>, Array<T>>, 3>& arrays) {
  const auto layer = [&](int i) { return Layer<T>{matrix(arrays[i].first), span(arrays[i].second)}; };
  const auto [array, out] = new_matrix<T>(lengths.size(), 2 * arrays[2].second.size());
  without_gil(network_pool<T>, matrix(spectra), span(lengths), span(loud),
              std::array{layer(0), layer(1), layer(2)}, out);
  return array;
}

}  // namespace

void bind_network(py::module_& module) {
  define(module, "network_pool", pool<float>, pool<double>, "spectra", "lengths", "loud", "layers");
}

}  // namespace fastspk::python
