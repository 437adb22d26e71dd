"""A scorer joins some branches into one embedding, and compares it with voiceprints."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastspk.common.types import Floats
from fastspk.embedding.embedder import Embeddings
from fastspk.embedding.quantised import Quantised, unit
from fastspk.scoring.adaptation import Adaptation
from fastspk.scoring.calibration import Calibration, Conditions
from fastspk.scoring.classifiers import Classifier, Evidence, SpeakerMixtures
from fastspk.scoring.space import Space
from fastspk.scoring.voiceprints import Totals, Voiceprints


class Weight(NamedTuple):
    """A branch's share of a cosine, relative to the other branches'."""

    clean: float
    noisy: float


@dataclass(frozen=True)
class Scorer:
    bandwidth: str  # that both a clip and a speaker must have
    weights: dict[str, Weight]  # by the branch's name
    space: Space
    calibration: Calibration
    adaptation: Adaptation | None = None
    classifier: Classifier | None = None  # None for the cosine alone
    # Clarity runs from 0 at the contrast of speech in heavy noise to 1 at the least that clean speech has.
    noisy_contrast: float = 7.0
    clean_contrast: float = 14.0
    # Enrolment speech is cut into segments about as long as the clips that will be asked about.
    segment_frames: int = 300
    # The share of a voiceprint that comes from degraded copies of those segments.
    copy_share: float = 0.4

    @property
    def dimensions(self) -> int:
        return len(self.space.centre)

    @property
    def branch_names(self) -> list[str]:
        return list(self.weights)

    @property
    def framed_branches(self) -> list[str]:
        """Those whose frames the classifier scores."""
        return list(self.classifier.mixtures) if isinstance(self.classifier, SpeakerMixtures) else []

    def clarity(self, embeddings: Embeddings) -> Floats:
        contrasts = embeddings.contrasts[next(iter(self.weights))]
        return np.interp(contrasts, (self.noisy_contrast, self.clean_contrast), (0, 1)).astype(np.float32)

    def join(self, embeddings: Embeddings) -> Floats:
        """(clips, dimensions) of length 1: the branches side by side, each
        weighted for the clip's clarity.
        """
        clarity = self.clarity(embeddings)
        weights = np.array([noisy + clarity * (clean - noisy) for clean, noisy in self.weights.values()])
        gains = np.sqrt(weights / weights.sum(axis=0))[:, :, None]
        return np.hstack(
            [gain * embeddings.vectors[name] for gain, name in zip(gains, self.weights, strict=True)]
        )

    def directions(self, embeddings: Embeddings, backend: str) -> Floats:
        """(clips, dimensions) of length 1, in the scorer's space."""
        return unit(self.space.place(self.join(embeddings), backend))

    def traits(self, embeddings: Embeddings) -> Floats:
        """A row for each clip, of what the calibration needs to know of its recording."""
        return np.empty((len(embeddings.seconds), 0), np.float32)

    def statistics(self, embeddings: Embeddings, backend: str) -> Floats:
        """A row for each clip, of what the classifier keeps of it."""
        if isinstance(self.classifier, SpeakerMixtures):
            return self.classifier.statistics(embeddings, backend)
        return np.empty((len(embeddings.seconds), 0), np.float32)

    def no_totals(self, speakers: int) -> Totals:
        statistics = self.classifier.statistics_size if isinstance(self.classifier, SpeakerMixtures) else 0
        shapes = [speakers, (speakers, self.dimensions), (speakers, 0), (speakers, statistics)]
        return Totals(*(np.zeros(shape, np.float32) for shape in shapes))

    def voiceprints(self, totals: Totals, backend: str, earlier: Voiceprints | None = None) -> Voiceprints:
        """Of the speakers in `totals`, with what is known of them from `earlier` speech."""
        seconds, embeddings, traits, statistics = totals
        sums = self.space.place(embeddings, backend, seconds)
        if earlier is not None:
            sums = sums + earlier.directions.rows() * earlier.norms[:, None]
            traits = traits + earlier.traits * earlier.seconds[:, None]
            seconds = seconds + earlier.seconds
            statistics = statistics + earlier.statistics
        directions = unit(sums)
        quantised = Quantised.of(directions)
        return Voiceprints(
            seconds,
            quantised.codes,
            quantised.scales,
            np.linalg.norm(sums, axis=1),
            *self.space.cohort_statistics(directions, backend),
            traits / np.maximum(seconds, np.finfo(np.float32).tiny)[:, None],
            statistics,
        )

    def standardised_cosines(self, directions: Floats, voiceprints: Voiceprints, backend: str) -> Floats:
        """(directions, speakers) cosines, standardised by the cohort from both sides (adaptive S-norm)."""
        means, deviations = self.space.cohort_statistics(directions, backend)
        cosines = voiceprints.directions.dot(directions, backend)
        scores = (cosines - means[:, None]) / deviations[:, None]
        cosines -= voiceprints.cohort_means
        cosines /= voiceprints.cohort_deviations
        scores += cosines
        scores *= 0.5
        return scores

    def score(
        self, embeddings: Embeddings, voiceprints: Voiceprints, backend: str
    ) -> tuple[Floats, Conditions]:
        """The (clips, speakers) raw scores, and the conditions that their calibration depends on."""
        directions = self.directions(embeddings, backend)
        scores = self.standardised_cosines(directions, voiceprints, backend)
        if self.classifier is not None:
            scores = self.classifier.scores(Evidence(embeddings, directions, voiceprints, scores, backend))
        return scores, {"length": self.calibration.length(embeddings.seconds)[:, None]}
