"""The questions that are asked of a model. Each job gives a result or an AudioError for every clip."""

from collections.abc import Sequence

import numpy as np

from fastspk.common.types import Floats
from fastspk.embedding.quantised import unit
from fastspk.errors import AudioError
from fastspk.pipeline.clips import Clip
from fastspk.pipeline.listening import listen
from fastspk.pipeline.model import Model
from fastspk.pipeline.trials import Scores, by_bandwidth, embed_for, embed_trials, score_trials, scorers_for
from fastspk.results import Candidate, Match

# Clips to a job: enough to share the cost of reading the model from memory.
JOB_CLIPS = 36
_CANDIDATES = 5


def identify(model: Model, false_accept_rate: float, clips: Sequence[Clip]) -> list[Match | AudioError]:
    """Audio, speech, embedding, score, decision."""
    outcomes = []
    everyone = np.ones(len(model.gallery.speakers), bool)
    for batch in listen(model, clips):
        embeddings = embed_trials(model, batch.speech)
        scores = score_trials(model, embeddings, false_accept_rate, everyone)
        matches = decide(scores, model.gallery.speakers)
        outcomes += batch.outcomes(matches)
    return outcomes


def decide(scores: Scores, speakers: Sequence[str]) -> list[Match]:
    """For each clip its best speakers, of whom the first is named if the score reaches the threshold."""
    rows = np.arange(len(scores.ratios))[:, None]
    count = min(_CANDIDATES, len(speakers))
    best = np.sort(np.argpartition(scores.ratios, -count, axis=1)[:, -count:], axis=1)
    best = best[rows, np.argsort(-scores.ratios[rows, best], axis=1, kind="stable")]
    thresholds = scores.thresholds[rows[:, 0], best[:, 0]]

    matches = []
    for columns, values, threshold in zip(
        best.tolist(), scores.ratios[rows, best].tolist(), thresholds.tolist(), strict=True
    ):
        candidates = [
            Candidate(speakers[column], value) for column, value in zip(columns, values, strict=True)
        ]
        name, score = candidates[0]
        matches.append(Match(name if score >= threshold else None, score, candidates, threshold))
    return matches


def score_clips(model: Model, rate: float, clips: Sequence[Clip]) -> list[Scores | AudioError]:
    """Each clip's row of the scores, with the thresholds for single claims at this false-accept rate."""
    outcomes = []
    for batch in listen(model, clips):
        scores = score_trials(model, embed_trials(model, batch.speech), rate)
        outcomes += batch.outcomes(map(Scores, *scores))
    return outcomes


def embed(model: Model, clips: Sequence[Clip]) -> list[Floats | AudioError]:
    """Every scorer's embedding side by side, of length 1. A scorer that cannot read a clip gives zeros."""
    outcomes = []
    scorers = model.stages.main_scorers
    for batch in listen(model, clips):
        parts = {
            name: np.zeros((len(batch.speech), each.dimensions), np.float32) for name, each in scorers.items()
        }
        for bandwidth, rows in by_bandwidth(batch.speech).items():
            names = [name for name in scorers_for(model, bandwidth) if name in scorers]
            embeddings = embed_for(model, [batch.speech[row] for row in rows], names)
            for name in names:
                parts[name][rows] = scorers[name].directions(embeddings, model.options.backend)
        outcomes += batch.outcomes(unit(np.hstack(list(parts.values()))))
    return outcomes
