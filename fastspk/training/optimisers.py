"""Parameters that carry their own update rule."""

import math

import numpy as np

from fastspk.common.types import Floats

_WEIGHT_DECAY = 0.1
_WARM_UP = 0.05


def learning_rate(progress: float) -> float:
    """The share of the peak rate when `progress` of the steps are done: a short rise and a long fall."""
    return min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))


class Parameter:
    """An array, the gradient that backpropagation left for it, and a moving average of those."""

    _momentum = 0.9

    def __init__(self, value: Floats) -> None:
        self.value = value
        self.gradient, self._average = np.zeros_like(value), np.zeros_like(value)

    def step(self, rate: float) -> None:
        self._average *= self._momentum
        self._average += (1 - self._momentum) * self.gradient
        self.value *= 1 - rate * _WEIGHT_DECAY
        self.value -= rate * self._direction()

    def _direction(self) -> Floats:
        raise NotImplementedError


class Adam(Parameter):
    """Each entry's average gradient over its root mean square."""

    def __init__(self, value: Floats) -> None:
        super().__init__(value)
        self._squares, self._steps = np.zeros_like(value), 0

    def _direction(self) -> Floats:
        self._steps += 1
        self._squares += max(1 / self._steps, 1e-3) * (np.square(self.gradient) - self._squares)
        return self._average / (np.sqrt(self._squares) + 1e-8)


class Muon(Parameter):
    """A matrix's average gradient with all its singular values brought near 1, so that none is neglected."""

    _momentum = 0.95

    def _direction(self) -> Floats:
        ahead = self._momentum * self._average + (1 - self._momentum) * self.gradient
        tall = len(ahead) > ahead.shape[1]
        matrix = (ahead.T if tall else ahead) / (np.linalg.norm(ahead) + 1e-12)
        # Newton-Schulz, with the quintic that Muon's authors chose for its steep start.
        for _ in range(5):
            gram = matrix @ matrix.T
            matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
        # Entries as large as Adam's, so that one rate serves both.
        return 0.2 * math.sqrt(max(ahead.shape)) * (matrix.T if tall else matrix)
