"""Linear and kernel projections, as scikit-learn transformers."""

from fastspk.estimators.projections.kernel_ica import KernelICA
from fastspk.estimators.projections.kernel_lda import KernelLDA
from fastspk.estimators.projections.kernel_pca import KernelPCA
from fastspk.estimators.projections.kernel_sda import KernelSDA
from fastspk.estimators.projections.multilinear_pca import MultilinearPCA
from fastspk.estimators.projections.pca import PCA
from fastspk.estimators.projections.principal_factors import PrincipalFactorAnalysis

__all__ = [
    "PCA",
    "KernelICA",
    "KernelLDA",
    "KernelPCA",
    "KernelSDA",
    "MultilinearPCA",
    "PrincipalFactorAnalysis",
]
