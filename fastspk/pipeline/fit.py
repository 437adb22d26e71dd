"""Building a model of all the speakers of some labelled clips."""

import copy
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from fastspk.common.forks import loading
from fastspk.common.types import Floats, Integers, Mask
from fastspk.embedding.quantised import unit
from fastspk.errors import AudioError, OtherSound
from fastspk.estimators.scatter import Scatter
from fastspk.pipeline.advice import advise
from fastspk.pipeline.clips import Clip, raise_together
from fastspk.pipeline.contributions import Contribution
from fastspk.pipeline.enrol import enrol_clips, gallery_of
from fastspk.pipeline.model import Model
from fastspk.pipeline.options import Options
from fastspk.pipeline.recalibrate import with_own_scale
from fastspk.pipeline.workers import Workers
from fastspk.scoring.classifiers import Classifier, LinearClassifier, OutsideClassifier, Shortlist
from fastspk.scoring.scorer import Scorer

logger = logging.getLogger("fastspk")

# Enough to rank well. The voiceprints have the last word.
_SVM_PASSES = 5


def fit(
    start: Model,
    clips: Sequence[Clip],
    names: Sequence[str],
    workers: Workers,
    on_error: Callable[[AudioError], object] | None = None,
) -> Model:
    """Embed every clip, adapt the scorers to the gallery, and make the voiceprints. Names come out sorted."""
    names, clips = zip(*sorted(zip(names, clips, strict=True), key=lambda pair: pair[0]), strict=True)
    columns = {name: column for column, name in enumerate(dict.fromkeys(names))}
    logger.info("fitting %d speakers from %d clips", len(columns), len(clips))

    sums = GallerySums(start, list(columns))
    failed, clipped = [], []
    for clip, name, outcome in zip(clips, names, enrol_clips(start, clips, workers), strict=True):
        if isinstance(outcome, AudioError):
            failed.append((clip, name, outcome))
            continue
        clipped += [clip.name] * outcome.clipped
        sums.add(outcome.contributions, columns[name])

    heard = sums.heard
    errors, left_out = [], []
    for clip, name, error in failed:
        if isinstance(error, OtherSound) and heard[columns[name]]:
            left_out.append(clip.name)
        else:
            errors.append(error)
    if on_error is None or not heard.any():
        raise_together(errors)
    else:
        lost = [
            AudioError(f"{name!r} is left out: no clip can be used")
            for name in columns
            if not heard[columns[name]]
        ]
        for error in errors + lost:
            on_error(error)

    # Adapting needs all the data, so it stays in this process even if there is an executor.
    model = sums.fitted(Workers(workers.n_jobs))
    advise(model, model.gallery, clipped, left_out)
    if model.options.trains_branches or not isinstance(model.options.classifier, str):
        return with_own_scale(model, clips, names)
    return model


class GallerySums:
    """What a model's scorers keep of some speakers' clips as they pass."""

    def __init__(self, model: Model, speakers: list[str]) -> None:
        self._model = model
        self._speakers = speakers
        self._sums = {key: _ScorerSums(model, key, len(speakers)) for key in model.stages.scorers}

    def add(self, contributions: dict[str, Contribution], column: int) -> None:
        for key, contribution in contributions.items():
            self._sums[key].add(contribution, column)

    @property
    def heard(self) -> Mask:
        """Which speakers have any speech."""
        return np.any([each.totals.seconds for each in self._sums.values()], axis=0)

    def fitted(self, workers: Workers) -> Model:
        """The model with those speakers, and with its scorers adapted to them."""
        kept = self.heard.nonzero()[0]
        scorers = workers.each(lambda each: each.fitted_scorer(kept), list(self._sums.values()))
        stages = replace(self._model.stages, scorers=dict(zip(self._sums, scorers, strict=True)))
        return self.enrolled_in(replace(self._model, stages=stages))

    def enrolled_in(self, model: Model) -> Model:
        kept = self.heard.nonzero()[0]
        totals = {key: each.totals.take(kept) for key, each in self._sums.items()}
        return model.with_gallery(gallery_of(model, [self._speakers[column] for column in kept], totals))


class _ScorerSums:
    def __init__(self, model: Model, name: str, speakers: int) -> None:
        self._scorer = scorer = model.stages.scorers[name]
        self._options = model.options
        self.totals = scorer.no_totals(speakers)
        adapts = scorer.adaptation and scorer.adaptation.strength(speakers)
        self._scatter = Scatter(speakers, scorer.dimensions) if adapts else None
        self._versions = 1
        self._has_classifier = (
            model.options.classifier_needs_everyone and name in model.built_in.stages.main_scorers
        )
        self._examples: list[tuple[Floats, int]] = []

    def add(self, contribution: Contribution, column: int) -> None:
        self.totals.add(contribution.totals, column)
        _, self._versions, dimensions = contribution.embeddings.shape
        rows = contribution.embeddings.reshape(-1, dimensions)
        if self._scatter:
            self._scatter.add(rows, np.full(len(rows), column))
        if self._has_classifier:
            self._examples.append((rows, column))

    def fitted_scorer(self, columns: Integers) -> Scorer:
        """The scorer adapted to the speakers in these columns, with its classifier if it has one."""
        scorer = self._scorer
        backend = self._options.backend
        if scorer.adaptation and self._scatter:
            space, calibration = scorer.adaptation.adapt(
                scorer.space, scorer.calibration, self._scatter, self._versions, backend
            )
            scorer = replace(scorer, space=space, calibration=calibration)
        scorer = replace(scorer, adaptation=None)
        # With one speaker there is nobody to tell apart, and the cosine serves.
        if len({column for _, column in self._examples}) < 2:
            return scorer
        directions = np.concatenate([unit(scorer.space.place(rows, backend)) for rows, _ in self._examples])
        labels = np.searchsorted(columns, [column for rows, column in self._examples for _ in rows])
        return replace(scorer, classifier=_fitted_classifier(self._options, directions, labels))


def _fitted_classifier(options: Options, directions: Floats, labels: Integers) -> Classifier:
    with loading:
        from fastspk.estimators.svm import FobosSVM

    if options.classifier == "svm":
        estimator = FobosSVM(
            max_iter=_SVM_PASSES, tol=0, random_state=options.random_state, backend=options.backend
        )
    else:
        estimator = copy.deepcopy(options.classifier)
    estimator.fit(directions, labels)
    if type(estimator) is not FobosSVM:
        return OutsideClassifier(estimator, np.unique(labels))
    linear = LinearClassifier(estimator.coef_, estimator.intercept_, estimator.classes_)
    return Shortlist(linear) if options.classifier == "svm" else linear
