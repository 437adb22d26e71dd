"""The speech of a whole recording, of any length, with the place of each frame in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fastspk.audio.reading import Audio, Segment, audio_blocks, read_audio
from fastspk.common.batching import widened
from fastspk.common.types import Floats, Integers, Mask
from fastspk.frontend.front_end import LEAST_FRAMES
from fastspk.frontend.spectrum import BANDS, FRAMES_PER_SECOND, HOP, WINDOW
from fastspk.frontend.speech import Speech
from fastspk.pipeline.model import Model

_BLOCK_FRAMES = 6000
# Frames kept on each side of speech, for its faint sounds.
_MARGIN = 8
# A silence stays under this share of loud speech's power for so many frames on each side of its middle.
_HUSH, _HUSH_REACH = 1e-4, 7
_LOUD = 0.95
# One side of a call hears the other at least this many times fainter, over some frames.
_CROSSTALK = 30
_CROSSTALK_FRAMES = 15


class SpeechFrames(Protocol):
    """The frames of a recording or a stream that hold speech. `rows` count only those."""

    @property
    def frames(self) -> Integers:
        """The place of each among all frames."""

    def speech(self, rows: slice, with_samples: bool) -> Speech: ...


@dataclass(frozen=True)
class Recording:
    audio: Audio
    channel: int | None
    levels: Floats  # the power of every frame
    frames: Integers  # those of speech
    halves: NDArray[np.uint16]  # (speech frames, bands): the upper 16 bits of the power, to halve the memory

    @classmethod
    def read(cls, model: Model, audio: Audio, channel: int | None, name: str) -> Recording:
        front_end, options = model.stages.front_end, model.options
        levels, kept, halves = (
            [np.empty(0, np.float32)],
            [np.empty(0, bool)],
            [np.empty((0, BANDS), np.uint16)],
        )
        for samples in _overlapping(audio_blocks(audio, channel=channel, name=name)):
            power = front_end.spectrogram(samples, options.backend)
            levels.append(power.sum(axis=1))
            speaking = front_end.speaking(power, options.backend, vad=options.vad, strict=True)
            kept.append(in_turns(levels[-1], speaking))
            halves.append((power[kept[-1]].view(np.uint32) >> 16).astype(np.uint16))
        frames = np.flatnonzero(np.concatenate(kept))
        return cls(audio, channel, np.concatenate(levels), frames, np.concatenate(halves))

    @property
    def seconds(self) -> float:
        return len(self.levels) / FRAMES_PER_SECOND

    @property
    def has_speech(self) -> bool:
        return len(self.frames) >= LEAST_FRAMES

    def times(self, rows: slice) -> tuple[float, float]:
        """When some consecutive speech frames start and end, in seconds."""
        return times_of(self.frames[rows])

    def speech(self, rows: slice, with_samples: bool) -> Speech:
        """Of consecutive speech frames. Samples are read again, so that they need not all be kept."""
        power = (self.halves[rows].astype(np.uint32) << 16).view(np.float32)
        if not with_samples:
            return Speech(power)
        frames = self.frames[rows]
        samples = read_audio(Segment(self.audio, *self.times(rows), self.channel))
        hops = np.resize(samples, (frames[-1] - frames[0] + 1) * HOP).reshape(-1, HOP)[frames - frames[0]]
        return Speech.of_hops(power, hops)

    def without_crosstalk(self, other: Recording) -> Recording:
        """Without the frames that only echo the other side of a call."""
        taper = np.ones(_CROSSTALK_FRAMES, np.float32)
        own, others = (
            np.convolve(np.append(side.levels, 0 * taper), taper, "same") for side in (self, other)
        )
        kept: Mask = (others < _CROSSTALK * own)[self.frames]
        return replace(self, frames=self.frames[kept], halves=self.halves[kept])


def times_of(frames: Integers) -> tuple[float, float]:
    """When the first of some frames starts and the last one ends, in seconds."""
    return int(frames[0]) / FRAMES_PER_SECOND, int(frames[-1] + 1) / FRAMES_PER_SECOND


def in_turns(levels: Floats, speaking: Mask) -> Mask:
    """Speech with its margins, less the short silences in which quick speakers take turns."""
    if not speaking.any():
        return speaking
    spoken = levels[speaking]
    rank = int(_LOUD * len(spoken))
    is_heard = levels >= _HUSH * np.partition(spoken, rank)[rank]
    return widened(speaking, _MARGIN) & ~widened(~widened(is_heard, _HUSH_REACH), _HUSH_REACH)


def _overlapping(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Samples for about a minute of frames at a time, with the frames of each going on in the next."""
    pending: list[Floats] = []
    size = 0
    for block in blocks:
        pending.append(block)
        size += len(block)
        # The rest must be long enough for the detector to find its noise floor.
        while size >= 1.5 * _BLOCK_FRAMES * HOP:
            samples = np.concatenate(pending)
            yield samples[: (_BLOCK_FRAMES - 1) * HOP + WINDOW]
            pending = [samples[_BLOCK_FRAMES * HOP :]]
            size = len(pending[0])
    if size >= WINDOW:
        yield np.concatenate(pending)
