"""A stream of samples as quarter-second steps, each with the frames of it that hold speech."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastspk.common.types import Floats, Integers
from fastspk.diarization.recording import in_turns
from fastspk.frontend.front_end import FrontEnd
from fastspk.frontend.spectrum import BANDS, HOP, RATE, WINDOW
from fastspk.frontend.speech import Speech

STEP_FRAMES = 25
# The detector sees this far back, for the noise floor, and this far ahead, for a word that has just begun.
_BEHIND, _AHEAD = 500, 12
# The speech check sees only so many of those frames, which are all that bear on the step.
_CHECKED = 157
_NEEDED_SAMPLES = (STEP_FRAMES + _AHEAD - 1) * HOP + WINDOW


class Heard(NamedTuple):
    """Some frames of a stream's speech."""

    frames: Integers  # the place of each among all frames
    power: Floats
    hops: Floats  # the HOP samples that each starts with

    def take(self, rows: slice | Integers) -> Heard:
        return Heard(self.frames[rows], self.power[rows], self.hops[rows])

    def speech(self, rows: slice, with_samples: bool) -> Speech:
        return Speech.of_hops(self.power[rows], self.hops[rows]) if with_samples else Speech(self.power[rows])

    @classmethod
    def joined(cls, parts: Sequence[Heard]) -> Heard:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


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

    def feed(self, samples: Floats, *, last: bool = False) -> Iterator[Heard]:
        self._samples = np.concatenate([self._samples, samples])
        while len(self._samples) >= (WINDOW if last else _NEEDED_SAMPLES):
            ahead = self._front_end.spectrogram(self._samples[:_NEEDED_SAMPLES], self._backend)
            size = min(len(ahead), STEP_FRAMES)
            start = len(self._behind)
            context = np.concatenate([self._behind, ahead])
            speaking = self._front_end.speaking(context, self._backend, vad=self._vad, last=_CHECKED)
            kept = in_turns(context.sum(axis=1), speaking)[start : start + size]
            hops = self._samples[: size * HOP].reshape(size, HOP)
            step = Heard(self._frames + np.arange(size), ahead[:size], hops).take(kept.nonzero()[0])
            self._samples = self._samples[STEP_FRAMES * HOP :]
            self._behind = context[: start + size][-_BEHIND:]
            self._frames += size
            yield step
