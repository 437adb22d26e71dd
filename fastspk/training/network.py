"""Training the frame network to name voices, by hand-written backpropagation on BLAS.

The loss is a softmax over cosines with an additive margin. Every layer but the third is batch-normalised,
and that is folded into the weights at the end.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fastspk.common.kernel_settings import DILATION, REACH, TAPS
from fastspk.common.types import Floats, Integers
from fastspk.embedding.time_delay import DenseLayer, TimeDelayNetwork
from fastspk.reference.network import pooled, with_context
from fastspk.training.optimisers import Adam, Muon, learning_rate

UNITS = (160, 128, 512)
_EMBEDDING = 160
_MARGIN, _SHARPNESS = 0.15, 25
# The share of the steps over which the margin grows from nothing.
_MARGIN_RAMP = 1 / 3
_PEAK_RATE = 5e-3
_STATISTICS_MOMENTUM = 0.02


class Batch(NamedTuple):
    windows: Floats  # (examples, positions + REACH, inputs)
    weights: Floats  # (examples, positions)
    labels: Integers  # (examples,)


def _column_means(rows: Floats) -> Floats:
    return np.full(len(rows), 1 / len(rows), rows.dtype) @ rows


class _Normalisation:
    """Batch normalisation with no parameters. It works in place."""

    def __init__(self) -> None:
        self.mean: Floats | float = 0.0
        self.scale: Floats | float = 1.0
        self._batches = 0

    def forward(self, rows: Floats) -> Floats:
        mean = _column_means(rows)
        rows -= mean
        self._batch_scale = 1 / np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows) + 1e-5)
        rows *= self._batch_scale
        self._batches += 1
        momentum = max(_STATISTICS_MOMENTUM, 1 / self._batches)
        self.mean = self.mean + momentum * (mean - self.mean)
        self.scale = self.scale + momentum * (self._batch_scale - self.scale)
        self._output = rows
        return rows

    def backward(self, slope: Floats) -> Floats:
        along = np.einsum("ij,ij->j", slope, self._output) / len(slope)
        slope -= _column_means(slope)
        slope -= self._output * along
        slope *= self._batch_scale
        return slope


class _Linear:
    def __init__(self, inputs: int, units: int, rng: np.random.Generator) -> None:
        self.weights = Muon(rng.standard_normal((inputs, units), np.float32) / (3 * inputs) ** 0.5)

    def forward(self, rows: Floats) -> Floats:
        self._input = rows
        return rows @ self.weights.value

    def learn(self, slope: Floats) -> None:
        self.weights.gradient = self._input.T @ slope

    def backward(self, slope: Floats) -> Floats:
        self.learn(slope)
        return slope @ self.weights.value.T


class _Rectified:
    """A rectified linear layer, on (examples, positions, inputs)."""

    def __init__(self, inputs: int, units: int, normalised: bool, rng: np.random.Generator) -> None:
        self.linear, self.bias = _Linear(inputs, units, rng), Adam(np.zeros(units, np.float32))
        self._normalisation = _Normalisation() if normalised else None

    def forward(self, frames: Floats) -> Floats:
        rows = self.linear.forward(frames.reshape(-1, frames.shape[-1]))
        rows = (self._normalisation.forward(rows) if self._normalisation else rows) + self.bias.value
        self._output = np.maximum(rows, 0, out=rows)
        return rows.reshape(*frames.shape[:2], -1)

    def slope_at_linear(self, slope: Floats) -> Floats:
        slope = slope.reshape(self._output.shape)
        slope *= self._output > 0
        self.bias.gradient = _column_means(slope) * len(slope)
        return self._normalisation.backward(slope) if self._normalisation else slope

    def backward(self, slope: Floats) -> Floats:
        return self.linear.backward(self.slope_at_linear(slope)).reshape(*slope.shape[:2], -1)

    def finished(self) -> tuple[Floats, Floats]:
        seen = self._normalisation or _Normalisation()
        return (self.linear.weights.value * seen.scale, self.bias.value - seen.mean * seen.scale)


class _MarginSoftmax:
    def __init__(self, classes: int, rng: np.random.Generator) -> None:
        self.centres = Adam(0.02 * rng.standard_normal((classes, _EMBEDDING), np.float32))

    def loss_and_slope(self, embeddings: Floats, labels: Integers, margin: float) -> tuple[float, Floats]:
        lengths = [np.sqrt(np.vecdot(rows, rows))[:, None] for rows in (embeddings, self.centres.value)]
        points, centres = embeddings / lengths[0], self.centres.value / lengths[1]
        own = np.arange(len(labels)), labels
        # Cosines are at most 1, so these exponentials need no shift.
        odds = _SHARPNESS * points @ centres.T
        odds[own] -= _SHARPNESS * margin
        np.exp(odds, out=odds)
        odds /= odds.sum(axis=1, keepdims=True)
        loss = -float(np.log(odds[own]).mean())
        odds[own] -= 1

        def through_length(slope: Floats, unit: Floats, length: Floats) -> Floats:
            return (slope - unit * np.vecdot(slope, unit)[:, None]) * (_SHARPNESS / len(labels) / length)

        self.centres.gradient = through_length(odds.T @ points, centres, lengths[1])
        return loss, through_length(odds @ centres, points, lengths[0])


class Trainee:
    """The network with the head that only training needs."""

    def __init__(self, inputs: int, classes: int, rng: np.random.Generator) -> None:
        self._layers = [
            _Rectified(inputs, UNITS[0], True, rng),
            _Rectified(TAPS * UNITS[0], UNITS[1], True, rng),
            _Rectified(UNITS[1], UNITS[2], False, rng),
        ]
        embedding = _Linear(2 * UNITS[2], _EMBEDDING, rng)
        self._head: list[_Normalisation | _Linear] = [_Normalisation(), embedding, _Normalisation()]
        self._softmax = _MarginSoftmax(classes, rng)
        self.parameters = [embedding.weights, self._softmax.centres]
        self.parameters += [part for layer in self._layers for part in (layer.linear.weights, layer.bias)]

    def loss(self, batch: Batch, margin: float) -> float:
        """The batch's mean loss. Each parameter is left with its gradient."""
        first, second, third = self._layers
        hidden = third.forward(second.forward(with_context(first.forward(batch.windows))))
        rows = pooled(hidden, batch.weights)
        roots = rows[:, UNITS[2] :].copy()
        for stage in self._head:
            rows = stage.forward(rows)
        loss, slope = self._softmax.loss_and_slope(rows, batch.labels, margin)

        for stage in reversed(self._head):
            slope = stage.backward(slope)
        of_means, of_roots = np.split(slope, 2, axis=1)
        slope = hidden * (of_roots / roots)[:, None]
        slope += of_means[:, None]
        slope *= batch.weights[:, :, None]
        taps = np.split(second.backward(third.backward(slope)), TAPS, axis=2)
        slope = np.zeros((len(hidden), hidden.shape[1] + REACH, UNITS[0]), hidden.dtype)
        for tap, part in enumerate(taps):
            slope[:, tap * DILATION :][:, : hidden.shape[1]] += part
        first.linear.learn(first.slope_at_linear(slope))
        return loss

    def finished(self) -> TimeDelayNetwork:
        return TimeDelayNetwork([DenseLayer(*layer.finished()) for layer in self._layers])


def train_network(trainee: Trainee, batches: Iterable[Batch], steps: int) -> Iterable[float]:
    """Take a step on each of `steps` batches, yielding its loss."""
    for step, batch in zip(range(steps), batches, strict=False):
        progress = (step + 0.5) / steps
        loss = trainee.loss(batch, _MARGIN * min(progress / _MARGIN_RAMP, 1))
        for parameter in trainee.parameters:
            parameter.step(_PEAK_RATE * learning_rate(progress))
        yield loss
