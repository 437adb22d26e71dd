"""The questions that are asked of a model. Each job gives a result or an AudioError for every clip."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from fastspk.audio.reading import RATE, read_audio
from fastspk.common.types import Floats, Mask
from fastspk.embedding.encoder import Encoder, encode
from fastspk.embedding.quantised import unit
from fastspk.errors import AudioError
from fastspk.pipeline.cascade import IsSure, score_speech
from fastspk.pipeline.clips import Clip
from fastspk.pipeline.listening import listen
from fastspk.pipeline.model import Model
from fastspk.pipeline.trials import Scores, by_bandwidth, embed_for, scorers_for
from fastspk.results import Candidate, Match

# Clips to a job: enough to share the cost of reading the model from memory.
JOB_CLIPS = 36
_CANDIDATES = 5
# An encoder's memory grows with its input, so a longer clip goes to it in parts.
_ENCODED_SAMPLES = 120 * RATE


def identify(
    model: Model, rate: float, among: Mask, is_sure: IsSure, clips: Sequence[Clip]
) -> list[Match | AudioError]:
    """Audio, speech, embedding and score, decision."""
    outcomes = []
    for batch in listen(model, clips):
        scores = score_speech(model, batch.speech, rate, among, is_sure)
        outcomes += batch.outcomes(decide(scores, model.gallery.speakers, among))
    return outcomes


def decide(scores: Scores, speakers: Sequence[str], among: Mask) -> list[Match]:
    """For each clip its best candidates, of whom the first is named if the score reaches the threshold."""
    if not among.all():
        scores = scores.among(among)
        speakers = list(compress(speakers, among))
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


def score_clips(
    model: Model, rate: float, is_sure: IsSure, clips: Sequence[Clip]
) -> list[Scores | AudioError]:
    """Each clip's row of the scores, with the thresholds for single claims at this false-accept rate."""
    outcomes = []
    for batch in listen(model, clips):
        scores = score_speech(model, batch.speech, rate, None, is_sure)
        outcomes += batch.outcomes(map(Scores, *scores, strict=False))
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


def encode_clips(encoder: Encoder, channel: int | None, clips: Sequence[Clip]) -> list[Floats | AudioError]:
    """The encoder's own vectors of whole clips, as its maker's tools give them, at length 1."""
    vectors: list[Floats | AudioError] = []
    for clip in clips:
        samples = read_audio(clip.audio, channel=channel, name=clip.name)
        parts = np.array_split(samples, -(-len(samples) // _ENCODED_SAMPLES))
        vectors.append(unit(np.sum([unit(encode(encoder, part)) for part in parts], axis=0)))
    return vectors
