"""Training a background model from a folder of speech."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from functools import partial

import numpy as np

from fastspk.background import Background, shipped
from fastspk.errors import NotEnoughSpeech
from fastspk.frontend.bandwidth import COLUMNS
from fastspk.frontend.spectrum import BAND_HZ
from fastspk.frontend.variants import SPEEDS
from fastspk.io.batches import Progress, Workers, labelled_clips, raise_together
from fastspk.models.embedder import Embedder, Pooler
from fastspk.models.network import WIDTH
from fastspk.models.quantised import Quantised
from fastspk.models.recipe import Recipe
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
    rng = np.random.default_rng(recipe.seed)
    trainee = Trainee(WIDTH * len(BAND_HZ[COLUMNS[bandwidth]]), len(voices), rng)
    for step, loss in enumerate(
        train_network(trainee, batches(voices, bandwidth, rng, recipe.backend), steps)
    ):
        logger.debug("%s-band network: step %d, loss %.2f", bandwidth, step, loss)
        if progress:
            progress(1)
    return trainee.finished()


def _train(
    voices: Voices, steps: int, recipe: Recipe, progress: Progress | None, bandwidths: Sequence[str]
) -> list[tuple[Embedder, Quantised]]:
    (bandwidth,) = bandwidths
    network, trainer = (
        _network(voices, bandwidth, steps, recipe, progress),
        BranchTrainer(voices, bandwidth, recipe),
    )
    return [trainer.embedder([], [network, trainer.view("cepstra", None), trainer.view("cepstra", "klda")])]


def train_background(
    speech: str | os.PathLike[str],
    *,
    steps: int = STEPS,
    n_jobs: int | None = None,
    random_state: int = 0,
    progress: Progress | None = None,
) -> Background:
    """A model for `Recognizer(background=...)`, from a folder or manifest of people who will not be enrolled.

    Hundreds of speakers are needed to match the shipped one; one clip of each will do. Each bandwidth's
    network takes `steps` training steps, which `progress` counts. With 0, the shipped networks are kept.
    Clips without speech are left out.
    """
    if steps < 0:
        raise ValueError(f"steps must be at least 0, not {steps}")
    (clips, names), recipe = labelled_clips(speech, None), Recipe(seed=random_state)
    voices, errors = Voices.read(clips, names, SPEEDS, recipe, _HOURS)
    raise_together([error for error in errors if not isinstance(error, NotEnoughSpeech)])
    logger.info("training on %d clips; %d have too little speech", len(voices.clips), len(errors))
    trained = Workers(n_jobs).map(partial(_train, voices, steps, recipe, progress), list(COLUMNS), 1)
    embedders, cohorts = (dict(zip(COLUMNS, parts, strict=True)) for parts in zip(*trained, strict=True))
    return Background(embedders, cohorts)
