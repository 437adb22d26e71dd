"""One view of speech: frames of one kind, projected, and summed up by how they pull at a mixture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastspk._types import Floats
from fastspk.backends import kernels_for
from fastspk.frontend.features import Features
from fastspk.frontend.stacked import Stacked, spans
from fastspk.models.mixture import GaussianMixture

# The frames that move a component half way to their mean.
RELEVANCE = 4.0


def with_neighbours(frames: Floats) -> Floats:
    """Each frame between the one before and the one after it, as one row."""
    padded = np.concatenate([frames[:1], frames, frames[-1:]])
    return np.hstack([padded[:-2], frames, padded[2:]])


@dataclass(frozen=True)
class FrameTransform:
    """Standardises frames of one kind, and projects them if there is a projection."""

    kind: str
    mean: Floats
    precision: Floats  # 1 / the standard deviation
    neighbours: bool
    projection: Any

    def standardised(self, frames: Stacked) -> Floats:
        rows = frames.rows - self.mean
        rows *= self.precision
        if not self.neighbours:
            return rows
        return np.concatenate([with_neighbours(rows[span]) for span in spans(frames.lengths)])

    def __call__(self, frames: Stacked) -> Stacked:
        rows = self.standardised(frames)
        if self.projection is not None:
            rows = np.asarray(self.projection.transform(rows), np.float32)
        return Stacked(rows, frames.lengths)


@dataclass(frozen=True)
class View:
    transform: FrameTransform
    mixture: GaussianMixture

    def frames(self, features: Features) -> Stacked:
        return self.transform(features.frames(self.transform.kind))

    @property
    def statistics_size(self) -> int:
        return self.mixture.weights_.size + self.mixture.means_.size

    def statistics(self, frames: Floats, backend: str) -> tuple[Floats, Floats]:
        """Each component's share of the frames, and their summed offsets from its mean."""
        return kernels_for(backend).gmm_statistics(frames, *self._parameters, squares=False)[1:3]

    def pool(self, features: Features) -> Floats:
        supervector = kernels_for(features.backend).gmm_supervector
        return supervector(*self.frames(features), *self._parameters, relevance=RELEVANCE)

    @property
    def _parameters(self) -> tuple[Floats, Floats, Floats]:
        return self.mixture.weights_, self.mixture.means_, self.mixture.variances_
