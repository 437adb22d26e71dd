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
from fastspk.scoring.conditions import BARE_EXCESS, COHORT_GAIN, UNSTEADY_EXCESS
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


class Shift(NamedTuple):
    """From the simulated impostors' scores to real ones'."""

    discounts: Terms  # parts of a score that count for less, or nothing
    margins: Terms  # what real people score more


class Transfer(NamedTuple):
    """How a tail of simulated trials carries over to real ones. These were chosen on real speech."""

    fitted: tuple[str, ...]  # the conditions whose terms the simulated trials set
    own: Shift  # for a trial's own score
    others: Shift  # for the level of a clip's scores with the other speakers
    others_weight: float = 0.0
    # The share of the scale that is kept, since it takes in the differences between worlds.
    spread: float = 1.0
    crowding: float = 1.0


_FITTED = ("decoy likeness", "sameness", "squared murk gap", "pause gap", "shared length")
# Real people also share their words, accent and microphone, which no simulated gallery does. The whitened
# embedding gains most from that, so it only tells how a clip scores with the other speakers.
_PLAIN = Transfer(
    _FITTED,
    Shift(
        {BARE_EXCESS: 1, UNSTEADY_EXCESS: 3},
        {
            CONSTANT: -1.5,
            "decoy likeness": 5.7,
            "squared murk gap": -4.2,
            "pause gap": 1.65,
            "shared length": 1.4,
            "one segment": 1,
        },
    ),
    Shift(
        {COHORT_GAIN: 1, UNSTEADY_EXCESS: 8.5}, {CONSTANT: -3.6, "decoy likeness": 10, "shared length": 3.7}
    ),
    others_weight=0.44,
    spread=0.6,
    crowding=0.64,
)
# Adapting to a gallery takes most of that away, except from strangers who are very like someone in it.
_ADAPTED = Transfer(
    _FITTED,
    Shift(
        {BARE_EXCESS: 0.2, COHORT_GAIN: 0.6, UNSTEADY_EXCESS: 3},
        {CONSTANT: -0.5, "squared murk gap": -10, "pause gap": 3, "shared length": 0.65},
    ),
    Shift(
        {BARE_EXCESS: 0.2, COHORT_GAIN: 0.6, UNSTEADY_EXCESS: 5},
        {CONSTANT: 3.6, "decoy likeness": -15, "pause gap": 6},
    ),
    others_weight=0.85,
    spread=0.6,
    crowding=1.9,
)
# By the scorer's name, and whether it is adapted to the gallery.
TRANSFERS = {
    (WIDE, False): _PLAIN,
    (NARROW, False): _PLAIN._replace(own=_PLAIN.own._replace(margins=plus(_PLAIN.own.margins, constant=0.7))),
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
        name: replace(scorer, calibration=scorer.calibration.knowing([*_FITTED, BARE_EXCESS]))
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
    columns = _columns(impostors, transfer.fitted)

    def discounted(shift: Shift) -> Floats:
        return impostors.scores - sum(
            share * impostors.conditions[name] for name, share in shift.discounts.items()
        )

    def shifted(coefficients: Floats, shift: Shift) -> Terms:
        return plus(_terms(transfer.fitted, coefficients) | shift.discounts, **shift.margins)

    location, scale = _quantile_regression(discounted(transfer.own), columns, shape.depth_of(_RATES))
    location[0] += (1 - transfer.spread) * scale * shape.depth_of(_USUAL_RATE)
    return replace(
        shape,
        location=shifted(location, transfer.own),
        scale={CONSTANT: transfer.spread * scale},
        others_level=shifted(np.linalg.lstsq(columns, discounted(transfer.others))[0], transfer.others),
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
