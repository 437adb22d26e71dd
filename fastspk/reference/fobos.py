"""One step of forward-backward splitting on the hinge loss."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common import kernel_arguments
from fastspk.common.checks import require_finite
from fastspk.common.types import Floats


def fobos_step(
    W: ArrayLike, X: ArrayLike, y: ArrayLike, *, step: float, alpha: float, penalty: str = "l2"
) -> Floats:
    W, X, y, step, alpha = kernel_arguments.fobos_step(W, X, y, step, alpha, penalty)
    require_finite(W=W, X=X)
    signs = np.full((len(X), len(W)), -1, X.dtype)
    signs[np.arange(len(X)), y] = 1
    violated = signs * (X @ W.T) < 1
    moved = W + step / len(X) * ((signs * violated).T @ X)
    if penalty == "l2":
        return moved / (1 + step * alpha)
    return np.sign(moved) * np.maximum(np.abs(moved) - step * alpha, 0)
