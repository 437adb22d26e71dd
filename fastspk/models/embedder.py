"""From a stretch of speech to one vector of fixed size, through several branches side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastspk._types import Floats
from fastspk.frontend.features import Features
from fastspk.models.network import FrameNetwork
from fastspk.models.quantised import Quantised, unit
from fastspk.models.supervector import View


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
    weight: float  # its share of a cosine, relative to the other branches

    def reduce(self, pooled: Floats, backend: str) -> Floats:
        return unit(self.axes.dot(pooled - self.mean, backend))


class Description(NamedTuple):
    """What is kept of a stretch of speech until its batch is scored."""

    pooled: list[Floats]  # a vector for each branch
    frames: list[Floats]  # for each view, if the classifier scores frames
    seconds: float

    @classmethod
    def merge(cls, parts: Sequence[Description]) -> Description:
        """Of parts of about equal length."""
        if len(parts) == 1:
            return parts[0]
        pooled, frames, seconds = zip(*parts, strict=True)
        return cls(
            [np.mean(vectors, axis=0) for vectors in zip(*pooled, strict=True)],
            [np.concatenate(rows) for rows in zip(*frames, strict=True)],
            sum(seconds),
        )


@dataclass(frozen=True)
class Embedder:
    branches: list[Branch]

    @property
    def dimensions(self) -> int:
        return sum(len(branch.axes.codes) for branch in self.branches)

    def pool(self, features: Features) -> list[Floats]:
        return [branch.pooler.pool(features) for branch in self.branches]

    def embed(self, pooled: Sequence[list[Floats]], backend: str) -> Floats:
        """(stretches, dimensions) of length 1, from what `pool` gave for each."""
        by_branch = zip(self.branches, zip(*pooled, strict=True), strict=True)
        return self.join([branch.reduce(np.array(vectors), backend) for branch, vectors in by_branch])

    def join(self, parts: Sequence[Floats]) -> Floats:
        """Each branch's unit rows side by side, so that a cosine is the weighted mean of theirs."""
        total = sum(branch.weight for branch in self.branches)
        return np.hstack(
            [part * (b.weight / total) ** 0.5 for b, part in zip(self.branches, parts, strict=True)]
        )
