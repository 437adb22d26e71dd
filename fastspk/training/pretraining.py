"""Training a background model from a corpus of speech."""

import logging
import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fastspk.audio.reading import read_audio
from fastspk.common.forks import loading
from fastspk.common.types import Floats
from fastspk.embedding.branch import Branch, Pooler
from fastspk.formats.corpus import read_clips
from fastspk.frontend.bandwidth import BANDS_OF, WIDE
from fastspk.frontend.front_end import FrontEnd
from fastspk.pipeline.clips import labelled_clips
from fastspk.pipeline.model import Model
from fastspk.pipeline.options import Options
from fastspk.pipeline.stages import NETWORK, Stages
from fastspk.pipeline.workers import Progress, Workers
from fastspk.scoring.scorer import Weight
from fastspk.storage.files import Background, shipped_background
from fastspk.training import worlds
from fastspk.training.branches import BranchTrainer
from fastspk.training.calibration_fit import calibrated
from fastspk.training.channels import Surroundings
from fastspk.training.cohort import ChannelSample
from fastspk.training.gauge import fitted_gauge
from fastspk.training.people import people
from fastspk.training.speech_store import SpeechStore, trimmed
from fastspk.training.stored_voices import StoredVoices

logger = logging.getLogger("fastspk")
type Folder = str | os.PathLike[str]

STEPS = 23_000
_NETWORK_DIMENSIONS = 320
_BARE_DIMENSIONS = 160
# The network holds up in any channel. The mixtures make the most of clean speech, but in noise they
# measure the noise, the more so the one that learnt from clean speech.
_WEIGHTS = {NETWORK: Weight(2.0, 2.0), "cepstra": Weight(1.0, 0.5), "projected cepstra": Weight(1.2, 0.1)}
# Synthetic rooms and sounds, of each kind.
_MOST_SOUNDS = 400
# Every so-manyth person is kept from training, for the calibration.
_HELD_OUT = 12


def train_background(
    speech: Folder | Sequence[Folder],
    *,
    rooms: Folder | None = None,
    noises: Folder | None = None,
    steps: int = STEPS,
    work: Folder | None = None,
    n_jobs: int | None = None,
    random_state: int = 0,
    progress: Progress | None = None,
) -> Background:
    """Train a model for `Recognizer(background=...)` on people who will not be enrolled.

    Thousands of speakers are needed to match the shipped one. With too few to spare some for a
    calibration, the shipped calibration is kept.

    Args:
        speech: One or several folders or manifests, as for `fit`. Clips without speech are left out.
        rooms, noises: Folders of measured impulse responses and of recorded noises, to join the synthetic
            ones. The speech check is trained only if there are noises.
        steps: Of the speaker network, which needs the `train` extra. With 0, the shipped networks are kept.
        work: A folder for the decoded speech and the checkpoints. The same call with it goes on from them.
        n_jobs: The cores to use.
        progress: Called with each further number of the speaker network's steps done.

    Raises:
        AudioError: One that names every clip that cannot be read.

    Example:
        >>> train_background("voices/", steps=0).save("background.fspk")
    """
    if steps < 0:
        raise ValueError(f"steps must be at least 0, not {steps}")
    workers = Workers(n_jobs)
    shipped = Model.empty(Options(random_state=random_state), shipped_background().stages)
    responses, sounds = _recordings(rooms), _recordings(noises)
    with nullcontext(work) if work else TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        folder.mkdir(parents=True, exist_ok=True)
        store, held_out = _split(_stored(speech, folder, shipped, workers))
        logger.info("training on %.1f hours of %d people", store.seconds.sum() / 3600, len(store))
        surroundings = Surroundings.of(
            responses, sounds, store, min(len(store), _MOST_SOUNDS), np.random.default_rng(random_state)
        )

        front_end = shipped.stages.front_end
        network = shipped.stages.branches[NETWORK].pooler
        if steps:
            with loading:
                from fastspk.training.networks import NetworkTrainer
            trainer = NetworkTrainer(store, surroundings, folder, random_state, workers.threads - 1)
            network = trainer.speaker_network(steps, progress)
            front_end = replace(front_end, check=trainer.speech_check(steps)) if noises else front_end

        model = Model.empty(
            shipped.options, _stages(shipped, front_end, network, store, surroundings, workers)
        )
        if held_out is None:
            return Background(model.stages)
        return Background(calibrated(model, held_out, surroundings, workers))


def _recordings(folder: Folder | None) -> list[Floats]:
    return [read_audio(utterance.audio) for utterance in read_clips(folder)] if folder else []


def _stored(speech: Folder | Sequence[Folder], folder: Path, model: Model, workers: Workers) -> SpeechStore:
    sources = [
        labelled_clips(each, None) for each in ([speech] if isinstance(speech, str | os.PathLike) else speech)
    ]
    clips = [clip for own, _ in sources for clip in own]
    names = [name for _, own in sources for name in own]
    labelled = SpeechStore.at(folder / "speech.int16", partial(trimmed, clips, names, workers))
    return SpeechStore.at(folder / "people.int16", lambda: labelled.merged(people(labelled, model)))


def _split(store: SpeechStore) -> tuple[SpeechStore, SpeechStore | None]:
    """The people to train on, and those to calibrate on if there are enough."""
    is_held = np.arange(len(store)) % _HELD_OUT == _HELD_OUT - 1
    if np.count_nonzero(store.seconds[is_held] >= worlds.LEAST_SECONDS) < 2 * worlds.ENROLLED:
        logger.warning("too few people to spare for a calibration, so the shipped one is kept")
        return store, None
    return store.only(np.flatnonzero(~is_held)), store.only(np.flatnonzero(is_held))


def _stages(
    shipped: Model,
    front_end: FrontEnd,
    network: Pooler,
    store: SpeechStore,
    surroundings: Surroundings,
    workers: Workers,
) -> Stages:
    """New branches and spaces, with the shipped calibrations."""
    seed = shipped.options.random_state
    sample = ChannelSample.draw(store, surroundings, seed)
    in_channels = BranchTrainer(StoredVoices(store, seed, surroundings), WIDE, shipped, clean=True)
    jobs = [partial(in_channels.branches, {NETWORK: network}, _NETWORK_DIMENSIONS)]
    jobs += [
        partial(_mixture_branches, StoredVoices(store, seed), bandwidth, shipped) for bandwidth in BANDS_OF
    ]
    branches = {name: branch for own in workers.each(lambda job: job(), jobs) for name, branch in own.items()}
    gauge = fitted_gauge(
        branches[NETWORK], replace(shipped.embedder, front_end=front_end), store, surroundings, seed
    )
    branches[NETWORK] = replace(branches[NETWORK], gauge=gauge)

    scorers = {}
    for bandwidth in BANDS_OF:
        own = sample.readable_in(bandwidth)
        old = shipped.stages.scorers[bandwidth]
        weights = {
            kind if kind == NETWORK else f"{bandwidth} {kind}": weight for kind, weight in _WEIGHTS.items()
        }
        steady = branches[NETWORK].dimensions
        scorer = replace(
            old, weights=weights, steady_dimensions=steady, bare_dimensions=min(steady, _BARE_DIMENSIONS)
        )
        scorers[bandwidth] = replace(
            scorer, space=own.space(replace(shipped.embedder, branches=branches), scorer)
        )
    return Stages(front_end, branches, scorers)


def _mixture_branches(voices: StoredVoices, bandwidth: str, model: Model) -> dict[str, Branch]:
    """One that learns from mildly degraded speech, and one from clean speech where the bandwidth has any."""
    logger.info("fitting the %s-band mixtures", bandwidth)
    robust = BranchTrainer(voices, bandwidth, model)
    clean = BranchTrainer(voices, bandwidth, model, clean=bandwidth == WIDE)
    branches = robust.branches({f"{bandwidth} cepstra": robust.supervector("cepstra", None)})
    return branches | clean.branches({f"{bandwidth} projected cepstra": clean.supervector("cepstra", "klda")})
