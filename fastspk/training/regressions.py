"""Fitting a calibration's ratios, and its tail, to single trials."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import optimize, special

from fastspk.common.types import Floats
from fastspk.pipeline.recalibrate import LabelledTrials
from fastspk.scoring.calibration import CONSTANT, SCORE, Calibration, Terms, logistic_change, plus

# The rate at which a fitted tail is anchored. Its scale carries it to the others.
USUAL_RATE = 0.01
BLANK = Calibration({}, {}, {}, {}, tail_shape=0.7)
# The tail is fitted to the scores that these shares of impostors reach.
_RATES = np.array([0.1, 0.03, 0.01, 0.003])
# The quantile loss has its corner rounded over this much of a standardised score.
_ROUNDING = 0.1
_RIDGE = 1e-4


def fitted_tail(trials: LabelledTrials, names: Sequence[str], others_weight: float) -> Calibration:
    """With a location that is linear in the named conditions, and no ratios yet."""
    impostors = trials.only(~trials.is_target)
    columns = _columns(impostors, names)
    location, scale = _quantile_regression(impostors.scores, columns, BLANK.depth_of(_RATES))
    level = np.linalg.lstsq(columns, impostors.scores)[0]
    return replace(
        BLANK,
        location=terms_of(names, location),
        scale={CONSTANT: scale},
        others=plus(terms_of(names, -others_weight * level), **{SCORE: others_weight}),
    )


def with_ratios(calibration: Calibration, trials: LabelledTrials) -> Calibration:
    """They know only the length, since a shared channel is evidence of who speaks, if weak."""
    columns = np.column_stack([trials.scores, _columns(trials, ["length"])])
    coefficients = logistic_change(np.zeros(len(columns)), columns, trials.is_target, np.ones(3))
    slope = {CONSTANT: float(coefficients[0])}
    return replace(calibration, slope=slope, offset=terms_of(["length"], coefficients[1:]))


def _columns(trials: LabelledTrials, names: Sequence[str]) -> Floats:
    return np.column_stack([np.ones(len(trials.scores)), *(trials.conditions[name] for name in names)])


def terms_of(names: Sequence[str], coefficients: Floats) -> Terms:
    return dict(zip([CONSTANT, *names], coefficients.tolist(), strict=True))


def _quantile_regression(scores: Floats, columns: Floats, depths: Floats) -> tuple[Floats, float]:
    """The location, with a coefficient for each column, and the scale."""
    # So that each rate weighs the same, though few trials reach the rare ones.
    weights = 1 / np.sqrt(_RATES) / len(scores)

    def loss_and_gradient(coefficients: Floats) -> tuple[float, Floats]:
        location, scale = coefficients[:-1], coefficients[-1]
        excess = (scores - columns @ location)[:, None] - scale * depths
        loss = (_ROUNDING * np.logaddexp(0, excess / _ROUNDING) - _RATES * excess).sum(axis=0) @ weights
        pulls = (_RATES - special.expit(excess / _ROUNDING)) * weights
        held = np.r_[0, location[1:], 0]
        gradient = np.append(pulls.sum(axis=1) @ columns, pulls.sum(axis=0) @ depths)
        return loss + _RIDGE * held @ held, gradient + 2 * _RIDGE * held

    start = np.append(np.zeros(columns.shape[1]), scores.std())
    coefficients = optimize.minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x
    return coefficients[:-1], float(coefficients[-1])
