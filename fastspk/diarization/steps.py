"""A stream of samples as quarter-second steps, each with its voice activity."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastspk.common.types import Floats, Mask
from fastspk.frontend.front_end import FrontEnd
from fastspk.frontend.spectrum import BANDS, HOP, RATE, WINDOW
from fastspk.frontend.speech import Speech

STEP_FRAMES = 25
# The detector sees this far back, for the noise floor, and this far ahead, for a word that has just begun.
_BEHIND, _AHEAD = 500, 12
# The speech check sees only so many of those frames, which are all that bear on the step.
_CHECKED = 157
_STEP_SAMPLES = STEP_FRAMES * HOP
_NEEDED_SAMPLES = (STEP_FRAMES + _AHEAD - 1) * HOP + WINDOW


class Step(NamedTuple):
    first_frame: int
    power: Floats
    samples: Floats
    speaking: Mask

    def span(self) -> tuple[float, float]:
        """When its speech starts and ends, in seconds of the stream."""
        frames = self.first_frame + np.flatnonzero(self.speaking)
        return int(frames[0]) * HOP / RATE, (int(frames[-1]) * HOP + WINDOW) / RATE


def joined(steps: Sequence[Step], keep_samples: bool) -> Speech:
    return Speech.joined([Speech(step.power, step.samples if keep_samples else None) for step in steps])


class Stepper:
    """Steps lie at fixed places, so how the samples are cut into chunks changes nothing."""

    def __init__(self, front_end: FrontEnd, vad: bool, backend: str) -> None:
        self._front_end = front_end
        self._vad = vad
        self._backend = backend
        self._samples = np.empty(0, np.float32)
        self._behind = np.empty((0, BANDS), np.float32)
        self._frames = 0

    @property
    def seconds(self) -> float:
        """Up to where there are steps."""
        return self._frames * HOP / RATE

    def feed(self, samples: Floats, *, last: bool = False) -> Iterator[Step]:
        self._samples = np.concatenate([self._samples, samples])
        while len(self._samples) >= (WINDOW if last else _NEEDED_SAMPLES):
            ahead = self._front_end.spectrogram(self._samples[:_NEEDED_SAMPLES], self._backend)
            power = ahead[:STEP_FRAMES]
            context = np.concatenate([self._behind, ahead])
            speaking = self._front_end.speaking(context, self._backend, vad=self._vad, last=_CHECKED)
            start = len(self._behind)
            stop = len(self._behind) + len(power)
            step = Step(self._frames, power, self._samples[:_STEP_SAMPLES].copy(), speaking[start:stop])
            self._samples = self._samples[_STEP_SAMPLES:]
            self._behind = context[:stop][-_BEHIND:]
            self._frames += len(power)
            yield step
