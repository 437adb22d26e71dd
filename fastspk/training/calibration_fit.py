"""Fitting the calibrations, with a term for each condition, to the trials of simulated worlds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastspk.frontend.bandwidth import NARROW
from fastspk.pipeline.contributions import contributions_of
from fastspk.pipeline.fit import GallerySums
from fastspk.pipeline.model import Model
from fastspk.pipeline.recalibrate import LabelledTrials
from fastspk.pipeline.stages import Stages
from fastspk.pipeline.trials import by_bandwidth, embed_trials, raw_scores
from fastspk.pipeline.workers import Workers
from fastspk.scoring.adaptation import Adaptation
from fastspk.scoring.calibration import CONSTANT, SCORE, Calibration, Terms, plus
from fastspk.scoring.conditions import BARE_EXCESS, COHORT_GAIN, UNSTEADY_EXCESS
from fastspk.training.channels import Surroundings
from fastspk.training.people import directions_of
from fastspk.training.regressions import with_ratios
from fastspk.training.speech_store import SpeechStore
from fastspk.training.threshold_fit import GalleryTrials, fitted_thresholds
from fastspk.training.worlds import HardWorlds, Worlds

_USUAL_WORLDS, _HARD_WORLDS = 240, 400
_LEAST_STRANGERS = 3


class Recipe(NamedTuple):
    """Which conditions get terms from the simulated trials, and what is added for real people."""

    own: tuple[str, ...]  # of a trial
    others: tuple[str, ...]  # of its clip's trials with the other speakers
    own_margins: Terms
    others_margins: Terms


_COMMON = (
    *(BARE_EXCESS, UNSTEADY_EXCESS, "unshared excess"),
    *("clip murk", "shared murk", "squared murk gap"),
    *("decoy likeness", "coherence", "reliability"),
)
# By whether the scorer is adapted to the gallery. The conditions and margins were chosen on real speech.
RECIPES = {
    False: Recipe(
        (*_COMMON, "clip reliability", "shared length", "cohort deviation"),
        (SCORE, UNSTEADY_EXCESS, "reliability"),
        {CONSTANT: 0.2, BARE_EXCESS: 0.05},
        {CONSTANT: 0.42, "reliability": -3, "sameness": 3},
    ),
    True: Recipe(
        (*_COMMON, COHORT_GAIN, "reliable excess", "cohort mean", "sameness", "one segment"),
        (SCORE, COHORT_GAIN, "decoy likeness", "coherence"),
        {CONSTANT: -0.3, "squared murk gap": -4},
        {CONSTANT: 0.5},
    ),
}


def calibrated(model: Model, store: SpeechStore, surroundings: Surroundings, workers: Workers) -> Stages:
    """An empty model's stages, with each scorer calibrated as it is and as a `fit` adapts it.

    The ratios are for any strangers. The tail is for the worst, and learns from both bandwidths.
    """
    setting = store, surroundings, model.stages.front_end, model.options.random_state
    # Trials come with the conditions that a calibration has terms for.
    needed = [name for recipe in RECIPES.values() for name in recipe.own]
    scorers = {
        name: replace(scorer, calibration=scorer.calibration.knowing(needed))
        for name, scorer in model.stages.scorers.items()
    }
    model = replace(model, stages=replace(model.stages, scorers=scorers))
    usual = _trials(model, Worlds(*setting), _USUAL_WORLDS, workers)
    hard = _trials(model, HardWorlds(*setting, directions_of(store, model)), _HARD_WORLDS, workers)
    thresholds = {
        is_adapted: _thresholds(alike, recipe)
        for is_adapted, recipe in RECIPES.items()
        if (alike := [gallery for key, each in hard.items() if key[1] == is_adapted for gallery in each])
    }
    for (name, is_adapted), galleries in usual.items():
        if is_adapted in thresholds:
            trials = LabelledTrials.joined([gallery.labelled() for gallery in galleries])
            own = with_ratios(thresholds[is_adapted], trials)
            change: dict[str, Any] = {"adaptation": Adaptation(own)} if is_adapted else {"calibration": own}
            scorers[name] = replace(scorers[name], **change)
    return replace(model.stages, scorers=scorers)


def _thresholds(galleries: Sequence[GalleryTrials], recipe: Recipe) -> Calibration:
    fitted = fitted_thresholds(galleries, recipe.own, recipe.others)
    return replace(
        fitted,
        location=plus(fitted.location, **recipe.own_margins),
        others=plus(fitted.others, **recipe.others_margins),
    )


def _trials(
    model: Model, worlds: Worlds, count: int, workers: Workers
) -> dict[tuple[str, bool], list[GalleryTrials]]:
    galleries = defaultdict(list)
    for own in workers.each(partial(world_trials, model, worlds), range(count)):
        for key, gallery in own.items():
            galleries[key].append(gallery)
    return galleries


def world_trials(model: Model, worlds: Worlds, index: int) -> dict[tuple[str, bool], GalleryTrials]:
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
        for name, rows, columns, scores, conditions in raw_scores(each, groups):
            is_adapted = each.stages.scorers[name].space is not model.stages.scorers[name].space
            is_target = owners[rows, None] == np.arange(len(enrolments))[columns]
            is_stranger = owners[rows] < 0
            if is_target.any() and is_stranger.sum() >= _LEAST_STRANGERS:
                trials[name, is_adapted] = GalleryTrials(scores, conditions, is_target, is_stranger)
    return trials
