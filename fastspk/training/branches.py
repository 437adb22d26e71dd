"""Fitting an embedder's branches and its cohort to voices."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from fastspk.frontend.bandwidth import NARROW, WIDE
from fastspk.frontend.features import Features
from fastspk.models.embedder import Branch, Embedder, OutsideEncoder, Pooler
from fastspk.models.network import FrameNetwork
from fastspk.models.quantised import Quantised, unit
from fastspk.models.recipe import Recipe
from fastspk.models.scatter import Scatter
from fastspk.models.supervector import View
from fastspk.training.views import train_view
from fastspk.training.voices import Voices

# Mild, because a microphone that stays the same is evidence too. The network is the branch that ignores it.
_MICROPHONE_DB = 1.5
# A branch's dimensions. More are more accurate, and cost a byte each in every voiceprint.
_DIMENSIONS = {WIDE: 384, NARROW: 256}
# The discriminant's shrinkage and the branch's weight.
_NETWORK, _ENCODER = (0.05, 1.5), (1.0, 3.0)
_VIEWS = {"cepstra": (1.0, 1.0), "mfcc": (1.0, 1.0), "pitch": (1.0, 0.5)}
# How many times over the speech is degraded for a discriminant. An encoder is too slow for more than once.
_ROUNDS = 3
_BATCH = 1024
COHORT_SIZE = 1000


class BranchTrainer:
    """Fits parts of one bandwidth's embedder."""

    def __init__(self, voices: Voices, bandwidth: str, recipe: Recipe) -> None:
        self._voices, self._bandwidth, self._recipe = voices, bandwidth, recipe
        self._rng = np.random.default_rng(recipe.seed)

    def view(self, kind: str, projection: Any) -> View:
        frames = ((voice, features.frames(kind)) for voice, features in self._features(1))
        return train_view(frames, kind, projection, self._recipe.seed, self._recipe.backend)

    def embedder(self, ready: Sequence[Branch], poolers: Sequence[Pooler]) -> tuple[Embedder, Quantised]:
        """The `ready` branches and a new one for each pooler, and a cohort of the voices' embeddings."""
        rounds = 1 if self._recipe.encoder else _ROUNDS
        excerpts, scatters = self._features(rounds), {}
        every = [branch.pooler for branch in ready] + list(poolers)
        while batch := [
            (voice, [pooler.pool(f) for pooler in every]) for voice, f in islice(excerpts, _BATCH)
        ]:
            labels = np.array([voice for voice, _ in batch])
            for index in range(len(every)):
                vectors = np.array([pooled[index] for _, pooled in batch])
                if index not in scatters:
                    scatters[index] = Scatter(len(self._voices), vectors.shape[1])
                scatters[index].add(vectors, labels)

        fitted = [self._branch(pooler, scatters[index]) for index, pooler in enumerate(poolers, len(ready))]
        embedder = Embedder([*ready, *fitted])
        members = self._rng.permutation(len(self._voices))[:COHORT_SIZE]
        means: list[Any] = [
            s.sums[members] / s.counts[members, None].astype(np.float32) for s in scatters.values()
        ]
        parts = [
            b.reduce(mean, self._recipe.backend) for b, mean in zip(embedder.branches, means, strict=True)
        ]
        return embedder, Quantised.of(unit(embedder.join(parts)))

    def _branch(self, pooler: Pooler, scatter: Scatter) -> Branch:
        match pooler:
            case FrameNetwork():
                shrinkage, weight = _NETWORK
            case OutsideEncoder():
                shrinkage, weight = _ENCODER
            case View(transform):
                shrinkage, weight = _VIEWS[transform.kind]
        mean, axes = scatter.discriminant(_DIMENSIONS[self._bandwidth], shrinkage)
        return Branch(pooler, mean, Quantised.of(axes), weight)

    def _features(self, rounds: int) -> Iterator[tuple[int, Features]]:
        # The papers' mixtures are trained on clean speech.
        clean = self._recipe.classifier == "gmm" and self._bandwidth == WIDE
        microphone_db, backend = None if clean else _MICROPHONE_DB, self._recipe.backend
        for voice, excerpt in self._voices.excerpts(
            rounds, self._bandwidth, microphone_db, self._rng, backend
        ):
            yield voice, self._recipe.features_of(excerpt, self._bandwidth)
