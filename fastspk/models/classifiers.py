"""The classifiers that can take the cosine's place. Each turns a batch's `Trials` into new scores."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastspk._types import Floats, Integers
from fastspk.backends import kernels_for
from fastspk.models.embedder import Descriptions
from fastspk.models.supervector import RELEVANCE, View
from fastspk.models.svm import FobosSVM
from fastspk.models.voiceprints import Voiceprints

# A shortlist has this share of the speakers, or this many if that is more.
_SHORTLIST_SHARE, _SHORTLIST = 0.05, 10
# Enough to rank well. The voiceprints have the last word.
_SVM_PASSES = 5


class Trials(NamedTuple):
    """Some clips against some speakers."""

    descriptions: Descriptions
    directions: Floats  # (clips, dimensions): the embeddings in the gallery's space
    voiceprints: Voiceprints
    cosines: Floats  # (clips, speakers), standardised
    backend: str


@dataclass(frozen=True)
class SpeakerMixtures:
    """Each view's mixture, with its means adapted to each speaker."""

    views: list[View]

    def statistics(self, descriptions: Descriptions, chosen: slice, backend: str) -> Floats:
        """A row for each chosen stretch: for each view and component, the count and the summed offsets."""
        pairs = zip(self.views, descriptions.frames, strict=True)
        tables = [
            [np.column_stack(view.statistics(part, backend)).ravel() for part in frames.parts()[chosen]]
            for view, frames in pairs
        ]
        return np.hstack(tables, dtype=np.float32)

    def scores(self, trials: Trials) -> Floats:
        """The mean log-likelihood ratio of a frame between the speaker's mixture and the common one."""
        log_likelihood = kernels_for(trials.backend).gmm_log_likelihood
        scores, remaining = np.zeros_like(trials.cosines), trials.voiceprints.statistics
        for view, (frames, lengths) in zip(self.views, trials.descriptions.frames, strict=True):
            mixture, sizes = view.mixture, np.array(lengths)
            tables, remaining = np.split(remaining, [view.statistics_size], axis=1)
            common = mixture.score_samples(frames)
            for column, table in enumerate(tables.reshape(len(tables), len(mixture.means_), -1)):
                means = mixture.means_ + table[:, 1:] / (table[:, :1] + RELEVANCE)
                ratios = log_likelihood(frames, mixture.weights_, means, mixture.variances_) - common
                scores[:, column] += np.add.reduceat(ratios, sizes.cumsum() - sizes) / sizes
        return scores


def _by_speaker(scores: Floats, classes: Integers, trials: Trials) -> Floats:
    """A classifier's scores in the gallery's columns. A speaker whom it never saw scores lowest."""
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    columns = np.broadcast_to(scores.min(axis=1, keepdims=True), trials.cosines.shape).astype(np.float32)
    columns[:, classes] = scores
    return columns


@dataclass(frozen=True)
class Shortlist:
    """A FOBOS SVM picks candidates, and their voiceprints rank them."""

    svm: FobosSVM

    @classmethod
    def fit(cls, directions: Floats, columns: Integers, seed: int, backend: str) -> Shortlist:
        return cls(
            FobosSVM(max_iter=_SVM_PASSES, tol=0, random_state=seed, backend=backend).fit(directions, columns)
        )

    def scores(self, trials: Trials) -> Floats:
        margins = _by_speaker(self.svm.decision_function(trials.directions), self.svm.classes_, trials)
        size = min(max(round(_SHORTLIST_SHARE * margins.shape[1]), _SHORTLIST), margins.shape[1])
        listed = margins >= np.partition(margins, -size, axis=1)[:, -size, None]
        last = trials.cosines.min(axis=1, keepdims=True, where=listed, initial=np.inf)
        return np.where(listed, trials.cosines, np.minimum(trials.cosines, last - 1e-3))


@dataclass(frozen=True)
class OutsideClassifier:
    """A copy of the user's estimator, fitted to embeddings."""

    estimator: Any
    classes: Integers

    @classmethod
    def fit(cls, estimator: Any, directions: Floats, columns: Integers) -> OutsideClassifier:
        estimator = copy.deepcopy(estimator)
        estimator.fit(directions, columns)
        return cls(estimator, np.unique(columns))

    def scores(self, trials: Trials) -> Floats:
        if hasattr(self.estimator, "decision_function"):
            scores = np.asarray(self.estimator.decision_function(trials.directions))
        else:
            scores = np.log(np.maximum(self.estimator.predict_proba(trials.directions), 1e-12))
        return _by_speaker(scores, self.classes, trials)


Classifier = SpeakerMixtures | Shortlist | OutsideClassifier
