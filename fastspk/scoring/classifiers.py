"""The classifiers that can take the cosine's place."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastspk.common.backends import kernels_for
from fastspk.common.types import Floats, Integers
from fastspk.embedding.embedder import Embeddings
from fastspk.embedding.supervector import Mixture
from fastspk.scoring.voiceprints import Voiceprints


class Evidence(NamedTuple):
    """What a classifier may go by, for some clips and some speakers."""

    embeddings: Embeddings
    directions: Floats  # (clips, dimensions): the embeddings in the scorer's space
    voiceprints: Voiceprints
    cosines: Floats  # (clips, speakers), standardised
    backend: str


@dataclass(frozen=True)
class SpeakerMixtures:
    """The mixture of each supervector branch, with its means adapted to each speaker."""

    mixtures: dict[str, Mixture]  # by the branch's name
    relevance: float

    @property
    def statistics_size(self) -> int:
        return sum(mixture.weights.size + mixture.means.size for mixture in self.mixtures.values())

    def statistics(self, embeddings: Embeddings, backend: str) -> Floats:
        """A row for each clip: for each mixture and component, the count and
        the summed offsets from its mean.
        """
        gmm_statistics = kernels_for(backend).gmm_statistics
        tables = [
            [
                np.column_stack(gmm_statistics(frames, *mixture, squares=False)[1:3]).ravel()
                for frames in embeddings.frames[name].parts()
            ]
            for name, mixture in self.mixtures.items()
        ]
        return np.hstack(tables, dtype=np.float32)

    def scores(self, evidence: Evidence) -> Floats:
        """The mean log-likelihood ratio of a frame between the speaker's mixture and the common one."""
        log_likelihood = kernels_for(evidence.backend).gmm_log_likelihood
        scores = np.zeros_like(evidence.cosines)
        remaining = evidence.voiceprints.statistics
        for name, (weights, means, variances) in self.mixtures.items():
            frames, lengths = evidence.embeddings.frames[name]
            starts = np.cumsum(lengths) - lengths
            tables, remaining = np.split(remaining, [weights.size + means.size], axis=1)
            common = log_likelihood(frames, weights, means, variances)
            for column, table in enumerate(tables.reshape(len(tables), len(means), -1)):
                adapted = means + table[:, 1:] / (table[:, :1] + self.relevance)
                ratios = log_likelihood(frames, weights, adapted, variances) - common
                scores[:, column] += np.add.reduceat(ratios, starts) / lengths
        return scores


def _by_speaker(scores: Floats, classes: Integers, evidence: Evidence) -> Floats:
    """A classifier's scores in the gallery's columns. A speaker whom it never saw scores lowest."""
    scores = scores.reshape(len(scores), -1)
    scores = np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores
    columns = np.broadcast_to(scores.min(axis=1, keepdims=True), evidence.cosines.shape).astype(np.float32)
    columns[:, classes] = scores
    return columns


@dataclass(frozen=True)
class LinearClassifier:
    """A fitted FobosSVM. Two classes share one row."""

    weights: Floats
    intercepts: Floats
    classes: Integers  # the gallery's columns

    def scores(self, evidence: Evidence) -> Floats:
        return _by_speaker(evidence.directions @ self.weights.T + self.intercepts, self.classes, evidence)


@dataclass(frozen=True)
class Shortlist:
    """An SVM picks a share of the speakers, or the least if that is more, and their voiceprints rank them."""

    svm: LinearClassifier
    share: float = 0.05
    least: int = 10

    def scores(self, evidence: Evidence) -> Floats:
        margins = self.svm.scores(evidence)
        size = min(max(round(self.share * margins.shape[1]), self.least), margins.shape[1])
        listed = margins >= np.partition(margins, -size, axis=1)[:, -size, None]
        last = evidence.cosines.min(axis=1, keepdims=True, where=listed, initial=np.inf)
        return np.where(listed, evidence.cosines, np.minimum(evidence.cosines, last - 1e-3))


@dataclass(frozen=True)
class OutsideClassifier:
    """A fitted copy of the user's estimator. It cannot be saved."""

    estimator: Any
    classes: Integers

    def scores(self, evidence: Evidence) -> Floats:
        if hasattr(self.estimator, "decision_function"):
            scores = np.asarray(self.estimator.decision_function(evidence.directions))
        else:
            scores = np.log(np.maximum(self.estimator.predict_proba(evidence.directions), 1e-12))
        return _by_speaker(scores, self.classes, evidence)


type Classifier = SpeakerMixtures | LinearClassifier | Shortlist | OutsideClassifier
