// Compiled once for each SIMD level, with FASTSPK_LEVEL as the namespace that keeps the copies apart.
#include "dispatch.hpp"
#include "simd/centering.hpp"
#include "simd/cepstra.hpp"
#include "simd/convolution.hpp"
#include "simd/fobos.hpp"
#include "simd/gmm.hpp"
#include "simd/lanczos.hpp"
#include "simd/network.hpp"
#include "simd/quantised.hpp"
#include "simd/rbf.hpp"
#include "simd/spectrum.hpp"

namespace fastspk::FASTSPK_LEVEL {

template <typename T>
constexpr Kernels<T> kKernels{rbf_gram<T>,     rbf_project<T>,        double_center<T>,  top_eigenpairs<T>,
                              fobos_step<T>,   gmm_log_likelihood<T>, gmm_posteriors<T>, gmm_statistics<T>,
                              band_power<T>,   quantised_product<T>,  log_spectra<T>,    cepstra<T>,
                              network_pool<T>, gmm_supervector<T>,    all_finite<T>};

const Level level{kKernels<float>, kKernels<double>, pool_convolutions, apply_convolutions};

}  // namespace fastspk::FASTSPK_LEVEL
