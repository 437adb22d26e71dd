"""Asking an encoder only about the clips whose answer the built-in scorers leave in doubt."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from fastspk.common.types import Mask
from fastspk.frontend.speech import Speech
from fastspk.pipeline.model import Model
from fastspk.pipeline.stages import ENCODER
from fastspk.pipeline.trials import Scores, embed_trials, score_trials

# For each clip, whether its scores against the candidates settle the question.
IsSure: TypeAlias = Callable[[Scores], Mask]

# In log-likelihood ratios: the best speaker's lead over the next, which settles the ranking,
_LEAD = 3.0
# how far past its threshold a score settles a name, and the score under which it settles a refusal.
_CLEARANCE = 0.0
_UNLIKE = -7.0


def always(scores: Scores) -> Mask:
    return np.ones(len(scores.ratios), bool)


def never(scores: Scores) -> Mask:
    return ~always(scores)


def sure_of_ranking(scores: Scores) -> Mask:
    if scores.ratios.shape[1] == 1:
        return always(scores)
    second, first = np.partition(scores.ratios, -2, axis=1)[:, -2:].T
    return first - second >= _LEAD


def sure_of_decision(scores: Scores) -> Mask:
    best = np.arange(len(scores.ratios)), scores.ratios.argmax(axis=1)
    is_named = scores.ratios[best] >= scores.thresholds[best] + _CLEARANCE
    is_refused = scores.ratios[best] < np.minimum(scores.thresholds[best], _UNLIKE)
    return (is_named & sure_of_ranking(scores)) | is_refused


def sure_of_claim(model: Model) -> IsSure:
    """For a model that `claiming` gave. If it has kept the other speakers, their scores settle nothing."""
    return sure_of_decision if len(model.gallery.speakers) == 1 else never


def score_speech(
    model: Model, speech: Sequence[Speech], rate: float, among: Mask | None, is_sure: IsSure
) -> Scores:
    """As `score_trials`. If there is an encoder, it scores the clips that are not sure without it."""

    def scored(by: Model, clips: Sequence[Speech]) -> Scores:
        return score_trials(by, embed_trials(by, clips), rate, among)

    scorer = model.stages.scorers.get(ENCODER)
    if scorer is None or scorer.excerpts is None or is_sure is never:
        return scored(model, speech)
    speech = [clip.excerpt(scorer.excerpts.most) for clip in speech]
    scores = scored(model.built_in, speech)
    candidates = scores if among is None else Scores(*(each[:, among] for each in scores))
    if len(doubted := np.flatnonzero(~is_sure(candidates))):
        scores.ratios[doubted], scores.thresholds[doubted] = scored(model, [speech[row] for row in doubted])
    return scores
