"""A three-layer time-delay network whose pooled activations describe a voice and ignore its channel."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fastspk._types import Floats
from fastspk.frontend.cepstra import LOUD, LogSpectra
from fastspk.frontend.features import Features

# The first layer reads four frames at every second one. The second reads three of its outputs, which do
# not overlap, so a position sees 120 ms.
STRIDE, WIDTH, TAPS, DILATION = 2, 4, 3, 2
REACH = (TAPS - 1) * DILATION
# The frames that one position sees.
FIELD = WIDTH + REACH * STRIDE
# Removing all of the mean spectrum would remove much of the voice with the microphone.
_MEAN_SHARE = 0.5
# Keeps the gradient of a root mean square finite when a unit is silent.
_LEAST_SQUARE = 1e-4


def network_input(spectra: LogSpectra) -> tuple[Floats, Floats]:
    """The first layer's (positions + REACH, WIDTH * bands) input, and (positions,) weights that sum to 1."""
    values, loud = spectra.values, (spectra.loudness >= LOUD).astype(np.float32)
    values = values - _MEAN_SHARE / loud.sum() * (loud @ values)
    if len(values) < FIELD:
        values, loud = np.resize(values, (FIELD, values.shape[1])), np.resize(loud, FIELD)
    shape = ((len(values) - WIDTH) // STRIDE + 1, WIDTH * values.shape[1])
    windows = np.ndarray(shape, values.dtype, values, strides=(STRIDE * values.strides[0], values.itemsize))
    weights = loud[FIELD // 2 - 1 :: STRIDE][: len(windows) - REACH]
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


@dataclass(frozen=True)
class Layer:
    """A rectified linear layer."""

    weights: Floats  # (inputs, units)
    bias: Floats

    def __call__(self, rows: Floats) -> Floats:
        output = rows @ self.weights
        output += self.bias
        return np.maximum(output, 0, out=output)


@dataclass(frozen=True)
class FrameNetwork:
    layers: list[Layer]

    def pool(self, features: Features) -> Floats:
        """One vector for a stretch of speech."""
        first, second, third = self.layers
        windows, weights = network_input(features.spectra)
        loud = weights > 0
        return pooled(third(second(with_context(first(np.ascontiguousarray(windows)))[loud])), weights[loud])
