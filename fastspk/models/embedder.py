"""From a stretch of speech to one vector of fixed size, through several branches side by side."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastspk._types import Floats
from fastspk.frontend.features import Features
from fastspk.frontend.stacked import Stacked, spans
from fastspk.models.network import FrameNetwork
from fastspk.models.quantised import Quantised, unit
from fastspk.models.supervector import View

# The contrast of speech in heavy noise, and the least that clean speech has as a rule.
_CONTRASTS = (7.0, 14.0)


@dataclass(frozen=True)
class OutsideEncoder:
    """Stands for the user's encoder, which is never part of a model."""

    def pool(self, features: Features) -> Floats:
        return unit(features.encoded())


Pooler = FrameNetwork | View | OutsideEncoder


@dataclass(frozen=True)
class Branch:
    """A way to pool speech into a long vector, and the discriminant that shortens it."""

    pooler: Pooler
    mean: Floats
    axes: Quantised
    # Its share of a cosine, relative to the other branches, for clean speech and in heavy noise.
    weight: float
    noisy_weight: float

    def reduce(self, pooled: Floats, backend: str) -> Floats:
        return unit(self.axes.dot(pooled - self.mean, backend))


class Descriptions(NamedTuple):
    """What is kept of some stretches of speech until they are scored."""

    pooled: list[Floats]  # for each branch, a row for each stretch
    frames: list[Stacked]  # for each view, if the classifier scores frames
    contrasts: Floats

    @classmethod
    def joined(cls, parts: Sequence[Descriptions]) -> Descriptions:
        if len(parts) == 1:
            return parts[0]
        pooled, frames, contrasts = zip(*parts, strict=True)
        return cls(
            [np.concatenate(rows) for rows in zip(*pooled, strict=True)],
            [Stacked.joined(runs) for runs in zip(*frames, strict=True)],
            np.concatenate(contrasts),
        )

    def merged(self, counts: list[int]) -> Descriptions:
        """With each run of so many stretches, which are of about equal length, as one."""
        if len(counts) == len(self.contrasts):
            return self
        runs = spans(counts)

        def means(rows: Floats) -> Floats:
            return np.array([rows[run].mean(axis=0) for run in runs])

        frames = [Stacked(rows, [sum(lengths[run]) for run in runs]) for rows, lengths in self.frames]
        return Descriptions([means(rows) for rows in self.pooled], frames, means(self.contrasts))


@dataclass(frozen=True)
class Embedder:
    branches: list[Branch]

    @property
    def dimensions(self) -> int:
        return sum(len(branch.axes.codes) for branch in self.branches)

    def describe(self, runs: Iterable[Features], views: Sequence[View] = ()) -> Descriptions:
        """With the frames of `views`."""

        def described(features: Features) -> Descriptions:
            pooled = [branch.pooler.pool(features) for branch in self.branches]
            return Descriptions(pooled, [view.frames(features) for view in views], features.spectra.contrasts)

        return Descriptions.joined(list(map(described, runs)))

    def embed(self, descriptions: Descriptions, backend: str) -> Floats:
        """(stretches, dimensions) of length 1: the branches side by side, each weighted for the condition."""
        clarity = np.interp(descriptions.contrasts, _CONTRASTS, (0, 1))
        weights = np.array([b.noisy_weight + clarity * (b.weight - b.noisy_weight) for b in self.branches])
        gains = np.sqrt(weights / weights.sum(axis=0), dtype=np.float32)[:, :, None]
        parts = zip(gains, self.branches, descriptions.pooled, strict=True)
        return np.hstack([gain * branch.reduce(pooled, backend) for gain, branch, pooled in parts])
