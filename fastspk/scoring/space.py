"""The space in which embeddings are compared: centred, whitened, and with a cohort to measure against."""

from dataclasses import dataclass, replace

import numpy as np

from fastspk.common.backends import kernels_for
from fastspk.common.types import Floats
from fastspk.embedding.quantised import Quantised, unit

# The cohort members whose cosines show what a voice like this one scores by chance.
_NEAREST = 200
# Their usual standard deviation, which stands in where the cohort is too small to have that many.
_USUAL_DEVIATION = 0.05


@dataclass(frozen=True)
class Whitening:
    """Nearly (I + covariance)^(-1/2), in low rank: it shrinks the directions in
    which embeddings vary most.
    """

    axes: Quantised  # (rank, dimensions)
    cuts: Quantised  # (dimensions, rank): each axis times the share of it that is taken away

    @classmethod
    def of(cls, covariance: Floats, rank: int, backend: str) -> Whitening:
        scaled = (covariance + covariance.T) * (len(covariance) / 2)
        variances, axes = kernels_for(backend).top_eigenpairs(scaled, min(rank, len(scaled)))
        shares = 1 - np.sqrt((1 + variances[-1]) / (1 + variances))
        return cls(Quantised.of(axes.T), Quantised.of(axes * shares))

    def __call__(self, vectors: Floats, backend: str) -> Floats:
        return vectors - self.cuts.dot(self.axes.dot(vectors, backend), backend)


@dataclass(frozen=True)
class Space:
    """An embedding is moved by the centre, and then goes through each whitening in turn."""

    centre: Floats
    whitenings: list[Whitening]
    cohort: Quantised  # other people's voices, in this space and of length 1
    nearest: int = _NEAREST
    usual_deviation: float = _USUAL_DEVIATION

    @classmethod
    def plain(cls, cohort: Floats) -> Space:
        return cls(np.zeros(cohort.shape[1], np.float32), [], Quantised.of(unit(cohort)))

    def after(self, dimensions: int) -> Space:
        """For embeddings that have so many more dimensions in front, which it leaves alone."""

        def padded(matrix: Quantised, rows: int, columns: int) -> Quantised:
            return Quantised(
                np.pad(matrix.codes, [(rows, 0), (columns, 0)]), np.pad(matrix.scales, (rows, 0))
            )

        whitenings = [
            Whitening(padded(each.axes, 0, dimensions), padded(each.cuts, dimensions, 0))
            for each in self.whitenings
        ]
        centre = np.pad(self.centre, (dimensions, 0))
        return replace(self, centre=centre, whitenings=whitenings, cohort=padded(self.cohort, 0, dimensions))

    def whitened(self, covariance: Floats, rank: int, backend: str) -> Space:
        """With one more whitening, for a covariance of embeddings."""
        whitening = Whitening.of(self._whiten(self._whiten(covariance, backend).T, backend), rank, backend)
        cohort = Quantised.of(unit(whitening(self.cohort.rows(), backend)))
        return replace(self, whitenings=[*self.whitenings, whitening], cohort=cohort)

    def place(self, embeddings: Floats, backend: str, weights: Floats | None = None) -> Floats:
        """Embeddings, or sums of them with these total weights, in this space."""
        centres = self.centre if weights is None else weights[:, None] * self.centre
        return self._whiten(embeddings - centres, backend)

    def cohort_statistics(self, directions: Floats, backend: str) -> tuple[Floats, Floats]:
        """The mean and standard deviation of each direction's cosines with its nearest cohort members."""
        if len(self.cohort.codes) <= self.nearest:
            zeros = np.zeros(len(directions), np.float32)
            return zeros, zeros + self.usual_deviation
        # The very nearest is left out: a cohort that was made from the gallery holds the speaker too.
        cosines = np.sort(self.cohort.dot(directions, backend), axis=1)[:, -self.nearest - 1 : -1]
        means = cosines.sum(axis=1) / self.nearest
        cosines -= means[:, None]
        return means, np.sqrt(np.vecdot(cosines, cosines) / self.nearest + 1e-8)

    def _whiten(self, vectors: Floats, backend: str) -> Floats:
        for whitening in self.whitenings:
            vectors = whitening(vectors, backend)
        return vectors
