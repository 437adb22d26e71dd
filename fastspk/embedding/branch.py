"""A branch turns a segment of speech into one vector. Each kind is a `Pooler`, in a file of its own."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from fastspk.common.types import Floats
from fastspk.embedding.quantised import Quantised, unit
from fastspk.frontend.features import Features


class Pooler(Protocol):
    @property
    def reads_samples(self) -> bool:
        """Whether it needs the waveform beside the spectrogram."""

    def pool(self, features: Features) -> Floats:
        """A row of fixed size for each segment. The mean of some rows stands for their segments joined."""


class Gauge(NamedTuple):
    """A linear estimate, from a pooled row, of how far noise, echoes or a line have moved its vector."""

    weights: Floats
    bias: float

    def __call__(self, pooled: Floats) -> Floats:
        """From about 0.15 for clean speech to 0.5 across a room."""
        return np.clip(np.vecdot(pooled, self.weights) + self.bias, 0, 1)


@dataclass(frozen=True)
class Branch:
    """A pooler, and the linear map that shortens its rows to what tells speakers apart."""

    first_band: int
    band_count: int
    pooler: Pooler
    mean: Floats
    axes: Quantised  # (dimensions, the pooler's columns)
    gauge: Gauge | None = None

    @property
    def bands(self) -> slice:
        """The spectrogram's bands that it reads."""
        return slice(self.first_band, self.first_band + self.band_count)

    @property
    def dimensions(self) -> int:
        return len(self.axes.codes)

    def reduce(self, pooled: Floats, backend: str) -> Floats:
        """(rows, dimensions) of length 1."""
        return unit(self.axes.dot(pooled - self.mean, backend))
