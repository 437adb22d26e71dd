"""What is kept of enrolled speakers, for one bandwidth."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fastspk._types import Floats, Integers
from fastspk.models.quantised import Quantised


@dataclass(frozen=True)
class Evidence:
    """Sums over speech, with a row for each speaker."""

    seconds: Floats
    embeddings: Floats  # each weighted by its seconds
    statistics: Floats  # of the mixtures, for the GMM classifier; otherwise there are no columns

    def row(self, index: int) -> Evidence:
        return Evidence(*(array[index : index + 1] for array in vars(self).values()))

    def add(self, other: Evidence, row: int) -> None:
        """Merge the one speaker of `other` into a row."""
        for name, mine in vars(self).items():
            mine[row] += vars(other)[name][0]


@dataclass(frozen=True)
class Voiceprints:
    """Every array has a row for each speaker. One with no speech of this bandwidth has 0 seconds."""

    seconds: Floats
    codes: Integers  # with `scales`, the direction of the summed embeddings
    scales: Floats
    lengths: Floats  # of those sums, so that more speech can be added
    cohort_means: Floats
    cohort_deviations: Floats
    statistics: Floats

    @property
    def directions(self) -> Quantised:
        return Quantised(self.codes, self.scales)

    def take(self, rows: Integers | slice | list[int]) -> Voiceprints:
        return Voiceprints(*(array[rows] for array in vars(self).values()))

    @classmethod
    def stack(cls, parts: list[Voiceprints]) -> Voiceprints:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
