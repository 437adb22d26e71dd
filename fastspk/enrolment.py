"""From enrolment clips to evidence: each piece of a clip is joined by degraded copies of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fastspk._types import Floats
from fastspk.errors import AudioError
from fastspk.estimator import blocks
from fastspk.frontend.augment import enrolment_conditions
from fastspk.frontend.bandwidth import NARROW, bandwidths_in
from fastspk.frontend.speech import Speech
from fastspk.io.audio import Audio, read_audio
from fastspk.io.batches import NamedClip, Workers, attempt
from fastspk.model import Model
from fastspk.models.band_model import BandModel
from fastspk.models.classifiers import SpeakerMixtures
from fastspk.models.recipe import Recipe
from fastspk.models.voiceprints import Evidence

# Clips to a job: a tenth of a second's work or so.
_BATCH = 16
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


class _EnrolledClip(NamedTuple):
    contributions: dict[str, Contribution]
    clipped: bool


def _contribution(speech: Speech, bandwidth: str, model: BandModel, recipe: Recipe) -> Contribution:
    # Seeded by the clip itself, so that its place among the others changes nothing.
    rng = np.random.default_rng([recipe.seed, len(speech), int(speech.power.sum(axis=1).argmax())])
    evidence, embeddings = model.no_evidence(1), []
    for pieces in blocks(speech.pieces(_PIECE_FRAMES), _BATCH):
        descriptions = []
        for piece in pieces:
            copies = [c.apply(piece, rng, recipe.backend) for c in enrolment_conditions(rng, bandwidth)]
            described = [model.describe(recipe.features_of(copy, bandwidth)) for copy in (piece, *copies)]
            descriptions += described
            if isinstance(model.classifier, SpeakerMixtures):
                # Mixtures learn from speech as it is, or as it is over a telephone.
                evidence.statistics[0] += model.classifier.statistics(
                    described[bandwidth == NARROW], recipe.backend
                )
        embeddings.append(
            model.embedder.embed(descriptions, recipe.backend).reshape(len(pieces), len(described), -1)
        )
    stacked = np.concatenate(embeddings)
    mean = _ORIGINAL_SHARE * stacked[:, 0].mean(axis=0) + (1 - _ORIGINAL_SHARE) * stacked[:, 1:].mean(
        axis=(0, 1)
    )
    evidence.seconds[0], evidence.embeddings[0] = speech.seconds, speech.seconds * mean
    return Contribution(evidence, stacked)


def _enrol_clip(bands: dict[str, BandModel], recipe: Recipe, audio: Audio, name: str) -> _EnrolledClip:
    samples = read_audio(audio, channel=recipe.channel, name=name)
    speech = recipe.find_speech(samples, name)
    bandwidths = bandwidths_in(speech.power)
    magnitudes = np.abs(samples)
    clipped = np.count_nonzero(magnitudes >= _CLIPPED_LEVEL * magnitudes.max()) > _CLIPPED_SHARE * len(
        samples
    )
    return _EnrolledClip(
        {band: _contribution(speech, band, bands[band], recipe) for band in bandwidths}, bool(clipped)
    )


def _enrol_batch(
    bands: dict[str, BandModel], recipe: Recipe, clips: Sequence[NamedClip]
) -> list[_EnrolledClip | AudioError]:
    return [attempt(partial(_enrol_clip, bands, recipe), clip) for clip in clips]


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
