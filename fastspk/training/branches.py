"""Fitting branches and a cohort to voices."""

from collections.abc import Container, Iterator
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from fastspk.common.batching import batched
from fastspk.common.types import Integers
from fastspk.embedding.branch import Branch, Pooler
from fastspk.embedding.embedder import Embedder
from fastspk.embedding.quantised import Quantised
from fastspk.embedding.supervector import Supervector
from fastspk.estimators.scatter import Scatter
from fastspk.frontend.bandwidth import BANDS_OF, NARROW, WIDE
from fastspk.frontend.copies import training_condition
from fastspk.frontend.speech import Speech
from fastspk.pipeline.model import Model
from fastspk.scoring.scorer import Scorer, Weight
from fastspk.scoring.space import Space
from fastspk.training.supervectors import THOROUGH, Effort, train_supervector

# Mild, because a microphone that stays the same is evidence too. The network is the branch that ignores it.
_MICROPHONE_DB = 1.5
# A branch's dimensions. More are more accurate, and cost a byte each in every voiceprint.
_DIMENSIONS = {WIDE: 384, NARROW: 256}
# Degrading waveforms is slow, so for so many voices it is done once.
_MANY_VOICES = 100
_BATCH = 256
# A cohort from the gallery itself is in its domain, so a small one will do.
_COHORT = 300


class Labelled(Protocol):
    """Segments of speech, each of one of so many voices."""

    def __len__(self) -> int: ...

    def segments(self, rounds: int) -> Iterator[tuple[int, Speech]]: ...


class _Setting(NamedTuple):
    shrinkage: float
    weight: Weight


class BranchTrainer:
    """Fits one bandwidth's branches, on degraded speech or, if `clean`, on the segments as they come."""

    def __init__(
        self,
        voices: Labelled,
        bandwidth: str,
        model: Model,
        effort: Effort = THOROUGH,
        *,
        clean: bool = False,
    ) -> None:
        self._voices = voices
        self._bandwidth = bandwidth
        self._bands = BANDS_OF[bandwidth]
        self._options = options = model.options
        self._embedder = model.embedder
        self._clean = clean
        is_slow = options.features != ("cepstra",) and len(voices) > _MANY_VOICES
        self._rounds = 1 if is_slow else effort.rounds
        self._effort = effort
        self._rng = rng = np.random.default_rng(options.random_state)
        self._condition = cache(lambda _: training_condition(rng, bandwidth, _MICROPHONE_DB))

    def supervector(self, kind: str, projection: Any) -> Supervector:
        def labelled_frames() -> Iterator[tuple[int, Any]]:
            for labels, segments in self._batches(1):
                batches = self._embedder.features(segments, self._bands)
                yield from zip(
                    labels, [part for each in batches for part in each.frames(kind).parts()], strict=True
                )

        return train_supervector(
            labelled_frames(),
            kind,
            projection,
            self._effort,
            self._options.random_state,
            self._options.backend,
        )

    def branches(self, poolers: dict[str, Pooler], dimensions: int | None = None) -> dict[str, Branch]:
        scatters: dict[str, Scatter] = {}
        for labels, segments in self._batches(self._rounds):
            batches = list(self._embedder.features(segments, self._bands))
            for name, pooler in poolers.items():
                rows = np.concatenate([pooler.pool(features) for features in batches])
                if name not in scatters:
                    scatters[name] = Scatter(len(self._voices), rows.shape[1])
                scatters[name].add(rows, labels)
        return {
            name: self._branch(pooler, scatters[name], dimensions or _DIMENSIONS[self._bandwidth])
            for name, pooler in poolers.items()
        }

    def weight(self, pooler: Pooler) -> Weight:
        return self._setting(pooler).weight

    def space(self, embedder: Embedder, scorer: Scorer) -> Space:
        """With some voices' mean embeddings as its cohort, if there are enough to make one."""
        dimensions = sum(embedder.branches[name].dimensions for name in scorer.weights)
        empty = Space.plain(np.empty((0, dimensions), np.float32))
        if len(self._voices) <= empty.nearest:
            return empty
        members = self._rng.permutation(len(self._voices))[:_COHORT]
        scatter = Scatter(len(self._voices), dimensions)
        for labels, segments in self._batches(1, set(members)):
            scatter.add(scorer.join(embedder.embed(segments, scorer.branch_names)), labels)
        return Space.plain(scatter.totals()[1][members])

    def _setting(self, pooler: Pooler) -> _Setting:
        if not isinstance(pooler, Supervector):
            return _Setting(0.05, Weight(2.0, 2.0))
        if pooler.transform.features == "pitch":
            return _Setting(1.0, Weight(0.5, 0.5))
        return _Setting(1.0, Weight(1.2, 0.2) if self._clean else Weight(1.0, 1.0))

    def _branch(self, pooler: Pooler, scatter: Scatter, dimensions: int) -> Branch:
        mean, axes = scatter.discriminant(dimensions, self._setting(pooler).shrinkage)
        return Branch(
            self._bands.start, self._bands.stop - self._bands.start, pooler, mean, Quantised.of(axes)
        )

    def _batches(
        self, rounds: int, only: Container[int] | None = None
    ) -> Iterator[tuple[Integers, list[Speech]]]:
        """The voices of some segments, and the segments."""
        for batch in batched(self._segments(rounds, only), _BATCH):
            yield np.array([voice for voice, _ in batch]), [segment for _, segment in batch]

    def _segments(self, rounds: int, only: Container[int] | None) -> Iterator[tuple[int, Speech]]:
        for voice, segment in self._voices.segments(rounds):
            if only is not None and voice not in only:
                continue
            if not self._clean:
                condition = self._condition(self._rng.integers(self._effort.conditions))
                segment = condition.apply(segment, self._rng, self._options.backend)
            yield voice, segment
