"""Linear and kernel projections, as scikit-learn transformers."""

from fastspk.projection.kernel_ica import KernelICA
from fastspk.projection.kernel_lda import KernelLDA
from fastspk.projection.kernel_pca import KernelPCA
from fastspk.projection.kernel_sda import KernelSDA
from fastspk.projection.multilinear_pca import MultilinearPCA
from fastspk.projection.pca import PCA
from fastspk.projection.principal_factors import PrincipalFactorAnalysis

__all__ = [
    "PCA",
    "KernelICA",
    "KernelLDA",
    "KernelPCA",
    "KernelSDA",
    "MultilinearPCA",
    "PrincipalFactorAnalysis",
]
