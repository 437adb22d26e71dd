"""The space in which embeddings are compared: adapted to a gallery, and with a cohort to measure against."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fastspk._eigenvectors import eigenpairs
from fastspk._types import Floats
from fastspk.models.quantised import Quantised, unit
from fastspk.models.scatter import Scatter
from fastspk.models.voiceprints import Evidence, Voiceprints

# The nearest cohort members, whose cosines show what a voice like this one scores by chance.
_NEAREST = 100
# Their usual standard deviation, which stands in where the cohort is too small to have that many.
_USUAL_DEVIATION = 0.05

# Fewer speakers than this say too little about a gallery's microphones and accents to adapt to.
_LEAST_SPEAKERS = 8
# The most that is taken from the gallery of its mean, and of its covariances between and within speakers.
_CENTRING, _BETWEEN, _WITHIN = 0.7, 0.15, 0.4
# The speakers, and the further pieces of speech, at which half of that is taken.
_HALF_SPEAKERS, _HALF_PIECES = 20, 1000


@dataclass(frozen=True)
class Space:
    """Maps an embedding e to x - damping @ x, where x = e - centre."""

    cohort: Quantised
    centre: Floats | None = None
    damping: Quantised | None = None

    def adapted(self, scatter: Scatter, copies: int, backend: str) -> Space:
        """With the directions damped in which a gallery's embeddings, `copies` of each piece, vary most."""
        speakers = np.count_nonzero(scatter.counts)
        if speakers < _LEAST_SPEAKERS:
            return self
        pieces = scatter.counts.sum() / copies - speakers
        by_speakers, by_pieces = speakers / (speakers + _HALF_SPEAKERS), pieces / (pieces + _HALF_PIECES)
        mean, between, within = scatter.covariances()
        spread = float(_BETWEEN * by_speakers) * between + float(_WITHIN * by_pieces) * within
        variances, axes = eigenpairs(spread * len(mean))
        damping = Quantised.of((axes * (1 - 1 / np.sqrt(1 + variances))) @ axes.T)
        # The cohort is not from the gallery's domain, so it is damped but not moved.
        members = self.cohort.rows()
        cohort = Quantised.of(unit(members - damping.dot(members, backend)))
        return Space(cohort, float(_CENTRING * by_speakers) * mean, damping)

    def place(self, embeddings: Floats, backend: str, weights: Floats | None = None) -> Floats:
        """Embeddings, or sums of them with these total weights, in this space."""
        if self.centre is None or self.damping is None:
            return embeddings
        centred = embeddings - (self.centre if weights is None else weights[:, None] * self.centre)
        return centred - self.damping.dot(centred, backend)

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
