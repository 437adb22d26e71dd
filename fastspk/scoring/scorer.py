"""A scorer joins some branches into one embedding, and compares it with voiceprints."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastspk.common.types import Floats
from fastspk.embedding.embedder import Embeddings
from fastspk.embedding.quantised import Quantised, unit
from fastspk.frontend.excerpts import Excerpts
from fastspk.scoring.adaptation import Adaptation
from fastspk.scoring.calibration import Calibration, Conditions
from fastspk.scoring.classifiers import Classifier, Evidence, SpeakerMixtures
from fastspk.scoring.conditions import BARE_EXCESS, COHORT_GAIN, UNSTEADY_EXCESS, conditions_of
from fastspk.scoring.space import Space
from fastspk.scoring.voiceprints import Probes, Totals, Voiceprints

_LEAST_SHARE = 1e-6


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
    noisy_contrast: float = 8.0
    clean_contrast: float = 16.0
    # Enrolment speech is cut into segments about as long as the clips that will be asked about.
    segment_frames: int = 300
    # The share of a voiceprint that comes from degraded copies of those segments.
    copy_share: float = 0.4
    # The scorer that has the last word on a name, if this one was trained on the gallery.
    guard: str | None = None
    # The first so many dimensions are from a branch that a channel moves far less than it does the others.
    steady_dimensions: int = 0
    # So many of the first branch's, with no whitening and no degraded copies, are a clip's bare vector.
    # It ranks speakers worse than the whole embedding, but gains least from a shared channel or shared words.
    bare_dimensions: int = 0
    # Whether the cohort standardises the cosines. If not, it bears on the thresholds alone.
    standardises: bool = True
    # Noise and echoes do little to a large model, but a narrow band makes all voices alike to it.
    murk_is_narrowness: bool = False
    excerpts: Excerpts | None = None  # None reads all the speech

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
        # The last branch reads the scorer's own bands. The network reads all, also where they are empty.
        contrasts = embeddings.contrasts[next(reversed(self.weights))]
        return np.interp(contrasts, (self.noisy_contrast, self.clean_contrast), (0, 1)).astype(np.float32)

    def murk(self, embeddings: Embeddings) -> Floats:
        """From 0 to 1, how far each clip's channel hides its voice from this scorer."""
        return embeddings.narrowness if self.murk_is_narrowness else embeddings.distortion

    def join(self, embeddings: Embeddings) -> Floats:
        """(clips, dimensions) of length 1: the branches side by side, weighted for each clip's clarity."""
        clarity = self.clarity(embeddings)
        weights = np.array([noisy + clarity * (clean - noisy) for clean, noisy in self.weights.values()])
        gains = np.sqrt(weights / weights.sum(axis=0))[:, :, None]
        return np.hstack(
            [gain * embeddings.vectors[name] for gain, name in zip(gains, self.weights, strict=True)]
        )

    def directions(self, embeddings: Embeddings, backend: str) -> Floats:
        """(clips, dimensions) of length 1, in the scorer's space."""
        return unit(self.space.place(self.join(embeddings), backend))

    def bare(self, embeddings: Embeddings) -> Floats:
        """(clips, bare dimensions) of length 1."""
        return unit(embeddings.vectors[next(iter(self.weights))][:, : self.bare_dimensions])

    def statistics(self, embeddings: Embeddings, backend: str) -> Floats:
        """A row for each clip, of what the classifier keeps of it."""
        if isinstance(self.classifier, SpeakerMixtures):
            return self.classifier.statistics(embeddings, backend)
        return np.empty((len(embeddings.seconds), 0), np.float32)

    def no_totals(self, speakers: int) -> Totals:
        statistics = self.classifier.statistics_size if isinstance(self.classifier, SpeakerMixtures) else 0
        columns = [(), (self.dimensions,), (), (), (self.bare_dimensions,), (), (statistics,)]
        return Totals(*(np.zeros((speakers, *each), np.float32) for each in columns))

    def voiceprints(self, totals: Totals, backend: str, earlier: Voiceprints | None = None) -> Voiceprints:
        """Of the speakers in `totals`, with what is known of them from `earlier` speech."""
        placed = totals._replace(embeddings=self.space.place(totals.embeddings, backend, totals.seconds))
        return self._voiceprints([placed, earlier.totals()] if earlier else [placed], backend)

    def merged(self, voiceprints: Voiceprints, others: Voiceprints, backend: str) -> Voiceprints:
        return self._voiceprints([voiceprints.totals(), others.totals()], backend)

    def _voiceprints(self, placed: list[Totals], backend: str) -> Voiceprints:
        sums = Totals(*(np.sum(parts, axis=0) for parts in zip(*placed, strict=True)))
        seconds = np.maximum(sums.seconds, np.finfo(np.float32).tiny)
        directions = unit(sums.embeddings)
        quantised, bare = Quantised.of(directions), Quantised.of(unit(sums.bare))
        return Voiceprints(
            sums.seconds,
            quantised.codes,
            quantised.scales,
            np.linalg.norm(sums.embeddings, axis=1),
            *self.space.cohort_statistics(directions, backend),
            np.square(directions[:, : self.steady_dimensions]).sum(axis=1),
            sums.murk / seconds,
            sums.decoy_likeness / seconds,
            bare.codes,
            bare.scales,
            np.linalg.norm(sums.bare, axis=1),
            sums.squared_seconds,
            sums.statistics,
        )

    def probes(self, embeddings: Embeddings, backend: str) -> Probes:
        directions = self.directions(embeddings, backend)
        return Probes(
            directions,
            *self.space.cohort_statistics(directions, backend),
            embeddings.seconds,
            self.murk(embeddings),
            self.bare(embeddings),
        )

    def compare(self, probes: Probes, voiceprints: Voiceprints, backend: str) -> tuple[Floats, Conditions]:
        """(probes, speakers) cosines, standardised by the cohort from both sides (adaptive S-norm).

        The conditions that their calibration depends on come with them.
        """
        scores, parts = self._scores(probes, voiceprints, backend)
        return scores, conditions_of(probes, voiceprints, self.calibration, parts)

    def _scores(self, probes: Probes, voiceprints: Voiceprints, backend: str) -> tuple[Floats, Conditions]:
        """With those parts of them that a threshold may discount."""
        cosines, parts = self._cosines(probes.directions, voiceprints, backend)
        plain = cosines / self.space.usual_deviation
        if not self.standardises:
            return plain, parts
        scores = (cosines - probes.cohort_means[:, None]) / probes.cohort_deviations[:, None]
        cosines -= voiceprints.cohort_means
        cosines /= voiceprints.cohort_deviations
        scores += cosines
        scores *= 0.5
        parts = {**parts, COHORT_GAIN: np.subtract(scores, plain, plain)}
        if BARE_EXCESS in self.calibration.location:
            bare = voiceprints.bare.dot(probes.bare, backend)
            parts[BARE_EXCESS] = scores - bare / self.space.usual_deviation
        return scores, parts

    def _cosines(
        self, directions: Floats, voiceprints: Voiceprints, backend: str
    ) -> tuple[Floats, Conditions]:
        """With a condition that tells of a shared channel: how far the unsteady dimensions agree better."""
        if not self.steady_dimensions:
            return voiceprints.directions.dot(directions, backend), {}
        parts = np.zeros((2, *directions.shape), np.float32)
        parts[0, :, : self.steady_dimensions] = directions[:, : self.steady_dimensions]
        parts[1] = directions - parts[0]
        products = voiceprints.directions.dot(parts.reshape(-1, self.dimensions), backend)
        steady, unsteady = products.reshape(2, len(directions), -1)
        mine, theirs = np.vecdot(parts[0], parts[0]), voiceprints.steady_shares

        def inverse_lengths(shares: Floats) -> Floats:
            return 1 / np.sqrt(np.maximum(shares, _LEAST_SHARE))

        excess = unsteady * np.outer(inverse_lengths(1 - mine), inverse_lengths(1 - theirs))
        excess -= steady * np.outer(inverse_lengths(mine), inverse_lengths(theirs))
        return steady + unsteady, {UNSTEADY_EXCESS: excess}

    def score(
        self, embeddings: Embeddings, voiceprints: Voiceprints, backend: str
    ) -> tuple[Floats, Conditions]:
        """As `compare`, or by the classifier if there is one."""
        probes = self.probes(embeddings, backend)
        scores, conditions = self.compare(probes, voiceprints, backend)
        if self.classifier is not None:
            scores = self.classifier.scores(
                Evidence(embeddings, probes.directions, voiceprints, scores, backend)
            )
        return scores, conditions
