"""Any clip as float32 mono samples at RATE, whole or in blocks."""

import math
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import groupby
from numbers import Real
from typing import Any

import numpy as np

from fastspk.audio.conversion import (
    BLOCK_FRAMES,
    QUIETEST_PEAK,
    RATE,
    Block,
    Converter,
    as_floats,
    as_frames,
    check_length,
    checked_rate,
    peak_of,
    rescaled,
)
from fastspk.audio.pipe import pipe_blocks
from fastspk.audio.sources import Audio, Command, Segment, clip_name, is_audio
from fastspk.common.forks import loading
from fastspk.common.types import Floats
from fastspk.errors import AudioError, NotEnoughSpeech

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


def _array_blocks(samples: Any, rate: Any, start: float, stop: float, limit: float) -> Iterator[Block]:
    if isinstance(samples, Real):
        raise AudioError("a pair is (samples, sample_rate), in that order")
    rate = checked_rate(rate)
    frames = as_frames(samples)
    frames = frames.T if 0 < len(frames) < frames.shape[1] else frames
    first, last = (round(min(time * rate, len(frames) if frames.size else 0)) for time in (start, stop))
    check_length((last - first) / rate, limit)
    parts = [frames[i : min(i + BLOCK_FRAMES, last)] for i in range(first, last, BLOCK_FRAMES)]
    peak = max((peak_of(as_floats(part)) for part in parts), default=0)
    return (Block(rescaled(as_floats(part), peak), rate) for part in parts)


def _stored_blocks(source: Any, start: float, stop: float, limit: float) -> Iterator[Block]:
    if isinstance(source, tuple | list) and len(source) == 2:
        return _array_blocks(source[0], source[1], start, stop, limit)
    with loading:
        from fastspk.audio.decoding import decoded_blocks

    return decoded_blocks(source, start, stop, limit)


def unwrapped(audio: Audio, channel: int | None) -> tuple[Audio, float, float | None, int | None]:
    """The recording under any segments, the start and end in it in seconds, and the channel."""
    if not isinstance(audio, Segment):
        return audio, 0.0, None, channel
    source, start, end, channel = unwrapped(audio.source, channel if audio.channel is None else audio.channel)
    if audio.end is not None:
        end = min(start + audio.end, end or math.inf)
    return source, start + audio.start, end, channel


def _named_blocks(audio: Audio, channel: int | None, name: str | None, limit: float) -> Iterator[Floats]:
    with _naming(name or clip_name(audio)):
        yield from filter(len, _blocks(audio, channel, limit))


def stored_blocks(audio: Audio, name: str) -> Generator[Block]:
    """With all the channels, and at the recording's own rate."""
    source, start, end, _ = unwrapped(audio, None)
    with _naming(name):
        yield from _stored_blocks(source, start, end or math.inf, math.inf)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except AudioError as error:
        raise type(error)(f"{name}: {error}") from error.__cause__


def _blocks(audio: Audio, channel: int | None, limit: float) -> Iterator[Floats]:
    source, start, end, channel = unwrapped(audio, channel)
    stored = _stored_blocks(source, start, end or math.inf, limit)
    seconds = 0.0
    # The rate and the channels can change where files were joined.
    for (rate, _), blocks in groupby(stored, lambda block: (block.rate, block.frames.shape[1])):
        converter = Converter(rate, channel)
        for block in blocks:
            seconds += len(block.frames) / rate
            check_length(seconds - 1 / RATE, limit)
            yield converter.feed(block.frames)
        yield converter.finish()
    if (start and not seconds) or (end and end > start + seconds + _OVERSHOOT_SECONDS):
        raise AudioError("the segment runs past the end of the recording")
    if seconds * RATE < 1:
        raise NotEnoughSpeech("not enough speech: the clip has no samples")
