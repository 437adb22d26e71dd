"""RBF Gram matrices and their centring."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common import kernel_arguments
from fastspk.common.batching import blocks
from fastspk.common.checks import require_finite
from fastspk.common.types import Floats


def rbf_gram(X: ArrayLike, Y: ArrayLike | None = None, *, gamma: float) -> Floats:
    X, Y, gamma = kernel_arguments.rbf_gram(X, Y, gamma)
    require_finite(X=X, Y=Y)
    centre = Y.sum(axis=0) / max(len(Y), 1)
    x, y = X - centre, Y - centre
    distances = x @ (-2 * y.T)
    distances += np.square(x).sum(axis=1)[:, None]
    distances += np.square(y).sum(axis=1)
    np.maximum(distances, 0, out=distances)
    if Y is X:
        np.fill_diagonal(distances, 0)
    distances *= -gamma
    return np.exp(distances, out=distances)


def rbf_project(X: ArrayLike, basis: ArrayLike, coefficients: ArrayLike, *, gamma: float) -> Floats:
    X, basis, coefficients, gamma = kernel_arguments.rbf_project(X, basis, coefficients, gamma)
    require_finite(basis=basis, coefficients=coefficients)
    return np.vstack([rbf_gram(block, basis, gamma=gamma) @ coefficients for block in blocks(X)])


def double_center(K: ArrayLike) -> Floats:
    K = kernel_arguments.square("K", K)
    row_means = K.mean(axis=1, dtype=np.float64)
    if not np.isfinite(row_means).all():
        raise ValueError("K holds NaN or infinity")
    centred = K - K.mean(axis=0, dtype=np.float64).astype(K.dtype)
    centred -= (row_means - row_means.mean()).astype(K.dtype)[:, None]
    return centred
