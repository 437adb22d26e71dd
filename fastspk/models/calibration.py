"""From a classifier's scores to log-likelihood ratios, and from a false-accept rate to a threshold."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fastspk._types import Floats, Mask
from fastspk.frontend.bandwidth import NARROW, WIDE

# A share p of impostors' scores lie above location + scale * (-ln p)^_TAIL_SHAPE: a Weibull tail.
_TAIL_SHAPE = 0.8
# Clip lengths enter as ln(seconds / 3), and past these bounds they change nothing more.
_LEAST_SECONDS, _USUAL_SECONDS, _MOST_SECONDS = 0.5, 3.0, 12.0
# A refit takes the standing calibration to be worth this many impostor trials, and this many of all kinds.
_TAIL_PRIOR, _RATIO_PRIOR = 100, 20
_NEWTON_STEPS = 25


def _depth(rate: Floats | float) -> Floats:
    return (-np.log(rate)) ** _TAIL_SHAPE


def _length(seconds: Floats) -> Floats:
    return np.log(np.minimum(np.maximum(seconds, _LEAST_SECONDS), _MOST_SECONDS) / _USUAL_SECONDS)


@dataclass(frozen=True)
class Calibration:
    """The ratio is slope * depth + offset + length_offset * length.

    A score's depth, (score - location - drift * length) / scale, is how far into the impostors' tail it is.
    """

    location: float
    scale: float
    drift: float
    slope: float
    offset: float
    length_offset: float

    def ratios(self, scores: Floats, seconds: Floats) -> Floats:
        """Natural log-likelihood ratios of (clips, speakers) scores, given each clip's length."""
        length, gain = _length(seconds), self.slope / self.scale
        shift = self.offset + self.length_offset * length - gain * (self.location + self.drift * length)
        return gain * scores + shift[:, None].astype(scores.dtype)

    def thresholds(self, rate: float, seconds: Floats) -> Floats:
        """For each clip, the ratio that this share of impostors reach."""
        return self.slope * _depth(rate) + self.offset + self.length_offset * _length(seconds)

    def with_tail(self, impostors: Floats, seconds: Floats, *, keep_prior: bool = True) -> Calibration:
        """With the tail fitted to impostors' scores and their clips' lengths."""
        trust = len(impostors) / (len(impostors) + _TAIL_PRIOR) if keep_prior else min(len(impostors), 1)
        if not trust:
            return self
        rates = np.geomspace(0.3, np.clip(3 / len(impostors), 1e-4, 0.1), 20)
        scale, location = np.polyfit(
            _depth(rates), np.quantile(impostors - self.drift * _length(seconds), 1 - rates), 1
        )
        return replace(
            self,
            location=float(self.location + trust * (location - self.location)),
            scale=max(float(self.scale + trust * (scale - self.scale)), 1e-6),
        )

    def refitted(self, scores: Floats, is_target: Mask, seconds: Floats) -> Calibration:
        """Fitted to trials, as far as their number warrants. The arrays have an entry for each trial."""
        fitted = self.with_tail(scores[~is_target], seconds[~is_target])
        targets, length = np.count_nonzero(is_target), _length(seconds)
        if targets in (0, len(scores)):
            return fitted
        depth = (scores - fitted.location - fitted.drift * length) / fitted.scale
        terms = np.column_stack([depth, np.ones_like(depth), length])
        # Logistic regression in which both kinds of trial weigh the same, so that its log-odds are ratios.
        weights = min(targets, len(scores) - targets) / np.where(is_target, targets, len(scores) - targets)
        prior = solution = np.array([self.slope, self.offset, self.length_offset])
        stiffness = _RATIO_PRIOR * np.diag([1, 0.1, 0.1])
        for _ in range(_NEWTON_STEPS):
            belief = (1 + np.tanh(terms @ solution / 2)) / 2
            slope = terms.T @ (weights * (belief - is_target)) + stiffness @ (solution - prior)
            step = np.linalg.solve((terms.T * (weights * belief * (1 - belief))) @ terms + stiffness, slope)
            solution = solution - step / max(np.abs(step).max(), 1)
        if solution[0] <= 0:
            raise ValueError("the clips score lower under their own names than under others: check the names")
        return Calibration(fitted.location, fitted.scale, fitted.drift, *solution.tolist())


# Of the standardised cosine, from the hard trials: among people who share a kind of microphone.
_UNADAPTED = {
    WIDE: Calibration(location=1.1, scale=1.77, drift=0.3, slope=1.9, offset=-3.7, length_offset=0.4),
    NARROW: Calibration(location=1.0, scale=1.5, drift=0.3, slope=1.6, offset=-2.5, length_offset=0.0),
}
# Centring on a gallery takes away what its people have in common: impostors score lower, and spread more.
_ADAPTED_TAILS = {WIDE: (-3.4, 2.5), NARROW: (-2.8, 2.0)}
# The share of the gallery's mean from which that has its whole effect.
_FULL_CENTRING = 0.7


def default_calibration(bandwidth: str, centring: float = 0.0) -> Calibration:
    """For a space that is moved by this share of its gallery's mean."""
    start, (location, scale), way = (
        _UNADAPTED[bandwidth],
        _ADAPTED_TAILS[bandwidth],
        min(centring / _FULL_CENTRING, 1),
    )
    return replace(
        start,
        location=start.location + way * (location - start.location),
        scale=start.scale + way * (scale - start.scale),
    )
