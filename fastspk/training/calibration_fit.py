"""Fitting the calibrations, with a term for each condition, to the trials of simulated worlds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from fastspk.common.types import Floats
from fastspk.frontend.bandwidth import NARROW, WIDE
from fastspk.pipeline.enrol import contributions_of
from fastspk.pipeline.fit import GallerySums
from fastspk.pipeline.model import Model
from fastspk.pipeline.recalibrate import LabelledTrials, by_clip, labelled_trials
from fastspk.pipeline.stages import Stages
from fastspk.pipeline.trials import by_bandwidth, embed_trials, raw_scores
from fastspk.pipeline.workers import Workers
from fastspk.scoring.adaptation import Adaptation
from fastspk.scoring.calibration import CONSTANT, Calibration, Terms, logistic_change
from fastspk.scoring.conditions import UNSTEADY_EXCESS
from fastspk.training.worlds import Worlds

_WORLDS = 240
_TAIL_TERMS = ("shared murk", "unshared murk", "shared length", "cohort mean", "cohort deviation")
# The tail is fitted to the scores that these shares of impostors reach.
_RATES = np.array([0.1, 0.03, 0.01, 0.003])
# The quantile loss has its corner rounded over this much of a standardised score.
_ROUNDING = 0.1
_RIDGE = 1e-4
_TAIL_SHAPE = 0.7
# The rate at which the simulated tail is taken as it is, before its margin.
_USUAL_RATE = 0.01


class Transfer(NamedTuple):
    """How a tail of simulated trials carries over to real ones. These were chosen on real speech."""

    # The factor on each term, since real channels are not the simulated ones that set them.
    trust: float
    # The share of the scale that is kept, since it takes in the differences between worlds.
    spread: float
    # Real people who share a channel also share a language and an accent, and score higher by this much.
    margin: float
    # What the unsteady excess adds to a threshold.
    caution: float
    others_weight: float
    # How far above the simulated ones the margin takes the other speakers' scores to be.
    others_margin: float


# By the scorer's name, and whether it is adapted to the gallery.
TRANSFERS = {
    (WIDE, False): Transfer(0.9, 0.8, 2.8, 13, 1.2, 5.1),
    (NARROW, False): Transfer(0.9, 0.7, 1.8, 8, 0.8, 6.1),
    (WIDE, True): Transfer(2, 1.4, 0, 8, 1.6, -0.45),
    (NARROW, True): Transfer(1.7, 1, 1.4, 5, 0.8, 0.1),
}


def calibrated(model: Model, worlds: Worlds, workers: Workers) -> Stages:
    """An empty model's stages, with each scorer calibrated as it is and as a `fit` adapts it."""
    trials = list(workers.each(partial(world_trials, model, worlds), range(_WORLDS)))
    scorers = {}
    for name, scorer in model.stages.scorers.items():
        plain, adapted = (
            [each[key] for each in trials if key in each] for key in [(name, False), (name, True)]
        )
        if plain:
            scorer = replace(
                scorer, calibration=fitted_calibration(LabelledTrials.joined(plain), TRANSFERS[name, False])
            )
        if adapted:
            scorer = replace(
                scorer,
                adaptation=Adaptation(
                    fitted_calibration(LabelledTrials.joined(adapted), TRANSFERS[name, True])
                ),
            )
        scorers[name] = scorer
    return replace(model.stages, scorers=scorers)


def world_trials(model: Model, worlds: Worlds, index: int) -> dict[tuple[str, bool], LabelledTrials]:
    """One world's, by the scorer's name and whether it is adapted to the gallery."""
    enrolments, tests, owners = worlds[index]
    if not enrolments:
        return {}
    sums = GallerySums(model, list(map(str, range(len(enrolments)))))
    for column, contributions in enumerate(contributions_of(model, enrolments)):
        sums.add(contributions, column)
    plain = sums.enrolled_in(model)
    # The narrow-band scorer also guards others, so it must know trials of any bandwidth.
    groups = embed_trials(plain, tests, by_bandwidth(tests) | {NARROW: np.arange(len(tests))})
    trials = {}
    for each in (plain, sums.fitted(Workers())):
        scored = by_clip(raw_scores(each, groups), len(tests))
        known, strangers = (
            labelled_trials(each, [scored[row] for row in rows], list(map(str, owners[rows])))
            for rows in (np.flatnonzero(owners >= 0), np.flatnonzero(owners < 0))
        )
        # Enrolled people make tame impostors, since adapting to them sets them apart.
        for name in known.keys() & strangers.keys():
            is_adapted = each.stages.scorers[name].space is not model.stages.scorers[name].space
            trials[name, is_adapted] = LabelledTrials.joined(
                [known[name].only(known[name].is_target), strangers[name]]
            )
    return trials


def fitted_calibration(trials: LabelledTrials, transfer: Transfer) -> Calibration:
    """The ratios know only the length, since a shared channel is evidence of who speaks, if weak.

    The thresholds know every condition.
    """
    shape = Calibration({}, {}, {}, {}, _TAIL_SHAPE, transfer.others_weight)
    impostors = trials.only(~trials.is_target)
    scores = impostors.scores - transfer.caution * impostors.conditions.get(UNSTEADY_EXCESS, 0)
    columns = _columns(impostors, _TAIL_TERMS)

    def transferred(coefficients: Floats, margin: float) -> Terms:
        kept = transfer.trust * coefficients
        kept[0] += (coefficients - kept) @ columns.mean(axis=0) + margin
        return _terms(_TAIL_TERMS, kept) | ({UNSTEADY_EXCESS: transfer.caution} if transfer.caution else {})

    location, scale = _fitted_tail(scores, columns, shape.depth_of(_RATES))
    narrowing = (1 - transfer.spread) * scale * shape.depth_of(_USUAL_RATE)
    shape = replace(
        shape,
        location=transferred(location, transfer.margin + narrowing),
        scale={CONSTANT: transfer.spread * scale},
        others_level=transferred(np.linalg.lstsq(columns, scores)[0], transfer.others_margin),
    )
    columns = np.column_stack([trials.scores, _columns(trials, ["length"])])
    coefficients = logistic_change(np.zeros(len(columns)), columns, trials.is_target, np.ones(3))
    slope = {CONSTANT: float(coefficients[0])}
    return replace(shape, slope=slope, offset=_terms(["length"], coefficients[1:]))


def _columns(trials: LabelledTrials, names: Sequence[str]) -> Floats:
    return np.column_stack([np.ones(len(trials.scores)), *(trials.conditions[name] for name in names)])


def _terms(names: Sequence[str], coefficients: Floats) -> Terms:
    return dict(zip([CONSTANT, *names], coefficients.tolist(), strict=True))


def _fitted_tail(scores: Floats, columns: Floats, depths: Floats) -> tuple[Floats, float]:
    """The location, with a coefficient for each column, and the scale, by quantile regression."""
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
