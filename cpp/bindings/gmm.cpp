#include "fastspk/gmm.hpp"

#include "arrays.hpp"

namespace fastspk::python {
namespace {

template <typename T>
Mixture<T> mixture(const Array<T>& weights, const Array<T>& means, const Array<T>& variances) {
  return {span(weights), matrix(means), matrix(variances)};
}

template <typename T>
Array<T> log_likelihood(const Array<T>& x, const Array<T>& weights, const Array<T>& means,
                        const Array<T>& variances) {
  const auto [array, out] = new_span<T>(x.shape(0));
  without_gil(gmm_log_likelihood<T>, matrix(x), mixture(weights, means, variances), out);
  return array;
}

template <typename T>
Array<T> posteriors(const Array<T>& x, const Array<T>& weights, const Array<T>& means,
                    const Array<T>& variances) {
  const auto [array, out] = new_matrix<T>(x.shape(0), weights.size());
  without_gil(gmm_posteriors<T>, matrix(x), mixture(weights, means, variances), out);
  return array;
}

template <typename T>
py::tuple statistics(const Array<T>& x, const Array<T>& weights, const Array<T>& means,
                     const Array<T>& variances, bool squares) {
  const auto [count_array, counts] = new_span<double>(weights.size());
  const auto [first_array, first] = new_matrix<double>(weights.size(), x.shape(1));
  const auto [second_array, second] = new_matrix<double>(weights.size(), squares ? x.shape(1) : 0);
  const double total = without_gil(gmm_statistics<T>, matrix(x), mixture(weights, means, variances),
                                   Moments{counts, first, second});
  return py::make_tuple(total, count_array, first_array, second_array);
}

template <typename T>
Array<T> supervector(const Array<T>& x, const Array<std::int64_t>& lengths, const Array<T>& weights,
                     const Array<T>& means, const Array<T>& variances, double relevance) {
  const auto [array, out] = new_matrix<T>(lengths.size(), weights.size() * x.shape(1));
  without_gil(gmm_supervector<T>, matrix(x), span(lengths), mixture(weights, means, variances), relevance,
              out);
  return array;
}

}  // namespace

void bind_gmm(py::module_& module) {
  define(module, "gmm_log_likelihood", log_likelihood<float>, log_likelihood<double>, "X", "weights", "means",
         "variances");
  define(module, "gmm_posteriors", posteriors<float>, posteriors<double>, "X", "weights", "means",
         "variances");
  define(module, "gmm_supervector", supervector<float>, supervector<double>, "X", "lengths", "weights",
         "means", "variances", "relevance");
  define(module, "gmm_statistics", statistics<float>, statistics<double>, "X", "weights", "means",
         "variances", "squares");
}

}  // namespace fastspk::python
