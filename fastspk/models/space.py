"""The space in which embeddings are compared: adapted to a gallery, and with a cohort to measure against."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fastspk._types import Floats
from fastspk.backends import kernels_for
from fastspk.models.quantised import Quantised, unit
from fastspk.models.scatter import Scatter
from fastspk.models.voiceprints import Evidence, Voiceprints

# The nearest cohort members, whose cosines show what a voice like this one scores by chance.
_NEAREST = 200
# Their usual standard deviation, which stands in where the cohort is too small to have that many.
_USUAL_DEVIATION = 0.05
# Directions that one stage damps. The rest vary much alike.
_RANK = 192

# Fewer speakers than this say too little about a gallery's microphones and accents to adapt to.
_LEAST_SPEAKERS = 16
# The most that is damped of a gallery's covariances between and within speakers.
_BETWEEN, _WITHIN = 0.15, 1.6
# The speakers, and the further pieces of speech, at which adaptation reaches half its strength.
_HALF_SPEAKERS, _HALF_PIECES = 20, 2000


def adaptation(speakers: int) -> float:
    """How far, from 0 to 1, a space follows a gallery of this size."""
    return speakers / (speakers + _HALF_SPEAKERS) if speakers >= _LEAST_SPEAKERS else 0.0


@dataclass(frozen=True)
class Damping:
    """Nearly (I + spread)^(-1/2): it shrinks the directions in which embeddings vary most."""

    axes: Quantised  # (rank, dimensions)
    cuts: Quantised  # (dimensions, rank)

    @classmethod
    def of(cls, covariance: Floats, backend: str) -> Damping:
        spread = (covariance + covariance.T) * (len(covariance) / 2)
        variances, axes = kernels_for(backend).top_eigenpairs(spread, min(_RANK, len(spread)))
        return cls(
            Quantised.of(axes.T), Quantised.of(axes * (1 - np.sqrt((1 + variances[-1]) / (1 + variances))))
        )

    def __call__(self, vectors: Floats, backend: str) -> Floats:
        return vectors - self.cuts.dot(self.axes.dot(vectors, backend), backend)


@dataclass(frozen=True)
class Space:
    """An embedding is moved by the centre, then damped by the background's stage and by the gallery's."""

    cohort: Quantised
    centre: Floats
    dampings: list[Damping]

    @classmethod
    def plain(cls, cohort: Floats) -> Space:
        return cls(Quantised.of(unit(cohort)), np.zeros(cohort.shape[1], np.float32), [])

    def damped(self, covariance: Floats, backend: str) -> Space:
        """With one more stage, for a covariance of embeddings."""
        damping = Damping.of(self._damp(self._damp(covariance, backend).T, backend), backend)
        cohort = Quantised.of(unit(damping(self.cohort.rows(), backend)))
        return Space(cohort, self.centre, [*self.dampings, damping])

    def adapted(self, scatter: Scatter, copies: int, backend: str) -> Space:
        """To a gallery's embeddings, `copies` of each piece, as far as their number warrants."""
        counts, _ = scatter.totals()
        speakers = int(np.count_nonzero(counts))
        if not (by_speakers := adaptation(speakers)):
            return self
        pieces = float(counts.sum()) / copies - speakers
        by_pieces = pieces / (pieces + _HALF_PIECES)
        mean, between, within = scatter.covariances()
        damped = self.damped(_BETWEEN * by_speakers * between + _WITHIN * by_pieces * within, backend)
        # The cohort is not from the gallery's domain, so it does not move with it.
        return replace(damped, centre=by_speakers * mean)

    def place(self, embeddings: Floats, backend: str, weights: Floats | None = None) -> Floats:
        """Embeddings, or sums of them with these total weights, in this space."""
        return self._damp(
            embeddings - (self.centre if weights is None else weights[:, None] * self.centre), backend
        )

    def _damp(self, vectors: Floats, backend: str) -> Floats:
        for damping in self.dampings:
            vectors = damping(vectors, backend)
        return vectors

    def voiceprints(
        self, evidence: Evidence, backend: str, earlier: Voiceprints | None = None
    ) -> Voiceprints:
        """Of the speakers in `evidence`, with what is known of them from `earlier` speech."""
        sums = self.place(evidence.embeddings, backend, evidence.seconds)
        seconds, statistics = evidence.seconds, evidence.statistics
        if earlier is not None:
            seconds, statistics = seconds + earlier.seconds, statistics + earlier.statistics
            sums = sums + earlier.directions.rows() * earlier.lengths[:, None]
        directions = Quantised.of(unit(sums))
        return Voiceprints(
            seconds,
            directions.codes,
            directions.scales,
            np.linalg.norm(sums, axis=1),
            *self._chance(unit(sums), backend),
            statistics,
        )

    def scores(self, directions: Floats, voiceprints: Voiceprints, backend: str) -> Floats:
        """(directions, speakers) cosines, standardised by the cohort from both sides (adaptive S-norm)."""
        means, deviations = self._chance(directions, backend)
        cosines = voiceprints.directions.dot(directions, backend)
        scores = (cosines - means[:, None]) / deviations[:, None]
        cosines -= voiceprints.cohort_means
        cosines /= voiceprints.cohort_deviations
        scores += cosines
        scores *= 0.5
        return scores

    def _chance(self, directions: Floats, backend: str) -> tuple[Floats, Floats]:
        """The mean and standard deviation of each direction's cosines with its nearest cohort members."""
        if len(self.cohort.codes) <= _NEAREST:
            return np.zeros(len(directions), np.float32), np.full(
                len(directions), _USUAL_DEVIATION, np.float32
            )
        # The very nearest is left out: a cohort that was made from the gallery holds the speaker too.
        nearest = np.sort(self.cohort.dot(directions, backend), axis=1)[:, -_NEAREST - 1 : -1]
        means = nearest.sum(axis=1) / _NEAREST
        nearest -= means[:, None]
        return means, np.sqrt(np.vecdot(nearest, nearest) / _NEAREST + 1e-8)
