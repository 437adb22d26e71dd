"""From a stretch of speech to one vector of fixed size, through several branches side by side."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastspk._types import Floats
from fastspk.frontend.features import Features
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


class Description(NamedTuple):
    """What is kept of a stretch of speech until its batch is scored."""

    pooled: list[Floats]  # a vector for each branch
    frames: list[Floats]  # for each view, if the classifier scores frames
    contrast: float
    seconds: float

    @classmethod
    def merge(cls, parts: Sequence[Description]) -> Description:
        """Of parts of about equal length."""
        if len(parts) == 1:
            return parts[0]
        pooled, frames, contrasts, seconds = zip(*parts, strict=True)
        return cls(
            [np.mean(vectors, axis=0) for vectors in zip(*pooled, strict=True)],
            [np.concatenate(rows) for rows in zip(*frames, strict=True)],
            sum(contrasts) / len(parts),
            sum(seconds),
        )


@dataclass(frozen=True)
class Embedder:
    branches: list[Branch]

    @property
    def dimensions(self) -> int:
        return sum(len(branch.axes.codes) for branch in self.branches)

    def describe(self, runs: Iterable[Features], views: Sequence[View] = ()) -> list[Description]:
        """Each stretch's, with the frames of `views`."""
        descriptions = []
        for features in runs:
            pooled = [branch.pooler.pool(features) for branch in self.branches]
            frames = [view.frames(features).parts() for view in views]
            descriptions += [
                Description(
                    [rows[i] for rows in pooled],
                    [parts[i] for parts in frames],
                    contrast,
                    features.stretches[i].seconds,
                )
                for i, contrast in enumerate(features.spectra.contrasts.tolist())
            ]
        return descriptions

    def embed(self, descriptions: Sequence[Description], backend: str) -> Floats:
        """(stretches, dimensions) of length 1: the branches side by side, each weighted for the condition."""
        clarity = np.interp([description.contrast for description in descriptions], _CONTRASTS, (0, 1))
        weights = np.array([b.noisy_weight + clarity * (b.weight - b.noisy_weight) for b in self.branches])
        gains = np.sqrt(weights / weights.sum(axis=0), dtype=np.float32)[:, :, None]
        return np.hstack(
            [
                gains[index] * branch.reduce(np.array([d.pooled[index] for d in descriptions]), backend)
                for index, branch in enumerate(self.branches)
            ]
        )
