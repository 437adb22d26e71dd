"""A GMM supervector: how a segment's frames pull at the means of a Gaussian mixture."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastspk.common.backends import kernels_for
from fastspk.common.batching import spans
from fastspk.common.types import Floats
from fastspk.embedding.frame_maps import FrameMap
from fastspk.frontend.features import Features
from fastspk.frontend.stacked import Stacked


def with_neighbours(frames: Floats) -> Floats:
    """Each frame between the one before and the one after it, as one row."""
    padded = np.concatenate([frames[:1], frames, frames[-1:]])
    return np.hstack([padded[:-2], frames, padded[2:]])


@dataclass(frozen=True)
class FrameTransform:
    """Standardises frames of one kind of features, and projects them if there is a projection."""

    features: str
    mean: Floats
    precision: Floats  # 1 / the standard deviation
    neighbours: bool
    projection: FrameMap | None

    def standardised(self, frames: Stacked) -> Floats:
        rows = frames.rows - self.mean
        rows *= self.precision
        if not self.neighbours:
            return rows
        return np.concatenate([with_neighbours(rows[span]) for span in spans(frames.lengths)])

    def __call__(self, features: Features) -> Stacked:
        frames = features.frames(self.features)
        rows = self.standardised(frames)
        return Stacked(self.projection(rows, features.backend) if self.projection else rows, frames.lengths)


class Mixture(NamedTuple):
    weights: Floats  # (components,)
    means: Floats  # (components, dimensions)
    variances: Floats


@dataclass(frozen=True)
class Supervector:
    transform: FrameTransform
    mixture: Mixture
    relevance: float  # the frames that move a component half way to their mean

    @property
    def reads_samples(self) -> bool:
        return self.transform.features != "cepstra"

    def pool(self, features: Features) -> Floats:
        gmm_supervector = kernels_for(features.backend).gmm_supervector
        return gmm_supervector(*self.transform(features), *self.mixture, relevance=self.relevance)
