// The table of function pointers through which calls reach one SIMD level's code.
#pragma once

#include "fastspk/fastspk.hpp"

namespace fastspk {

template <typename T>
struct Kernels {
  decltype(&fastspk::rbf_gram<T>) rbf_gram;
  decltype(&fastspk::rbf_project<T>) rbf_project;
  decltype(&fastspk::double_center<T>) double_center;
  decltype(&fastspk::top_eigenpairs<T>) top_eigenpairs;
  decltype(&fastspk::fobos_step<T>) fobos_step;
  decltype(&fastspk::gmm_log_likelihood<T>) gmm_log_likelihood;
  decltype(&fastspk::gmm_posteriors<T>) gmm_posteriors;
  decltype(&fastspk::gmm_statistics<T>) gmm_statistics;
  decltype(&fastspk::band_power<T>) band_power;
  decltype(&fastspk::quantised_product<T>) quantised_product;
  decltype(&fastspk::log_spectra<T>) log_spectra;
  decltype(&fastspk::cepstra<T>) cepstra;
  decltype(&fastspk::network_pool<T>) network_pool;
  decltype(&fastspk::gmm_supervector<T>) gmm_supervector;
  bool (*all_finite)(Span<const T>);
};

template <typename Out>
using NetworkKernel = void (*)(const ConvolutionalNetwork&, Matrix<const float>, Lengths, Span<const float>,
                               Matrix<Out>);

struct Level : Kernels<float>, Kernels<double> {
  NetworkKernel<float> pool_convolutions;
  NetworkKernel<std::uint8_t> apply_convolutions;
};

namespace baseline {
extern const Level level;
}
namespace avx2 {
extern const Level level;
}
namespace avx512bw {
extern const Level level;
}
namespace avx512 {
extern const Level level;
}

const Level& active_level();

}  // namespace fastspk
