"""The steps that all cepstra share."""

import numpy as np

from fastspk.common.types import Floats


def dct_matrix(bands: int, coefficients: int) -> Floats:
    """The (bands, coefficients) float32 matrix that takes rows to the start of their orthonormal DCT-II."""
    basis = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(coefficients)))
    return (basis / np.linalg.norm(basis, axis=0)).astype(np.float32)


def deltas(frames: Floats, reach: int = 2) -> Floats:
    """Each column's least-squares slope, per frame, over `reach` frames on each side. The ends repeat."""
    padded = np.concatenate([frames[:1]] * reach + [frames] + [frames[-1:]] * reach)
    count = len(frames)
    lags = range(1, reach + 1)
    slopes = np.zeros_like(frames)
    for lag in lags:
        slopes += lag * (padded[reach + lag :][:count] - padded[reach - lag :][:count])
    return slopes / (2 * sum(lag**2 for lag in lags))
