"""Any clip as float32 mono samples at RATE, whole or in blocks."""

import math
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from fastspk._types import Floats
from fastspk.errors import AudioError, NotEnoughSpeech
from fastspk.io.conversion import (
    QUIETEST_PEAK,
    RATE,
    Converter,
    as_floats,
    as_frames,
    checked_rate,
    peak_of,
    rescaled,
)
from fastspk.io.pipe import pipe_blocks
from fastspk.io.sources import Audio, Command, Segment, clip_name, is_audio

if TYPE_CHECKING:
    from fastspk.io.decoding import EncodedClip

__all__ = [
    "MAX_CLIP_SECONDS",
    "RATE",
    "Audio",
    "Command",
    "Converter",
    "Segment",
    "audio_blocks",
    "clip_name",
    "is_audio",
    "pipe_blocks",
    "read_audio",
]

# An hour at RATE takes 230 MB.
MAX_CLIP_SECONDS = 3600
_BLOCK_FRAMES = 1 << 16
# Segment lists are rounded, so one may end this far past its recording. Kaldi allows the same.
_OVERSHOOT_SECONDS = 0.5


def read_audio(audio: Audio, *, channel: int | None = None, name: str | None = None) -> Floats:
    """A whole clip as finite float32 mono samples at RATE. Errors call it `name`, if given.

    The result may be the caller's own array, so it must not be changed in place.
    """
    if type(audio) is tuple and len(audio) == 2 and channel in (None, 0) and _is_ready(*audio):
        return audio[0]  # type: ignore[return-value]
    blocks = list(_named_blocks(audio, channel, name, MAX_CLIP_SECONDS))
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def audio_blocks(audio: Audio, *, channel: int | None = None, name: str | None = None) -> Iterator[Floats]:
    """The samples of `read_audio` a few seconds at a time, for a recording of any length."""
    return _named_blocks(audio, channel, name, math.inf)


def _is_ready(samples: Any, rate: Any) -> bool:
    return (
        type(samples) is np.ndarray
        and samples.dtype == np.float32
        and samples.ndim == 1
        and samples.flags.c_contiguous
        and samples.flags.aligned
        and isinstance(rate, int)
        and rate == RATE
        and 0 < len(samples) <= MAX_CLIP_SECONDS * RATE
        # One pass rules out NaN, infinity and an abnormal scale.
        and QUIETEST_PEAK**2 <= float(np.vdot(samples, samples)) / len(samples) <= 1
    )


class _ArrayClip:
    """A (samples, sample_rate) pair, with the interface of an EncodedClip."""

    def __init__(self, samples: Any, rate: Any) -> None:
        if isinstance(samples, Real):
            raise AudioError("a pair is (samples, sample_rate), in that order")
        self.rate = checked_rate(rate)
        frames = as_frames(samples)
        self._samples = frames.T if 0 < len(frames) < frames.shape[1] else frames
        self.frames = len(self._samples) if frames.size else 0

    def blocks(self, start: int, stop: int, size: int) -> Iterator[Floats]:
        samples = self._samples[start : min(stop, self.frames)]
        parts = [samples[i : i + size] for i in range(0, len(samples), size)]
        peak = max((peak_of(as_floats(part)) for part in parts), default=0)
        return (rescaled(as_floats(part), peak) for part in parts)


def _open(source: Any) -> "AbstractContextManager[_ArrayClip | EncodedClip]":
    if isinstance(source, tuple | list) and len(source) == 2:
        return nullcontext(_ArrayClip(*source))
    from fastspk.io.decoding import open_encoded

    return open_encoded(source)


def _unwrap(audio: Audio) -> tuple[Audio, float, float | None]:
    """The recording under any segments, and the start and end in it, in seconds."""
    if not isinstance(audio, Segment):
        return audio, 0.0, None
    source, start, end = _unwrap(audio.source)
    if audio.end is not None:
        end = min(start + audio.end, end or math.inf)
    return source, start + audio.start, end


def _named_blocks(audio: Audio, channel: int | None, name: str | None, limit: float) -> Iterator[Floats]:
    try:
        yield from filter(len, _blocks(audio, channel, limit))
    except AudioError as error:
        raise type(error)(f"{name or clip_name(audio)}: {error}") from error.__cause__


def _blocks(audio: Audio, channel: int | None, limit: float) -> Iterator[Floats]:
    source, start, end = _unwrap(audio)
    with _open(source) as clip:
        converter = Converter(clip.rate, channel)
        first, stop = (round(min(time * clip.rate, sys.maxsize)) for time in (start, end or math.inf))
        if clip.frames is not None:
            _check_length((min(stop, clip.frames) - first) / clip.rate, limit)
        frames = 0
        for block in clip.blocks(first, stop, _BLOCK_FRAMES):
            frames += len(block)
            _check_length(frames / clip.rate, limit)
            yield converter.feed(block)
        if (start and not frames) or (end and end > start + frames / clip.rate + _OVERSHOOT_SECONDS):
            raise AudioError("the segment runs past the end of the recording")
        if frames * RATE < clip.rate:
            raise NotEnoughSpeech("not enough speech: the clip has no samples")
        yield converter.finish()


def _check_length(seconds: float, limit: float) -> None:
    if seconds > limit:
        raise AudioError(f"a clip is limited to {limit / 60:g} minutes; split it, or ask for its timeline")
