"""The compiled kernels: C++ and Numba behind argument checks. `fastspk.reference` has their NumPy twins."""

from fastspk.kernels.convolution import ConvolutionalNetwork
from fastspk.kernels.core import (
    band_power,
    cepstra,
    double_center,
    fobos_step,
    gmm_log_likelihood,
    gmm_posteriors,
    gmm_statistics,
    gmm_supervector,
    log_spectra,
    network_pool,
    quantised_product,
    rbf_gram,
    rbf_project,
    simd_level,
    top_eigenpairs,
)
from fastspk.kernels.degrade import degrade
from fastspk.kernels.pitch import centroid_pitch
from fastspk.kernels.vad import entropy_vad

__all__ = [
    "ConvolutionalNetwork",
    "band_power",
    "centroid_pitch",
    "cepstra",
    "degrade",
    "double_center",
    "entropy_vad",
    "fobos_step",
    "gmm_log_likelihood",
    "gmm_posteriors",
    "gmm_statistics",
    "gmm_supervector",
    "log_spectra",
    "network_pool",
    "quantised_product",
    "rbf_gram",
    "rbf_project",
    "simd_level",
    "top_eigenpairs",
]
