"""How a `fit` of many people adapts a scorer to their microphones and accents."""

from dataclasses import dataclass, replace

import numpy as np

from fastspk.estimators.scatter import Scatter
from fastspk.scoring.calibration import Calibration
from fastspk.scoring.space import Space


@dataclass(frozen=True)
class Adaptation:
    """The space is whitened for the gallery, with a strength from 0 to 1 that grows with its size."""

    # Whitening takes away what the people have in common, so impostors score differently: as this says
    # from `full_strength` on.
    calibration: Calibration
    full_strength: float = 0.5
    # Fewer speakers say too little to adapt to.
    least_speakers: int = 16
    # The speakers, and the further segments of speech, at which the strength is a half.
    half_speakers: int = 20
    half_segments: int = 2000
    # The share of the gallery's mean that is subtracted. It makes people from elsewhere look alike.
    centring: float = 0.0
    # The most that is whitened of that mean and of the covariances between and within speakers, and in how
    # many directions.
    mean: float = 0.3
    between: float = 0.15
    within: float = 1.6
    rank: int = 192

    def strength(self, speakers: int) -> float:
        return speakers / (speakers + self.half_speakers) if speakers >= self.least_speakers else 0.0

    def adapt(
        self, space: Space, calibration: Calibration, scatter: Scatter, versions: int, backend: str
    ) -> tuple[Space, Calibration]:
        """Both adapted to the scatter of a gallery's embeddings, which has `versions` of each segment."""
        counts, _ = scatter.totals()
        speakers = int(np.count_nonzero(counts))
        if not (strength := self.strength(speakers)):
            return space, calibration
        further = float(counts.sum()) / versions - speakers
        mean, between, within = scatter.covariances()
        covariance = strength * (self.between * between + self.mean * np.outer(mean, mean))
        covariance += self.within * further / (further + self.half_segments) * within
        # The cohort is not from the gallery's domain, so it does not move with the centre.
        space = replace(
            space.whitened(covariance, self.rank, backend),
            centre=space.centre + self.centring * strength * (mean - space.centre),
        )
        return space, calibration.towards(self.calibration, min(strength / self.full_strength, 1))
