"""Fitting the calibrations, with a term for each condition, to the trials of simulated worlds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special

from fastspk.common.types import Floats
from fastspk.frontend.bandwidth import NARROW, WIDE
from fastspk.pipeline.contributions import contributions_of
from fastspk.pipeline.fit import GallerySums
from fastspk.pipeline.model import Model
from fastspk.pipeline.recalibrate import LabelledTrials, by_clip, labelled_trials
from fastspk.pipeline.stages import Stages
from fastspk.pipeline.trials import by_bandwidth, embed_trials, raw_scores
from fastspk.pipeline.workers import Workers
from fastspk.scoring.adaptation import Adaptation
from fastspk.scoring.calibration import CONSTANT, Calibration, Terms, logistic_change, plus
from fastspk.scoring.conditions import COHORT_GAIN, UNSTEADY_EXCESS
from fastspk.training.channels import Surroundings
from fastspk.training.people import directions_of
from fastspk.training.speech_store import SpeechStore
from fastspk.training.worlds import HardWorlds, Worlds

_WORLDS = 240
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

    fitted: tuple[str, ...]  # the conditions whose terms the simulated trials set
    discounts: Terms  # parts of a score that count for less, or nothing, towards its threshold
    margins: Terms  # what real people score more
    # The share of the scale that is kept, since it takes in the differences between worlds.
    spread: float = 1.0
    crowding: float = 1.0
    others_weight: float = 0.0
    # The other speakers' scores are allowed this share of the margins, and this much more.
    others_share: float = 0.0
    others_margin: float = 0.0


_FITTED = ("shared clarity", "squared murk gap", "shared length", "decoy likeness")
# Real people also share a language, an accent or their words, which counts as far as both are heard clearly.
_PLAIN = Transfer(
    _FITTED,
    {COHORT_GAIN: 1, UNSTEADY_EXCESS: 8.5},
    {CONSTANT: -2.55, "shared clarity": 6.3, "shared length": 0.25, "squared murk gap": -5.0},
    spread=0.8,
    crowding=0.45,
    others_weight=1.15,
    others_share=0.5,
    others_margin=0.52,
)
# Adapting to a gallery takes most of that away, except from strangers who are very like someone in it.
_ADAPTED = Transfer(
    _FITTED,
    {COHORT_GAIN: 0.7, UNSTEADY_EXCESS: 5},
    {CONSTANT: 0.45, "shared length": 1.0, "squared murk gap": -8.0},
    spread=0.7,
    crowding=1.8,
    others_weight=1.9,
    others_margin=0.8,
)
# By the scorer's name, and whether it is adapted to the gallery.
TRANSFERS = {
    (WIDE, False): _PLAIN,
    (NARROW, False): _PLAIN._replace(margins=plus(_PLAIN.margins, constant=-0.7)),
    (WIDE, True): _ADAPTED,
    (NARROW, True): _ADAPTED,
}


def calibrated(model: Model, store: SpeechStore, surroundings: Surroundings, workers: Workers) -> Stages:
    """An empty model's stages, with each scorer calibrated as it is and as a `fit` adapts it.

    The ratios are for any strangers. The tail is for the worst, and learns from both bandwidths.
    """
    setting = store, surroundings, model.stages.front_end, model.options.random_state
    # Trials come with the conditions that a calibration has terms for.
    scorers = {
        name: replace(scorer, calibration=scorer.calibration.knowing(_FITTED))
        for name, scorer in model.stages.scorers.items()
    }
    model = replace(model, stages=replace(model.stages, scorers=scorers))
    usual, hard = (
        _trials(model, worlds, workers)
        for worlds in (Worlds(*setting), HardWorlds(*setting, directions_of(store, model)))
    )
    for (name, is_adapted), transfer in TRANSFERS.items():
        parts = [trials for key, trials in hard.items() if key[1] == is_adapted]
        if parts and (name, is_adapted) in usual:
            own = with_ratios(fitted_tail(LabelledTrials.joined(parts), transfer), usual[name, is_adapted])
            change: dict[str, Any] = {"adaptation": Adaptation(own)} if is_adapted else {"calibration": own}
            scorers[name] = replace(scorers[name], **change)
    return replace(model.stages, scorers=scorers)


def _trials(model: Model, worlds: Worlds, workers: Workers) -> dict[tuple[str, bool], LabelledTrials]:
    parts = defaultdict(list)
    for own in workers.each(partial(world_trials, model, worlds), range(_WORLDS)):
        for key, trials in own.items():
            parts[key].append(trials)
    return {key: LabelledTrials.joined(each) for key, each in parts.items()}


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


def fitted_tail(trials: LabelledTrials, transfer: Transfer) -> Calibration:
    """With thresholds that know every condition, and no ratios yet."""
    shape = Calibration({}, {}, {}, {}, _TAIL_SHAPE, transfer.others_weight, crowding=transfer.crowding)
    impostors = trials.only(~trials.is_target)
    discount = sum(share * impostors.conditions[name] for name, share in transfer.discounts.items())
    scores = impostors.scores - discount
    columns = _columns(impostors, transfer.fitted)

    def transferred(coefficients: Floats, margins_share: float) -> Terms:
        margins = {name: margins_share * margin for name, margin in transfer.margins.items()}
        return plus(_terms(transfer.fitted, coefficients) | transfer.discounts, **margins)

    location, scale = _quantile_regression(scores, columns, shape.depth_of(_RATES))
    location[0] += (1 - transfer.spread) * scale * shape.depth_of(_USUAL_RATE)
    level = np.linalg.lstsq(columns, scores)[0]
    level[0] += transfer.others_margin
    return replace(
        shape,
        location=transferred(location, 1),
        scale={CONSTANT: transfer.spread * scale},
        others_level=transferred(level, transfer.others_share),
    )


def with_ratios(calibration: Calibration, trials: LabelledTrials) -> Calibration:
    """They know only the length, since a shared channel is evidence of who speaks, if weak."""
    columns = np.column_stack([trials.scores, _columns(trials, ["length"])])
    coefficients = logistic_change(np.zeros(len(columns)), columns, trials.is_target, np.ones(3))
    slope = {CONSTANT: float(coefficients[0])}
    return replace(calibration, slope=slope, offset=_terms(["length"], coefficients[1:]))


def _columns(trials: LabelledTrials, names: Sequence[str]) -> Floats:
    return np.column_stack([np.ones(len(trials.scores)), *(trials.conditions[name] for name in names)])


def _terms(names: Sequence[str], coefficients: Floats) -> Terms:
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
