"""Fitting an embedder's branches and its cohort to voices."""

from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastspk._blocks import runs
from fastspk._types import Integers
from fastspk.frontend.bandwidth import NARROW, WIDE
from fastspk.frontend.conditions import training_condition
from fastspk.frontend.features import Features
from fastspk.frontend.speech import Speech
from fastspk.models.embedder import Branch, Embedder, Pooler
from fastspk.models.network import FrameNetwork
from fastspk.models.quantised import Quantised
from fastspk.models.recipe import Recipe
from fastspk.models.scatter import Scatter
from fastspk.models.space import Space
from fastspk.models.supervector import View
from fastspk.training.views import train_view
from fastspk.training.voices import Voices

# Mild, because a microphone that stays the same is evidence too. The network is the branch that ignores it.
_MICROPHONE_DB = 1.5
# A branch's dimensions. More are more accurate, and cost a byte each in every voiceprint.
_DIMENSIONS = {WIDE: 384, NARROW: 256}
# How many times over the speech is degraded. Waveforms are slow, so for an encoder or many voices it is once.
_ROUNDS, _MANY_VOICES = 3, 100
_BATCH = 256
# The voices whose spread a space is damped by, how strongly, and how many of them are its cohort.
_MEMBERS, _BETWEEN, _WITHIN, _COHORT = 3000, 0.2, 0.5, 1000
# A cohort from the gallery itself is in its domain, so a smaller one will do.
_SMALL_COHORT = 300


class _Setting(NamedTuple):
    shrinkage: float
    weight: float
    noisy_weight: float


_NETWORK, _ENCODER = _Setting(0.05, 2.0, 2.0), _Setting(1.0, 4.0, 2.0)
_VIEW, _CLEAN_VIEW, _PITCH_VIEW = _Setting(1.0, 1.0, 1.0), _Setting(1.0, 1.2, 0.2), _Setting(1.0, 0.5, 0.5)


class BranchTrainer:
    """Fits parts of one bandwidth's embedder, on degraded speech or, if `clean`, on speech as it is."""

    def __init__(self, voices: Voices, bandwidth: str, recipe: Recipe, *, clean: bool = False) -> None:
        self._voices, self._bandwidth, self._recipe = voices, bandwidth, recipe
        # Narrow-band speech is made from wide-band speech, and so is never as it was.
        self._clean = clean and bandwidth == WIDE
        self._rounds = (
            1 if recipe.needs_samples and (recipe.encoder or len(voices) > _MANY_VOICES) else _ROUNDS
        )
        self._rng = np.random.default_rng(recipe.seed)

    def view(self, kind: str, projection: Any) -> View:
        frames = (
            pair
            for labels, batch in self._batches(1)
            for pair in zip(
                labels, [part for features in batch for part in features.frames(kind).parts()], strict=True
            )
        )
        return train_view(frames, kind, projection, self._recipe.seed, self._recipe.backend)

    def branches(self, poolers: Sequence[Pooler]) -> list[Branch]:
        scatters: list[Scatter] = []
        for labels, batch in self._batches(self._rounds):
            pooled = ([pooler.pool(features) for pooler in poolers] for features in batch)
            vectors = [np.concatenate(parts) for parts in zip(*pooled, strict=True)]
            scatters = scatters or [Scatter(len(self._voices), rows.shape[1]) for rows in vectors]
            for scatter, rows in zip(scatters, vectors, strict=True):
                scatter.add(rows, labels)
        return [self._branch(pooler, scatter) for pooler, scatter in zip(poolers, scatters, strict=True)]

    def space(self, embedder: Embedder, *, damped: bool = False) -> Space:
        """With some voices' mean embeddings as its cohort, and if `damped`, a stage for their spread."""
        members, backend = (
            self._rng.permutation(len(self._voices))[: _MEMBERS if damped else _SMALL_COHORT],
            self._recipe.backend,
        )
        scatter = Scatter(len(self._voices), embedder.dimensions)
        for labels, batch in self._batches(self._rounds, set(members)):
            scatter.add(embedder.embed(embedder.describe(batch), backend), labels)
        space, (_, between, within) = (
            Space.plain(scatter.totals()[1][members[:_COHORT]]),
            scatter.covariances(),
        )
        return space.damped(_BETWEEN * between + _WITHIN * within, backend) if damped else space

    def _branch(self, pooler: Pooler, scatter: Scatter) -> Branch:
        if isinstance(pooler, View):
            setting = (
                _PITCH_VIEW if pooler.transform.kind == "pitch" else _CLEAN_VIEW if self._clean else _VIEW
            )
        else:
            setting = _NETWORK if isinstance(pooler, FrameNetwork) else _ENCODER
        mean, axes = scatter.discriminant(_DIMENSIONS[self._bandwidth], setting.shrinkage)
        return Branch(pooler, mean, Quantised.of(axes), setting.weight, setting.noisy_weight)

    def _batches(
        self, rounds: int, only: Container[int] | None = None
    ) -> Iterator[tuple[Integers, Iterator[Features]]]:
        """The voices and the features of some excerpts at a time."""
        for run in runs(self._excerpts(rounds, only), _BATCH):
            labels, excerpts = zip(*run, strict=True)
            yield np.array(labels), self._recipe.features_of(excerpts, self._bandwidth)

    def _excerpts(self, rounds: int, only: Container[int] | None) -> Iterator[tuple[int, Speech]]:
        for voice, excerpt in self._voices.excerpts(rounds):
            if only is not None and voice not in only:
                continue
            if not self._clean:
                condition = training_condition(self._rng, self._bandwidth, _MICROPHONE_DB)
                excerpt = condition.apply(excerpt, self._rng, self._recipe.backend)
            yield voice, excerpt
