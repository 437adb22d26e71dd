"""A recording's speech in cells of a quarter of a second, each with the embedding of a window around it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastspk.common.batching import blocks
from fastspk.common.types import Floats, Integers, Mask
from fastspk.diarization.recording import SpeechFrames
from fastspk.embedding.quantised import unit
from fastspk.pipeline.model import Model
from fastspk.pipeline.stages import NETWORK

CELL_FRAMES = 25
# The frames that a window has on each side of its cell.
_REACH = 12
# Frames without speech that count as a pause, across which no window reaches.
PAUSE_FRAMES = 15
_AT_ONCE = 256
# Cells this far apart share no frame, and mostly their speaker.
_LAG = 3
# How strongly their differences are whitened, and the cells from which that has half its effect. In less
# speech it would take away what parts two people who take short turns.
_WHITENING, _PRIOR_CELLS = 0.3, 350


class Cells(NamedTuple):
    edges: Integers  # (cells + 1,) among the recording's speech frames
    follows_pause: Mask
    vectors: Floats  # (cells, dimensions) of length 1

    def followed_by(self, others: Cells) -> Cells:
        edges = np.append(self.edges[:-1], others.edges + self.edges[-1])
        return Cells(
            edges,
            np.append(self.follows_pause, others.follows_pause),
            np.vstack([self.vectors, others.vectors]),
        )

    def starting_at(self, cell: int) -> Cells:
        return Cells(self.edges[cell:] - self.edges[cell], self.follows_pause[cell:], self.vectors[cell:])


def cells_of(model: Model, recording: SpeechFrames, last_frame: float = -np.inf) -> Cells:
    """Of speech that follows any which ended at `last_frame`."""
    follows_pause = np.diff(recording.frames, prepend=last_frame) > PAUSE_FRAMES
    size = len(follows_pause)
    starts, windows = [], []
    for first, last in pairwise([0, *(np.flatnonzero(follows_pause[1:]) + 1).tolist(), size]):
        count = max(round((last - first) / CELL_FRAMES), 1)
        for start, stop in pairwise(first + (last - first) * cell // count for cell in range(count + 1)):
            starts.append(start)
            windows.append(slice(max(start - _REACH, first), min(stop + _REACH, last)))
    # By the network alone, since the mixtures would tell a person's two places in a room apart.
    parts = []
    for block in blocks(windows, _AT_ONCE):
        embeddings = model.embedder.embed([recording.speech(rows, False) for rows in block], [NETWORK])
        parts.append(embeddings.vectors[NETWORK])
    return Cells(np.array([*starts, size]), follows_pause[starts], np.concatenate(parts))


def whitened(cells: Cells) -> Cells:
    """With what changes within a second or so, as words and intonation do, played down."""
    _, follows_pause, vectors = cells
    runs = follows_pause.cumsum()
    changes = (vectors[_LAG:] - vectors[:-_LAG])[runs[_LAG:] == runs[:-_LAG]]
    strength = _WHITENING * vectors.shape[1] / 2 * len(changes) / (len(changes) ** 2 + _PRIOR_CELLS**2)
    # Of the scatter's two sides, the smaller is far quicker to solve for a short clip.
    if 2 * len(changes) < vectors.shape[1]:
        _, roots, rows = np.linalg.svd(changes, full_matrices=False)
        variances, axes = roots**2, rows.T
    else:
        variances, axes = np.linalg.eigh(changes.T @ changes)
    cuts = 1 - 1 / np.sqrt(1 + strength * variances)
    return cells._replace(vectors=unit(vectors - (vectors @ axes * cuts) @ axes.T))
