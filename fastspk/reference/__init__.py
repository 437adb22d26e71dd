"""Every kernel in plain NumPy, to test and time `fastspk.kernels` against.

The functions have the same names, arguments and results, and are documented there.
"""

from fastspk.reference.cepstra import cepstra, log_spectra
from fastspk.reference.convolution import ConvolutionalNetwork
from fastspk.reference.degrade import degrade
from fastspk.reference.eigen import top_eigenpairs
from fastspk.reference.fobos import fobos_step
from fastspk.reference.gmm import gmm_log_likelihood, gmm_posteriors, gmm_statistics, gmm_supervector
from fastspk.reference.gram import double_center, rbf_gram, rbf_project
from fastspk.reference.network import network_pool
from fastspk.reference.pitch import centroid_pitch
from fastspk.reference.quantised import quantised_product
from fastspk.reference.spectrum import band_power
from fastspk.reference.vad import entropy_vad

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
    "top_eigenpairs",
]
