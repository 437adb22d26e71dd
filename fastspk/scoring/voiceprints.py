"""What one scorer keeps of enrolled speakers."""

from typing import NamedTuple

import numpy as np

from fastspk.common.types import Floats, Integers
from fastspk.embedding.quantised import Quantised


class Totals(NamedTuple):
    """Sums over enrolment speech, with a row for each speaker or clip."""

    seconds: Floats
    embeddings: Floats  # each weighted by its seconds
    murk: Floats  # likewise
    decoy_likeness: Floats  # likewise
    bare: Floats  # likewise
    squared_seconds: Floats  # of each segment
    statistics: Floats  # of the mixtures, for the GMM classifier; otherwise there are no columns

    def take(self, rows: Integers | slice) -> Totals:
        return Totals(*(array[rows] for array in self))

    def summed(self) -> Totals:
        return Totals(*(array.sum(axis=0, keepdims=True) for array in self))

    def add(self, other: Totals, row: int) -> None:
        """Add the one row of `other` to a row, in place."""
        for mine, theirs in zip(self, other, strict=True):
            mine[row] += theirs[0]


class Probes(NamedTuple):
    """The side of some trials that is asked about, with a row for each clip."""

    directions: Floats
    cohort_means: Floats
    cohort_deviations: Floats
    seconds: Floats
    murk: Floats
    bare: Floats


class Voiceprints(NamedTuple):
    """Every array has a row for each speaker. One with no speech that the scorer can read has 0 seconds."""

    seconds: Floats
    codes: Integers  # with `scales`, the direction of the summed embeddings
    scales: Floats
    norms: Floats  # of those sums, so that more speech can be added
    cohort_means: Floats
    cohort_deviations: Floats
    steady_shares: Floats  # of the direction's square, in the scorer's steady dimensions
    murk: Floats  # the mean over the speech
    decoy_likeness: Floats  # the mean cosine of the speech with another voice in its channel
    bare_codes: Integers  # with the next two, as above, of the segments' bare vectors
    bare_scales: Floats
    bare_norms: Floats
    squared_seconds: Floats
    statistics: Floats

    @property
    def directions(self) -> Quantised:
        return Quantised(self.codes, self.scales)

    @property
    def bare(self) -> Quantised:
        return Quantised(self.bare_codes, self.bare_scales)

    def totals(self) -> Totals:
        """With the embeddings in the scorer's space."""
        return Totals(
            self.seconds,
            self.directions.rows() * self.norms[:, None],
            self.murk * self.seconds,
            self.decoy_likeness * self.seconds,
            self.bare.rows() * self.bare_norms[:, None],
            self.squared_seconds,
            self.statistics,
        )

    def as_probes(self) -> Probes:
        statistics = self.cohort_means, self.cohort_deviations
        return Probes(self.directions.rows(), *statistics, self.seconds, self.murk, self.bare.rows())

    def take(self, rows: Integers | slice | list[int]) -> Voiceprints:
        return Voiceprints._make(array[rows] for array in self)

    @classmethod
    def stack(cls, parts: list[Voiceprints]) -> Voiceprints:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))
