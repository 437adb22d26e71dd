"""Asking an encoder only about the clips whose answer the built-in scorers leave in doubt."""

from collections.abc import Callable, Sequence

import numpy as np

from fastspk.common.types import Floats, Mask
from fastspk.frontend.excerpts import Excerpts
from fastspk.frontend.speech import Speech
from fastspk.pipeline.model import Model
from fastspk.pipeline.stages import ENCODER
from fastspk.pipeline.trials import Scores, embed_trials, score_trials

# For each clip, whether its scores against the candidates settle the question.
type IsSure = Callable[[Scores], Mask]

# In log-likelihood ratios: the best speaker's lead over the next that settles the ranking, the lead that
# will do beside a score over its threshold, and the score under which a refusal is settled.
_LEAD = 7.0
_NAMED_LEAD = 1.5
_UNLIKE = -6.0


def always(scores: Scores) -> Mask:
    return np.ones(len(scores.ratios), bool)


def never(scores: Scores) -> Mask:
    return ~always(scores)


def _leads(scores: Scores) -> Floats:
    if scores.ratios.shape[1] == 1:
        return np.full(len(scores.ratios), np.inf)
    second, first = np.partition(scores.ratios, -2, axis=1)[:, -2:].T
    return first - second


def sure_of_ranking(scores: Scores) -> Mask:
    return _leads(scores) >= _LEAD


def sure_of_decision(scores: Scores) -> Mask:
    best = np.arange(len(scores.ratios)), scores.ratios.argmax(axis=1)
    ratios, thresholds = scores.ratios[best], scores.thresholds[best]
    return np.where(ratios >= thresholds, _leads(scores) >= _NAMED_LEAD, ratios < _UNLIKE)


def sure_of_claim(model: Model) -> IsSure:
    """For a model that `claiming` gave. If it has kept the other speakers, their scores settle nothing."""
    return sure_of_decision if len(model.gallery.speakers) == 1 else never


def _excerpts(model: Model) -> Excerpts | None:
    """What is read of a clip if the model has a cascade."""
    scorer = model.stages.scorers.get(ENCODER)
    return scorer.excerpts if scorer else None


def decisions(
    model: Model, speech: Sequence[Speech], rate: float, populations: Sequence[Mask | None]
) -> tuple[Floats, Mask]:
    """The whole model's ratios, and the (clips, populations, speakers) trials that `score_speech` accepts.

    For a population of None, each trial is a claim of its own.
    """

    def scored(by: Model) -> list[Scores]:
        embeddings = embed_trials(by, speech)
        return [score_trials(by, embeddings, rate, among) for among in populations]

    if excerpts := _excerpts(model):
        speech = list(map(excerpts.shortened, speech))
    scores = scored(model)
    reached = [each.ratios >= each.thresholds for each in scores]
    if excerpts:
        reached = list(map(_decided, scored(model.built_in), populations, reached, strict=False))
    return scores[0].ratios, np.stack(reached, axis=1)


def _decided(quick: Scores, among: Mask | None, reached: Mask) -> Mask:
    """The built-in scores' answer where they are sure, and else the encoder's."""
    asked = Scores(*(each.reshape(-1, 1) for each in quick)) if among is None else quick.among(among)
    best = np.arange(len(asked.ratios)), asked.ratios.argmax(axis=1)
    is_sure, is_named = sure_of_decision(asked), (asked.ratios >= asked.thresholds)[best]
    return np.where(is_sure.reshape(len(reached), -1), is_named.reshape(len(reached), -1), reached)


def score_speech(
    model: Model, speech: Sequence[Speech], rate: float, among: Mask | None, is_sure: IsSure
) -> Scores:
    """As `score_trials`. If there is an encoder, it scores the clips that are not sure without it."""

    def scored(by: Model, clips: Sequence[Speech]) -> Scores:
        return score_trials(by, embed_trials(by, clips), rate, among)

    excerpts = _excerpts(model)
    if excerpts is None or is_sure is never:
        return scored(model, speech)
    speech = list(map(excerpts.shortened, speech))
    scores = scored(model.built_in, speech)
    candidates = scores if among is None else scores.among(among)
    if len(doubted := np.flatnonzero(~is_sure(candidates))):
        scores.ratios[doubted], scores.thresholds[doubted] = scored(model, [speech[row] for row in doubted])
    return scores
