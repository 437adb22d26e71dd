"""Every stage from features to calibrated scores, for speech of one bandwidth."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fastspk._types import Floats
from fastspk.frontend.features import Features
from fastspk.models.calibration import Calibration
from fastspk.models.classifiers import Classifier, SpeakerMixtures, Trials
from fastspk.models.embedder import Descriptions, Embedder
from fastspk.models.quantised import unit
from fastspk.models.space import Space
from fastspk.models.supervector import View
from fastspk.models.voiceprints import Evidence, Voiceprints


@dataclass(frozen=True)
class BandModel:
    embedder: Embedder
    space: Space
    calibration: Calibration
    classifier: Classifier | None = None  # None for the cosine alone

    @property
    def _scored_views(self) -> list[View]:
        return self.classifier.views if isinstance(self.classifier, SpeakerMixtures) else []

    def describe(self, runs: Iterable[Features]) -> Descriptions:
        return self.embedder.describe(runs, self._scored_views)

    def statistics(self, descriptions: Descriptions, chosen: slice, backend: str) -> Floats:
        """What the classifier keeps of each chosen stretch of an enrolment. Only mixtures keep anything."""
        if isinstance(self.classifier, SpeakerMixtures):
            return self.classifier.statistics(descriptions, chosen, backend)
        return np.empty((len(descriptions.contrasts[chosen]), 0), np.float32)

    def directions(self, descriptions: Descriptions, backend: str) -> Floats:
        """(stretches, dimensions) of length 1, in the gallery's space."""
        return unit(self.space.place(self.embedder.embed(descriptions, backend), backend))

    def scores(self, descriptions: Descriptions, voiceprints: Voiceprints, backend: str) -> Floats:
        """The classifier's (stretches, speakers) scores, before calibration."""
        directions = self.directions(descriptions, backend)
        cosines = self.space.scores(directions, voiceprints, backend)
        if self.classifier is None:
            return cosines
        return self.classifier.scores(Trials(descriptions, directions, voiceprints, cosines, backend))

    def no_evidence(self, speakers: int) -> Evidence:
        columns = self.embedder.dimensions, sum(view.statistics_size for view in self._scored_views)
        return Evidence(
            np.zeros(speakers, np.float32), *(np.zeros((speakers, n), np.float32) for n in columns)
        )
