"""A clip cut down to its speech: what every feature is computed from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fastspk._types import Floats, Mask
from fastspk.errors import NotEnoughSpeech
from fastspk.frontend.spectrum import FRAMES_PER_SECOND, HOP, WINDOW, spectrogram
from fastspk.frontend.vad import speech_mask

# Frames kept on each side of speech. They hold its faint sounds, and the level to judge loudness against.
_MARGIN = 25
_BEFORE = np.zeros(_MARGIN + 1, bool)
# One short word: the least speech in a clip, and the least frames with its margins.
_LEAST_SPEAKING, LEAST_FRAMES = 10, 40


@dataclass(frozen=True)
class Speech:
    """A (frames, bands) spectrogram, with its samples only where a feature or an encoder needs them."""

    power: Floats
    samples: Floats | None = None

    @classmethod
    def from_samples(cls, samples: Floats, backend: str) -> Speech:
        return cls(spectrogram(samples, backend), samples)

    def __len__(self) -> int:
        return len(self.power)

    @property
    def seconds(self) -> float:
        return len(self) / FRAMES_PER_SECOND

    def cut(self, start: int, stop: int) -> Speech:
        """The frames from `start` up to `stop`."""
        samples = None if self.samples is None else self.samples[start * HOP : (stop - 1) * HOP + WINDOW]
        return Speech(self.power[start:stop], samples)

    def pieces(self, frames: int) -> list[Speech]:
        """Equal parts, each as near to `frames` long as can be."""
        size = len(self)
        count = max(round(size / frames), 1)
        return [self.cut(size * part // count, size * (part + 1) // count) for part in range(count)]

    def around(self, speaking: Mask, backend: str) -> Speech:
        """The speaking frames and their margins, joined up."""
        so_far = np.concatenate([_BEFORE, speaking, _BEFORE[1:]]).cumsum()
        near = so_far[2 * _MARGIN + 1 :] > so_far[: len(speaking)]
        kept = near.nonzero()[0]
        # One long run needs no copy. A view of a short one would keep all the silence in memory.
        if self.samples is None and 2 * len(kept) > len(self) and kept[-1] - kept[0] < len(kept):
            return self.cut(kept[0], kept[-1] + 1)
        if self.samples is None:
            return Speech(self.power.take(kept, axis=0))
        hops, rest = np.split(self.samples, [len(self) * HOP])
        return Speech.from_samples(np.append(hops.reshape(-1, HOP)[near], rest), backend)


def find_speech(
    samples: Floats, name: str, *, backend: str, vad: bool = True, keep_samples: bool = False
) -> Speech:
    """The speech in mono samples at 16 kHz. Too little raises NotEnoughSpeech with the clip's name."""
    speech = Speech(spectrogram(samples, backend), samples if keep_samples else None)
    speaking = speech_mask(speech.power, backend) if vad else speech.power.sum(axis=1) > 0
    if vad:
        speech = speech.around(speaking, backend)
    found = np.count_nonzero(speaking)
    if found < _LEAST_SPEAKING or len(speech) < LEAST_FRAMES:
        raise NotEnoughSpeech(f"{name}: not enough speech: found {found / FRAMES_PER_SECOND:.2f} s")
    return speech
