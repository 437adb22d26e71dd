"""From enrolment clips to evidence: each piece of a clip is joined by degraded copies of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from fastspk._blocks import runs
from fastspk._types import Floats
from fastspk.errors import AudioError
from fastspk.frontend.bandwidth import NARROW, bandwidths_in
from fastspk.frontend.conditions import enrolment_conditions
from fastspk.frontend.speech import Speech
from fastspk.frontend.stacked import spans
from fastspk.io.audio import Audio, read_audio
from fastspk.io.batches import NamedClip, attempt_together, raise_together
from fastspk.io.workers import Workers
from fastspk.model import Model
from fastspk.models.band_model import BandModel
from fastspk.models.recipe import FRAMES_HELD, Recipe
from fastspk.models.voiceprints import Evidence

# Clips to a job: a twentieth of a second's work or so.
_BATCH = 12
# With their copies, these take 10 MB.
_PIECES_AT_ONCE = 24
# Pieces are about as long as the clips that will be asked about.
_PIECE_FRAMES = 300
# A piece as it was recorded counts a little more than all its copies.
_ORIGINAL_SHARE = 0.6

# Samples this near the peak count as clipped. Speech that is not has only a few of them.
_CLIPPED_LEVEL, _CLIPPED_SHARE = 0.98, 0.01


class Contribution(NamedTuple):
    """What one clip gives to one bandwidth's model."""

    evidence: Evidence  # with one row
    embeddings: Floats  # (pieces, copies, dimensions)


@dataclass(frozen=True)
class _Heard(Speech):
    clipped: bool = False


class _EnrolledClip(NamedTuple):
    contributions: dict[str, Contribution]
    clipped: bool


def _versions(speech: Speech, pieces: list[Speech], bandwidth: str, recipe: Recipe) -> Iterator[list[Speech]]:
    """Each piece of a clip, followed by its copies."""
    # Seeded by the clip itself, so that its place among the others changes nothing.
    rng = np.random.default_rng([recipe.seed, len(speech), int(speech.power.sum(axis=1).argmax())])
    for piece in pieces:
        conditions = enrolment_conditions(rng, bandwidth, recipe.seed)
        yield [piece, *(condition.apply(piece, rng, recipe.backend) for condition in conditions)]


def _described_pieces(
    pieces: Sequence[list[Speech]], bandwidth: str, model: BandModel, recipe: Recipe
) -> tuple[Floats, Floats]:
    """The (pieces, versions, dimensions) embeddings, and the classifier's statistics of each piece."""
    descriptions, versions = model.describe(recipe.features_of(chain(*pieces), bandwidth)), len(pieces[0])
    embeddings = model.embedder.embed(descriptions, recipe.backend).reshape(len(pieces), versions, -1)
    # A classifier learns from speech as it is, or as it is over a telephone.
    plain = slice(1 if bandwidth == NARROW else 0, None, versions)
    return embeddings, model.statistics(descriptions, plain, recipe.backend)


def _contributions(
    clips: Sequence[Speech], bandwidth: str, model: BandModel, recipe: Recipe
) -> list[Contribution]:
    cut = [clip.pieces(_PIECE_FRAMES) for clip in clips]
    pieces = chain(*(_versions(clip, own, bandwidth, recipe) for clip, own in zip(clips, cut, strict=True)))
    described = (_described_pieces(run, bandwidth, model, recipe) for run in runs(pieces, _PIECES_AT_ONCE))
    embeddings, statistics = map(np.concatenate, zip(*described, strict=True))
    blends = _ORIGINAL_SHARE * embeddings[:, 0] + (1 - _ORIGINAL_SHARE) * embeddings[:, 1:].mean(axis=1)

    counts, seconds = list(map(len, cut)), np.array([clip.seconds for clip in clips], np.float32)
    owned = spans(counts)
    starts = [span.start for span in owned]
    sums = np.add.reduceat(blends, starts)
    sums *= (seconds / counts)[:, None]
    evidence = Evidence(seconds, sums, np.add.reduceat(statistics, starts))
    return [Contribution(evidence.row(row), embeddings[span]) for row, span in enumerate(owned)]


def _hear(recipe: Recipe, audio: Audio, name: str) -> _Heard:
    samples = read_audio(audio, channel=recipe.channel, name=name)
    speech, magnitudes = recipe.find_speech(samples, name), np.abs(samples)
    near_peak = np.count_nonzero(magnitudes >= _CLIPPED_LEVEL * magnitudes.max())
    return _Heard(speech.power, speech.samples, bool(near_peak > _CLIPPED_SHARE * len(samples)))


def _enrol(bands: dict[str, BandModel], recipe: Recipe, clips: list[_Heard]) -> list[_EnrolledClip]:
    enrolled = [_EnrolledClip({}, clip.clipped) for clip in clips]
    bandwidths = [bandwidths_in(clip.power) for clip in clips]
    for band, model in bands.items():
        if rows := [row for row, own in enumerate(bandwidths) if band in own]:
            contributions = _contributions([clips[row] for row in rows], band, model, recipe)
            for row, contribution in zip(rows, contributions, strict=True):
                enrolled[row].contributions[band] = contribution
    return enrolled


def _enrol_batch(
    bands: dict[str, BandModel], recipe: Recipe, clips: Sequence[NamedClip]
) -> list[_EnrolledClip | AudioError]:
    return attempt_together(partial(_hear, recipe), partial(_enrol, bands, recipe), clips, FRAMES_HELD)


class Intake:
    """Maps over enrolment clips, and notes those that cannot be used or are clipped."""

    def __init__(self) -> None:
        self.errors: list[AudioError] = []
        self.clipped: list[str] = []

    def contributions(
        self, model: Model, clips: Sequence[NamedClip], workers: Workers
    ) -> Iterator[tuple[int, str, Contribution]]:
        """(clip index, bandwidth, contribution), in the order of the clips."""
        for index, result in enumerate(
            workers.map(partial(_enrol_batch, model.bands, model.recipe), clips, _BATCH)
        ):
            if isinstance(result, AudioError):
                self.errors.append(result)
                continue
            if result.clipped:
                self.clipped.append(clips[index][1])
            for band, contribution in result.contributions.items():
                yield index, band, contribution

    def evidence(
        self, model: Model, clips: Sequence[NamedClip], rows: Sequence[int], workers: Workers
    ) -> dict[str, Evidence]:
        """Each bandwidth's sums, with each clip added to its row. Bad clips raise one error for all."""
        sums = {band: stages.no_evidence(max(rows, default=-1) + 1) for band, stages in model.bands.items()}
        for index, band, contribution in self.contributions(model, clips, workers):
            sums[band].add(contribution.evidence, rows[index])
        raise_together(self.errors)
        return sums
