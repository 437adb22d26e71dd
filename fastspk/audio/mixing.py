"""Several channels as one, with no voice lost to opposite phase."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fastspk.common.types import Floats

# Polarity is judged every 20 ms, which is all the delay that mixing adds, on the last second.
_STEP_SECONDS, _STEPS_REMEMBERED = 0.02, 50
# Channels less opposed than this lose at most 5 dB in their sum. Spaced microphones seldom pass it.
_OPPOSED_CORRELATION = -0.7


class Mixer:
    """Averages channels, turning over any that would cancel the ones before it."""

    def __init__(self, channels: int, rate: float) -> None:
        self._step = round(rate * _STEP_SECONDS)
        self._pending = np.empty((channels, 0), np.float32)
        self._history = np.zeros((_STEPS_REMEMBERED - 1, channels, channels))

    def feed(self, frames: Floats) -> Floats:
        channels, held = self._pending.shape
        samples = np.empty((channels, held + len(frames)), np.float32)
        samples[:, :held], samples[:, held:] = self._pending, frames.T
        whole = samples.shape[1] // self._step * self._step
        self._pending = samples[:, whole:].copy()
        return self._mix(samples[:, :whole].reshape(channels, -1, self._step))

    def finish(self) -> Floats:
        return self._mix(self._pending[:, None])

    def _mix(self, steps: Floats) -> Floats:
        """The mono signal of (channels, steps, samples)."""
        if not steps.size:
            return np.empty(0, np.float32)
        # About each step's first sample, so that an offset cannot drown the signal in float32.
        moved = (steps - steps[:, :, :1]).transpose(1, 0, 2)
        sums = np.vecdot(moved, np.ones(steps.shape[2], np.float32)).astype(float)
        products = (
            np.vecdot(moved[:, :, None], moved[:, None]) - sums[:, :, None] * sums[:, None] / steps.shape[2]
        )
        history = np.concatenate([self._history, products])
        self._history = history[1 - _STEPS_REMEMBERED :]
        covariances = sliding_window_view(history, _STEPS_REMEMBERED, axis=0).sum(axis=-1)

        signs = np.ones(covariances.shape[:2], np.float32)
        power = covariances[:, 0, 0]
        for channel in range(1, len(steps)):
            shared = np.vecdot(signs[:, :channel], covariances[:, channel, :channel])
            own = covariances[:, channel, channel]
            signs[shared < _OPPOSED_CORRELATION * np.sqrt(np.abs(power * own)), channel] = -1
            power = power + own + 2 * signs[:, channel] * shared
        return np.einsum("sc,csn->sn", signs / len(steps), steps).ravel()
