"""For jobs that read a recording more than once: what its channels are, and a copy of a pipe."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np

from fastspk.audio.reading import stored_blocks, unwrapped
from fastspk.audio.sources import Audio, Segment, is_pipe, open_seekable

# A call has two sides if one channel is so many times stronger in this share of its first loud moments.
_STRONGER = 10
_ONE_SIDED = 0.7
_MOMENT_SECONDS = 0.05
_MOMENTS = 2400


@contextmanager
def rereadable(audio: Audio) -> Iterator[Audio]:
    """The same audio, in a temporary file if it comes from a pipe or a command."""
    if isinstance(audio, Segment):
        with rereadable(audio.source) as source:
            yield replace(audio, source=source)
    elif is_pipe(audio):
        with open_seekable(audio) as file:
            yield file
    else:
        yield audio


def channels_of(audio: Audio, chosen: int | None, name: str) -> list[int]:
    """The one that a segment or the user has chosen, or else all."""
    if (channel := unwrapped(audio, chosen)[3]) is not None:
        return [channel]
    with closing(stored_blocks(audio, name)) as blocks:
        return next((list(range(block.frames.shape[1])) for block in blocks), [])


def has_two_sides(audio: Audio, name: str) -> bool:
    """Whether it is stereo with its speakers on one side or the other, and not in a mix."""
    if len(channels_of(audio, None, name)) != 2:
        return False
    moments: list[list[float]] = []
    with closing(stored_blocks(audio, name)) as blocks:
        for frames, rate in blocks:
            size = int(_MOMENT_SECONDS * rate)
            if len(moments) >= _MOMENTS or frames.shape[1] != 2:
                break
            sides = np.ascontiguousarray(frames[: len(frames) // size * size].T)
            moments += sides.reshape(2, -1, size).var(axis=2).T.tolist()
    if not moments:
        return False
    weaker, stronger = np.sort(moments, axis=1).T
    is_loud = stronger >= stronger.mean() / 10
    return bool(np.mean((stronger > _STRONGER * weaker)[is_loud]) >= _ONE_SIDED)
