"""The largest eigenpairs of a symmetric matrix."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common import kernel_arguments
from fastspk.common.eigenvectors import eigenpairs, oriented
from fastspk.common.types import Floats

# The residual that counts as converged, in machine epsilons of the largest eigenvalue.
_TOLERANCE = 32


def top_eigenpairs(A: ArrayLike, k: int) -> tuple[Floats, Floats]:
    """Block Lanczos with no restarts. Blocks of k vectors find every copy of a repeated eigenvalue."""
    A, k = kernel_arguments.top_eigenpairs(A, k)
    basis = images = np.empty((len(A), 0), A.dtype)
    block = np.random.default_rng(0).standard_normal((len(A), k)).astype(A.dtype)
    while 2 * (basis.shape[1] + k) <= len(A):
        # Householder QR stays orthogonal even when the new block lies in the span of the basis.
        block = np.linalg.qr(np.hstack([basis, block]))[0][:, -k:]
        basis, images = np.hstack([basis, block]), np.hstack([images, A @ block])
        values, rotation = np.linalg.eigh(basis.T @ images)
        vectors = basis @ rotation[:, -k:]
        block = images @ rotation[:, -k:] - vectors * values[-k:]
        if np.linalg.norm(block, axis=0).max() <= _TOLERANCE * np.finfo(A.dtype).eps * np.abs(values).max():
            return values[::-1][:k].copy(), oriented(vectors[:, ::-1])
    return eigenpairs(A, k)
