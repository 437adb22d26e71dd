"""Training a background model from a folder of speech."""

from __future__ import annotations

import logging
import os
from dataclasses import replace

import numpy as np

from fastspk.common.kernel_settings import WIDTH
from fastspk.embedding.branch import Branch, Pooler
from fastspk.errors import NotEnoughSpeech
from fastspk.frontend.bandwidth import BANDS_OF, WIDE
from fastspk.frontend.spectrum import BAND_HZ
from fastspk.frontend.variants import SPEEDS
from fastspk.pipeline.clips import labelled_clips, raise_together
from fastspk.pipeline.model import Model
from fastspk.pipeline.options import Options
from fastspk.pipeline.workers import Progress, Workers
from fastspk.scoring.scorer import Scorer
from fastspk.storage.files import Background, shipped_background
from fastspk.training.branches import BranchTrainer
from fastspk.training.examples import batches
from fastspk.training.network import Trainee, train_network
from fastspk.training.voices import Voices

logger = logging.getLogger("fastspk")

STEPS = 8000
# Of speech at all speeds together. Its spectrograms take 7 GB.
_HOURS = 60


def _network(voices: Voices, bandwidth: str, steps: int, model: Model, progress: Progress | None) -> Pooler:
    if not steps:
        return model.stages.branches[f"{bandwidth} network"].pooler
    rng, steps = (
        np.random.default_rng(model.options.random_state),
        steps if bandwidth == WIDE else (steps + 1) // 2,
    )
    trainee = Trainee(WIDTH * len(BAND_HZ[BANDS_OF[bandwidth]]), len(voices), rng)
    for step, loss in enumerate(
        train_network(trainee, batches(voices, bandwidth, rng, model.options.backend), steps)
    ):
        logger.debug("%s-band network: step %d, loss %.2f", bandwidth, step, loss)
        if progress:
            progress(1)
    return trainee.finished()


def _scorer(voices: Voices, band: str, network: Pooler, model: Model) -> tuple[Scorer, dict[str, Branch]]:
    """Two branches that hold up in any condition, and one that makes the most of clean speech."""
    robust, clean = (BranchTrainer(voices, band, model, clean=flag) for flag in (False, True))
    branches = robust.branches(
        {f"{band} network": network, f"{band} cepstra": robust.supervector("cepstra", None)}
    )
    branches |= clean.branches({f"{band} projected cepstra": clean.supervector("cepstra", "klda")})
    scorer = model.stages.scorers[band]
    space = robust.space(replace(model.embedder, branches=branches), scorer, whitened=True)
    return replace(scorer, space=space), branches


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
    clips, names = labelled_clips(speech, None)
    model = Model.empty(Options(random_state=random_state), shipped_background().stages)
    voices, errors = Voices.read(clips, names, SPEEDS, model, False, _HOURS)
    raise_together([error for error in errors if not isinstance(error, NotEnoughSpeech)])
    logger.info("training on %d clips; %d have too little speech", len(voices.clips), len(errors))

    def train(band: str) -> tuple[Scorer, dict[str, Branch]]:
        return _scorer(voices, band, _network(voices, band, steps, model, progress), model)

    trained = list(Workers(n_jobs).each(train, list(BANDS_OF)))
    branches = {name: branch for _, own in trained for name, branch in own.items()}
    scorers = {scorer.bandwidth: scorer for scorer, _ in trained}
    return Background(replace(model.stages, branches=branches, scorers=scorers))
