"""A whole trained recognizer as one immutable value, which is what threads and workers share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from fastspk._types import Floats, Mask
from fastspk.frontend.bandwidth import NARROW, WIDE, bandwidth_of
from fastspk.frontend.speech import Speech
from fastspk.gallery import Gallery
from fastspk.models.band_model import BandModel
from fastspk.models.embedder import Descriptions
from fastspk.models.quantised import unit
from fastspk.models.recipe import Recipe
from fastspk.results import Candidate, Match

# Long speech is pooled 30 s at a time, which bounds the memory.
_POOLED_FRAMES = 3000
_CANDIDATES = 5


class Scores(NamedTuple):
    """Some clips against the gallery."""

    raw: Floats  # (clips, speakers), the classifier's
    is_wide: Mask  # (clips, speakers): which bandwidth's model gave each
    seconds: Floats  # (clips,)


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    bands: dict[str, BandModel]
    gallery: Gallery

    def directions(self, clips: Sequence[Speech], bandwidth: str) -> Floats:
        """The embeddings in one bandwidth's space, of length 1."""
        return self.bands[bandwidth].directions(self._describe(clips, bandwidth), self.recipe.backend)

    def embeddings(self, clips: Sequence[Speech]) -> Floats:
        """The wide and the narrow embeddings side by side, of length 1. Telephone speech has zeros first."""
        wide = np.zeros((len(clips), self.bands[WIDE].embedder.dimensions), np.float32)
        if rows := [row for row, clip in enumerate(clips) if bandwidth_of(clip.power) == WIDE]:
            wide[rows] = self.directions([clips[row] for row in rows], WIDE)
        return unit(np.hstack([wide, self.directions(clips, NARROW)]))

    def score(self, clips: Sequence[Speech], bandwidths: Sequence[str] | None = None) -> Scores:
        """A clip and a speaker meet in the wide band only if both have it. A clip's is found unless given."""
        bandwidths = bandwidths or [bandwidth_of(clip.power) for clip in clips]
        is_wide = np.array([band == WIDE for band in bandwidths])[:, None] & self.gallery.is_wide
        raw = np.empty(is_wide.shape, np.float32)
        for band, meet in ((NARROW, ~is_wide), (WIDE, is_wide)):
            if len(rows := meet.any(axis=1).nonzero()[0]):
                descriptions = self._describe([clips[row] for row in rows.tolist()], band)
                voiceprints, columns = self.gallery.voiceprints[band], meet.any(axis=0).nonzero()[0]
                cells: Any = rows
                # As a rule, wide-band clips meet only a few speakers in the narrow band.
                if 2 * len(columns) < len(voiceprints.seconds) and not self.recipe.classifier_needs_everyone:
                    voiceprints, cells = voiceprints.take(columns), np.ix_(rows, columns)
                scores = self.bands[band].scores(descriptions, voiceprints, self.recipe.backend)
                raw[cells] = scores if meet.all() else np.where(meet[cells], scores, raw[cells])
        return Scores(raw, is_wide, np.array([clip.seconds for clip in clips]))

    def ratios(self, scores: Scores) -> Floats:
        """(clips, speakers) log-likelihood ratios."""
        wide = self.bands[WIDE].calibration.ratios(scores.raw, scores.seconds)
        if scores.is_wide.all():
            return wide
        return np.where(
            scores.is_wide, wide, self.bands[NARROW].calibration.ratios(scores.raw, scores.seconds)
        )

    def thresholds(self, is_wide: Mask, seconds: Floats, rate: float) -> Floats:
        """For (clips, some speakers), the ratio that a share `rate` of impostors reach."""
        wide, narrow = (
            self.bands[band].calibration.thresholds(rate, seconds)[:, None] for band in (WIDE, NARROW)
        )
        return np.where(is_wide, wide, narrow)

    def matches(self, scores: Scores, false_accept_rate: float) -> list[Match]:
        """A stranger has a chance with every speaker, so the threshold rises with their number."""
        ratios, speakers = self.ratios(scores), self.gallery.speakers
        rows, count = np.arange(len(ratios))[:, None], min(_CANDIDATES, len(speakers))
        best = np.sort(np.argpartition(ratios, -count, axis=1)[:, -count:], axis=1)
        best = best[rows, np.argsort(-ratios[rows, best], axis=1, kind="stable")]
        rate = -np.expm1(np.log1p(-false_accept_rate) / len(speakers))
        thresholds = self.thresholds(scores.is_wide[rows, best[:, :1]], scores.seconds, rate)[:, 0]

        matches = []
        for columns, values, threshold in zip(
            best.tolist(), ratios[rows, best].tolist(), thresholds.tolist(), strict=True
        ):
            candidates = [
                Candidate(speakers[column], value) for column, value in zip(columns, values, strict=True)
            ]
            name, score = candidates[0]
            matches.append(Match(name if score >= threshold else None, score, candidates, threshold))
        return matches

    def _describe(self, clips: Sequence[Speech], bandwidth: str) -> Descriptions:
        pieces = [clip.pieces(_POOLED_FRAMES) for clip in clips]
        described = self.bands[bandwidth].describe(self.recipe.features_of(chain(*pieces), bandwidth))
        return described.merged(list(map(len, pieces)))
