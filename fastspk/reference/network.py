"""The frame network's forward pass, in the steps that training shares."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common import kernel_arguments
from fastspk.common.checks import require_finite
from fastspk.common.kernel_settings import DILATION, FIELD, REACH, STRIDE, TAPS, WIDTH
from fastspk.common.types import Floats, Mask

# Removing all of the mean spectrum would remove much of the voice with the microphone.
_MEAN_SHARE = 0.5
# Keeps the gradient of a root mean square finite when a unit is silent.
_LEAST_SQUARE = 1e-4


def network_input(spectra: Floats, loud: Mask) -> tuple[Floats, Floats]:
    """The first layer's (positions + REACH, WIDTH * bands) input, and (positions,) weights that sum to 1."""
    values = spectra - _MEAN_SHARE / max(int(loud.sum()), 1) * (loud.astype(spectra.dtype) @ spectra)
    shape = ((len(values) - WIDTH) // STRIDE + 1, WIDTH * values.shape[1])
    windows = np.ndarray(shape, values.dtype, values, strides=(STRIDE * values.strides[0], values.itemsize))
    weights = loud[FIELD // 2 - 1 :: STRIDE][: len(windows) - REACH].astype(spectra.dtype)
    return windows, weights / weights.sum() if weights.any() else np.full_like(weights, 1 / len(weights))


def with_context(hidden: Floats) -> Floats:
    """(..., positions + REACH, units) as (..., positions, TAPS * units)."""
    positions = hidden.shape[-2] - REACH
    return np.concatenate(
        [hidden[..., tap * DILATION :, :][..., :positions, :] for tap in range(TAPS)], axis=-1
    )


def pooled(hidden: Floats, weights: Floats) -> Floats:
    """Each unit's weighted mean and root mean square over (..., positions, units)."""
    weights = weights[..., None, :]
    moments = [weights @ hidden, np.sqrt(weights @ np.square(hidden) + _LEAST_SQUARE)]
    return np.concatenate(moments, axis=-1)[..., 0, :]


def _rectified(rows: Floats, weights: Floats, bias: Floats) -> Floats:
    output = rows @ weights
    output += bias
    return np.maximum(output, 0, out=output)


def network_pool(
    spectra: ArrayLike, lengths: ArrayLike, loud: ArrayLike, layers: Sequence[tuple[ArrayLike, ArrayLike]]
) -> Floats:
    spectra, lengths, loud, (first, second, third) = kernel_arguments.network_pool(
        spectra, lengths, loud, layers
    )
    require_finite(spectra=spectra)
    cuts = lengths.cumsum()[:-1]
    rows = []
    for windows, weights in map(network_input, np.split(spectra, cuts), np.split(loud, cuts), strict=False):
        hidden = with_context(_rectified(np.ascontiguousarray(windows), *first))[weights > 0]
        rows.append(pooled(_rectified(_rectified(hidden, *second), *third), weights[weights > 0]))
    return np.array(rows)
