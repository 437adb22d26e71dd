"""A recording's speech in cells of a quarter of a second, each with the embedding of a window around it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastspk.common.batching import blocks
from fastspk.common.types import Floats, Integers, Mask
from fastspk.diarization.recording import Recording
from fastspk.embedding.quantised import unit
from fastspk.frontend.bandwidth import NARROW
from fastspk.frontend.speech import Speech
from fastspk.pipeline.model import Model
from fastspk.pipeline.stages import NETWORK

CELL_FRAMES = 25
# The frames that a window has on each side of its cell.
_REACH = 12
# Frames without speech that count as a pause, across which no window reaches.
_PAUSE = 15
_AT_ONCE = 256


class Cells(NamedTuple):
    edges: Integers  # (cells + 1,) among the recording's speech frames
    follows_pause: Mask
    vectors: Floats  # (cells, dimensions) of length 1


def cells_of(model: Model, recording: Recording) -> Cells:
    """Of a recording that has speech."""
    follows_pause = np.diff(recording.frames, prepend=-np.inf) > _PAUSE
    size = len(follows_pause)
    starts, windows = [], []
    for first, last in pairwise([*np.flatnonzero(follows_pause).tolist(), size]):
        count = max(round((last - first) / CELL_FRAMES), 1)
        for start, stop in pairwise(first + (last - first) * cell // count for cell in range(count + 1)):
            starts.append(start)
            windows.append(slice(max(start - _REACH, first), min(stop + _REACH, last)))
    vectors = [
        voice_vectors(model, [Speech(recording.power(rows)) for rows in block])
        for block in blocks(windows, _AT_ONCE)
    ]
    return Cells(np.array([*starts, size]), follows_pause[starts], np.concatenate(vectors))


def voice_vectors(model: Model, speech: Sequence[Speech]) -> Floats:
    """By the network alone, since the mixtures would tell a person's two places in a room apart."""
    names = [NETWORK] if NETWORK in model.stages.branches else model.stages.scorers[NARROW].branch_names
    return unit(np.hstack(list(model.embedder.embed(speech, names).vectors.values())))
