"""Training a background model from a folder of speech."""

from __future__ import annotations

import logging
import os

import numpy as np

from fastspk._settings import WIDTH
from fastspk.background import Background, shipped
from fastspk.errors import NotEnoughSpeech
from fastspk.frontend.bandwidth import COLUMNS, WIDE
from fastspk.frontend.spectrum import BAND_HZ
from fastspk.frontend.variants import SPEEDS
from fastspk.io.batches import labelled_clips, raise_together
from fastspk.io.workers import Progress, Workers
from fastspk.models.embedder import Embedder, Pooler
from fastspk.models.recipe import Recipe
from fastspk.models.space import Space
from fastspk.training.branches import BranchTrainer
from fastspk.training.examples import batches
from fastspk.training.network import Trainee, train_network
from fastspk.training.voices import Voices

logger = logging.getLogger("fastspk")

STEPS = 8000
# Of speech at all speeds together. Its spectrograms take 7 GB.
_HOURS = 60


def _network(voices: Voices, bandwidth: str, steps: int, recipe: Recipe, progress: Progress | None) -> Pooler:
    if not steps:
        return shipped().embedders[bandwidth].branches[0].pooler
    rng, steps = np.random.default_rng(recipe.seed), steps if bandwidth == WIDE else (steps + 1) // 2
    trainee = Trainee(WIDTH * len(BAND_HZ[COLUMNS[bandwidth]]), len(voices), rng)
    for step, loss in enumerate(
        train_network(trainee, batches(voices, bandwidth, rng, recipe.backend), steps)
    ):
        logger.debug("%s-band network: step %d, loss %.2f", bandwidth, step, loss)
        if progress:
            progress(1)
    return trainee.finished()


def _embedder(voices: Voices, bandwidth: str, network: Pooler, recipe: Recipe) -> tuple[Embedder, Space]:
    """Two branches that hold up in any condition, and one that makes the most of clean speech."""
    robust, clean = (BranchTrainer(voices, bandwidth, recipe, clean=flag) for flag in (False, True))
    branches = robust.branches([network, robust.view("cepstra", None)])
    embedder = Embedder(branches + clean.branches([clean.view("cepstra", "klda")]))
    return embedder, robust.space(embedder, damped=True)


def train_background(
    speech: str | os.PathLike[str],
    *,
    steps: int = STEPS,
    n_jobs: int | None = None,
    random_state: int = 0,
    progress: Progress | None = None,
) -> Background:
    """A model for `Recognizer(background=...)`, from a folder or manifest of people who will not be enrolled.

    Hundreds of speakers are needed to match the shipped one; one clip of each will do. The wide-band
    network takes `steps` training steps and the narrow-band one half as many, all of which `progress` counts.
    With 0, the shipped networks are kept. Clips without speech are left out.
    """
    if steps < 0:
        raise ValueError(f"steps must be at least 0, not {steps}")
    (clips, names), recipe = labelled_clips(speech, None), Recipe(seed=random_state)
    voices, errors = Voices.read(clips, names, SPEEDS, recipe, _HOURS)
    raise_together([error for error in errors if not isinstance(error, NotEnoughSpeech)])
    logger.info("training on %d clips; %d have too little speech", len(voices.clips), len(errors))

    def train(band: str) -> tuple[Embedder, Space]:
        return _embedder(voices, band, _network(voices, band, steps, recipe, progress), recipe)

    trained = Workers(n_jobs).each(train, list(COLUMNS))
    embedders, spaces = (dict(zip(COLUMNS, parts, strict=True)) for parts in zip(*trained, strict=True))
    return Background(embedders, spaces)
