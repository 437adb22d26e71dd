"""Clips against enrolled speakers: which scorer takes each trial, and what it makes of it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastspk.common.types import Floats, Integers, Mask
from fastspk.embedding.embedder import Embeddings
from fastspk.frontend.bandwidth import NARROW, WIDE, bandwidths_of
from fastspk.frontend.speech import Speech
from fastspk.pipeline.model import Model
from fastspk.scoring.calibration import Conditions
from fastspk.scoring.gallery import Gallery


class EmbeddedGroup(NamedTuple):
    """Clips of one bandwidth, embedded for the scorers that their trials go to."""

    rows: Integers  # among all the clips
    embeddings: Embeddings
    speakers: dict[str, Mask]  # by the scorer's name


class RawScores(NamedTuple):
    """One scorer's trials."""

    scorer: str
    rows: Integers
    columns: Integers | slice
    values: Floats  # (rows, columns)
    conditions: Conditions


class Scores(NamedTuple):
    """(clips, speakers) natural log-likelihood ratios, and what each has to reach."""

    ratios: Floats
    thresholds: Floats

    def among(self, speakers: Mask) -> Scores:
        return Scores(self.ratios[:, speakers], self.thresholds[:, speakers])


def scorers_for(model: Model, bandwidth: str) -> list[str]:
    """The names of the scorers that can read speech of this bandwidth."""
    return [name for name, scorer in model.stages.scorers.items() if scorer.bandwidth in (bandwidth, NARROW)]


def embed_for(model: Model, speech: Sequence[Speech], scorers: Sequence[str]) -> Embeddings:
    """Through every branch that the named scorers need."""
    chosen = [model.stages.scorers[name] for name in scorers]
    for excerpts in {scorer.excerpts for scorer in chosen if scorer.excerpts}:
        speech = list(map(excerpts.read, speech))
    branches = [name for scorer in chosen for name in scorer.branch_names]
    return model.embedder.embed(
        speech, branches, [name for scorer in chosen for name in scorer.framed_branches]
    )


def by_bandwidth(speech: Sequence[Speech]) -> dict[str, Integers]:
    """The indices of the clips of each bandwidth that any has."""
    bandwidths = bandwidths_of([clip.power for clip in speech])
    return {
        each: np.flatnonzero([own == each for own in bandwidths])
        for each in (WIDE, NARROW)
        if each in bandwidths
    }


def can_use(model: Model, gallery: Gallery, scorer: str) -> Mask:
    """Which speakers have enough speech that a scorer can read."""
    needed = np.minimum(model.stages.wide_share * gallery.seconds, model.stages.ample_seconds)
    return gallery.voiceprints[scorer].seconds >= needed


def speakers_by_scorer(model: Model, bandwidth: str) -> dict[str, Mask]:
    """For a clip of this bandwidth, a speaker goes to the first scorer that both can use, and its guard."""
    waiting = np.ones(len(model.gallery.speakers), bool)
    speakers = {}
    guards: dict[str, Mask] = {}
    for name in scorers_for(model, bandwidth):
        taken = waiting & can_use(model, model.gallery, name)
        if taken.any():
            speakers[name] = taken
            waiting = waiting & ~taken
            if guard := model.stages.scorers[name].guard:
                guards[guard] = guards.get(guard, False) | taken
    return speakers | guards


def embed_trials(
    model: Model, speech: Sequence[Speech], groups: dict[str, Integers] | None = None
) -> list[EmbeddedGroup]:
    """The clips' embeddings. Their bandwidths are found unless `groups` gives them."""
    embedded = []
    for bandwidth, rows in (groups or by_bandwidth(speech)).items():
        speakers = speakers_by_scorer(model, bandwidth)
        embeddings = embed_for(model, [speech[row] for row in rows.tolist()], list(speakers))
        embedded.append(EmbeddedGroup(rows, embeddings, speakers))
    return embedded


def raw_scores(model: Model, groups: Sequence[EmbeddedGroup]) -> Iterator[RawScores]:
    """Every trial's score before calibration."""
    for rows, embeddings, speakers in groups:
        for name, taken in speakers.items():
            scorer = model.stages.scorers[name]
            voiceprints = model.gallery.voiceprints[name]
            columns = taken.nonzero()[0]
            # Copying most of a large gallery would cost more than scoring all of it.
            if 2 * len(columns) < len(taken) and not model.options.classifier_needs_everyone:
                yield RawScores(
                    name,
                    rows,
                    columns,
                    *scorer.score(embeddings, voiceprints.take(columns), model.options.backend),
                )
                continue
            values, conditions = scorer.score(embeddings, voiceprints, model.options.backend)
            if len(columns) == len(taken):
                yield RawScores(name, rows, slice(None), values, conditions)
            else:
                own = {
                    key: each[:, columns] if each.shape[1] > 1 else each for key, each in conditions.items()
                }
                yield RawScores(name, rows, columns, values[:, columns], own)


def rate_among_alike(false_accept_rate: float) -> float:
    """For a search or a comparison, whose strangers tend to come from the same source as the speaker."""
    return false_accept_rate / 3


def rate_for_each(speakers: int, false_accept_rate: float) -> float:
    """A stranger has a chance with every speaker, so the rate is shared among them."""
    return float(-np.expm1(np.log1p(-false_accept_rate) / speakers))


def score_trials(
    model: Model, groups: Sequence[EmbeddedGroup], rate: float, among: Mask | None = None
) -> Scores:
    """Calibrated scores, with the thresholds that a share `rate` of impostors reach.

    With `among`, they are those that this share of strangers reach with the best of those speakers.
    """
    shape = sum(len(group.rows) for group in groups), len(model.gallery.speakers)
    scores = Scores(np.empty(shape, np.float32), np.empty(shape, np.float32))
    for name, rows, columns, values, conditions in raw_scores(model, groups):
        calibration = model.stages.scorers[name].calibration
        cells = rows if isinstance(columns, slice) else (rows[:, None], columns)
        ratios = calibration.ratios(values, conditions)
        if among is None:
            thresholds = calibration.thresholds(rate, conditions)
        else:
            each = rate_for_each(int(np.count_nonzero(among)), rate)
            thresholds = calibration.thresholds_among(values, among[columns], rate, each, conditions)
        if name in model.stages.guards:
            # The score is as far from its threshold as the guard's is from the guard's.
            scores.thresholds[cells] = scores.ratios[cells] + (thresholds - ratios)
        else:
            scores.ratios[cells] = ratios
            scores.thresholds[cells] = thresholds
    return scores
