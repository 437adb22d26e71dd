"""Building a model from labelled clips, and adding a speaker to one."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from fastspk._forks import loading
from fastspk._types import Floats, Integers
from fastspk.advice import advise
from fastspk.background import Background
from fastspk.calibrating import with_own_thresholds
from fastspk.enrolment import Contribution, Intake
from fastspk.errors import AudioError
from fastspk.frontend.bandwidth import COLUMNS, NARROW
from fastspk.gallery import Gallery
from fastspk.io.batches import NamedClip, raise_together
from fastspk.io.workers import Workers
from fastspk.model import Model
from fastspk.models.band_model import BandModel
from fastspk.models.calibration import default_calibration
from fastspk.models.classifiers import OutsideClassifier, Shortlist
from fastspk.models.quantised import unit
from fastspk.models.recipe import Recipe
from fastspk.models.scatter import Scatter
from fastspk.models.space import adaptation
from fastspk.models.voiceprints import Voiceprints

logger = logging.getLogger("fastspk")


class _Tally:
    """One bandwidth's running sums over a gallery's clips. No clip is kept."""

    def __init__(self, model: BandModel, speakers: int, recipe: Recipe) -> None:
        self.evidence = model.no_evidence(speakers)
        self._model, self._recipe = model, recipe
        self._scatter = Scatter(speakers, model.embedder.dimensions)
        self._copies = 1
        self._examples: list[tuple[Floats, int]] = []

    def add(self, contribution: Contribution, column: int) -> None:
        self.evidence.add(contribution.evidence, column)
        _, self._copies, dimensions = contribution.embeddings.shape
        rows = contribution.embeddings.reshape(-1, dimensions)
        self._scatter.add(rows, np.full(len(rows), column))
        if self._recipe.classifier_needs_everyone:
            self._examples.append((rows, column))

    def fitted(self, bandwidth: str, columns: Integers) -> tuple[BandModel, Voiceprints]:
        """The model adapted to the speakers in these columns, and their voiceprints."""
        model = self._adapted(bandwidth, columns)
        return model, model.space.voiceprints(self.evidence, self._recipe.backend).take(columns)

    def _adapted(self, bandwidth: str, columns: Integers) -> BandModel:
        recipe, backend = self._recipe, self._recipe.backend
        model = replace(
            self._model,
            space=self._model.space.adapted(self._scatter, self._copies, backend),
            calibration=default_calibration(
                bandwidth, adaptation(int(np.count_nonzero(self.evidence.seconds)))
            ),
        )
        # With one speaker there is nobody to tell apart, and the cosine serves.
        if len({column for _, column in self._examples}) < 2:
            return model
        directions = np.concatenate([unit(model.space.place(rows, backend)) for rows, _ in self._examples])
        labels = np.searchsorted(columns, [column for rows, column in self._examples for _ in rows])
        if recipe.classifier == "svm":
            return replace(model, classifier=Shortlist.fit(directions, labels, recipe.seed, backend))
        return replace(model, classifier=OutsideClassifier.fit(recipe.classifier, directions, labels))


def _with_nobody(recipe: Recipe, bands: dict[str, BandModel]) -> Model:
    empty = {
        band: model.space.voiceprints(model.no_evidence(0), recipe.backend) for band, model in bands.items()
    }
    return Model(recipe, bands, Gallery([], empty))


def starting_model(recipe: Recipe, background: Background) -> Model:
    """A model with nobody in it, and those branches of the background model that the recipe has."""
    return _with_nobody(recipe, {band: background.band_model(band, recipe.projection) for band in COLUMNS})


def fit(
    start: Model,
    clips: Sequence[NamedClip],
    names: Sequence[str],
    workers: Workers,
    on_error: Callable[[AudioError], object] | None = None,
) -> Model:
    """A model of the speakers of these clips, with their names sorted."""
    recipe, order = start.recipe, sorted(range(len(names)), key=names.__getitem__)
    clips, names = [clips[i] for i in order], [names[i] for i in order]
    columns = {name: column for column, name in enumerate(dict.fromkeys(names))}
    logger.info("fitting %d speakers from %d clips", len(columns), len(clips))
    # Work on a whole bandwidth needs much data, so it stays in this process even if there is an executor.
    threads = Workers(workers.n_jobs)
    if not recipe.is_pretrained:
        with loading:
            from fastspk.training.gallery import trained_on_gallery

        start = _with_nobody(recipe, trained_on_gallery(start.bands, clips, names, recipe, threads))

    intake, tallies = (
        Intake(),
        {band: _Tally(model, len(columns), recipe) for band, model in start.bands.items()},
    )
    for index, band, contribution in intake.contributions(start, clips, workers):
        tallies[band].add(contribution, columns[names[index]])

    seconds = tallies[NARROW].evidence.seconds
    if on_error is None or not seconds.any():
        raise_together(intake.errors)
    else:
        lost = [name for name, column in columns.items() if not seconds[column]]
        for error in intake.errors + [
            AudioError(f"{name!r} is left out: no clip can be used") for name in lost
        ]:
            on_error(error)

    kept = np.flatnonzero(seconds)
    ends = threads.each(lambda band: tallies[band].fitted(band, kept), list(tallies))
    bands, voiceprints = (dict(zip(tallies, parts, strict=True)) for parts in zip(*ends, strict=True))
    model = Model(recipe, bands, Gallery([name for name in columns if seconds[columns[name]]], voiceprints))
    advise(model, model.gallery, intake.clipped)
    if recipe.is_pretrained and isinstance(recipe.classifier, str):
        return model
    return with_own_thresholds(model, clips, names)


def enroll(model: Model, name: str, clips: Sequence[NamedClip], workers: Workers) -> Callable[[Model], Model]:
    """Does the slow part, and returns the quick edit that adds the speech to a model with the same stages."""
    intake = Intake()
    evidence = intake.evidence(model, clips, [0] * len(clips), workers)

    def speaker_in(model: Model) -> Gallery:
        earlier = model.gallery.only(name).voiceprints if name in model.gallery.speakers else {}
        voiceprints = {
            band: stages.space.voiceprints(evidence[band], model.recipe.backend, earlier.get(band))
            for band, stages in model.bands.items()
        }
        return Gallery([name], voiceprints)

    def edit(now: Model) -> Model:
        # Another thread may have enrolled or removed this speaker meanwhile.
        return replace(
            now,
            gallery=now.gallery.with_speaker(speaker if now.gallery is model.gallery else speaker_in(now)),
        )

    speaker = speaker_in(model)
    advise(model, speaker, intake.clipped)
    return edit
