"""A whole trained recognizer as one immutable value, which is what threads and workers share."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastspk._types import Floats, Mask
from fastspk.frontend.bandwidth import NARROW, WIDE, bandwidth_of, bandwidths_in
from fastspk.frontend.speech import Speech
from fastspk.gallery import Gallery
from fastspk.models.band_model import BandModel
from fastspk.models.embedder import Description
from fastspk.models.recipe import Recipe
from fastspk.results import Candidate, Match

# Long speech is pooled 30 s at a time, which bounds the memory.
_POOLED_FRAMES = 3000
_CANDIDATES = 5


class Query(NamedTuple):
    """A clip described for each bandwidth that it will be compared in."""

    descriptions: dict[str, Description]

    @property
    def seconds(self) -> float:
        return next(iter(self.descriptions.values())).seconds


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

    def describe(self, speech: Speech, bandwidths: Collection[str]) -> Query:
        pieces = speech.pieces(_POOLED_FRAMES)

        def described(band: str) -> Description:
            return Description.merge(
                [self.bands[band].describe(self.recipe.features_of(p, band)) for p in pieces]
            )

        return Query({band: described(band) for band in bandwidths})

    def query(self, speech: Speech) -> Query:
        """A clip and a speaker meet in the wide band only if both have it."""
        has_wide = self.gallery.voiceprints[WIDE].seconds > 0
        if bandwidth_of(speech.power) == NARROW or not has_wide.any():
            return self.describe(speech, [NARROW])
        return self.describe(speech, [WIDE] if has_wide.all() else [NARROW, WIDE])

    def direction(self, speech: Speech, bandwidth: str) -> Floats:
        """The embedding in one bandwidth's space, of length 1."""
        description = self.describe(speech, [bandwidth]).descriptions[bandwidth]
        return self.bands[bandwidth].directions([description], self.recipe.backend)[0]

    def embeddings(self, speech: Speech) -> Floats:
        """The wide and the narrow embedding side by side, of length 1. Telephone speech has zeros first."""
        bandwidths = bandwidths_in(speech.power)
        parts = {band: np.zeros(model.embedder.dimensions, np.float32) for band, model in self.bands.items()}
        parts |= {band: self.direction(speech, band) for band in bandwidths}
        return np.concatenate([parts[WIDE], parts[NARROW]]) / len(bandwidths) ** 0.5

    def score(self, queries: Sequence[Query]) -> Scores:
        shape = len(queries), len(self.gallery.speakers)
        raw, is_wide = np.empty(shape, np.float32), np.zeros(shape, bool)
        for band in (NARROW, WIDE):
            if rows := [row for row, query in enumerate(queries) if band in query.descriptions]:
                voiceprints = self.gallery.voiceprints[band]
                descriptions = [queries[row].descriptions[band] for row in rows]
                scores = self.bands[band].scores(descriptions, voiceprints, self.recipe.backend)
                if band == WIDE:
                    is_wide[rows] = has_wide = voiceprints.seconds > 0
                    scores = scores if has_wide.all() else np.where(has_wide, scores, raw[rows])
                raw[rows] = scores
        return Scores(raw, is_wide, np.array([query.seconds for query in queries]))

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
