"""Teaching a branch to tell how far a channel has moved its vector, from speech with and without one."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from fastspk.common.batching import batched
from fastspk.embedding.branch import Branch, Gauge
from fastspk.embedding.embedder import Embedder
from fastspk.errors import NotEnoughSpeech
from fastspk.frontend.front_end import FrontEnd
from fastspk.frontend.speech import Speech
from fastspk.training.channels import Surroundings
from fastspk.training.cohort import natural_channel, natural_speech
from fastspk.training.sounds import log_uniform
from fastspk.training.speech_store import SpeechStore

_MOST_PAIRS = 14_000
_PAIRS_A_SPEAKER = 10
_SECONDS = (1.2, 5)
# In examples, on standardised columns.
_RIDGE = 1000
_LEAST_DEVIATION = 0.1


def fitted_gauge(
    branch: Branch, embedder: Embedder, store: SpeechStore, surroundings: Surroundings, seed: int
) -> Gauge:
    """By ridge regression on the root of the cosine distance between the two versions."""
    rows, distances = [], []
    for batch in batched(_pairs(store, surroundings, embedder.front_end, seed), 256):
        clean, heard = (
            np.concatenate([branch.pooler.pool(each) for each in embedder.features(speech, branch.bands)])
            for speech in zip(*batch, strict=True)
        )
        cosines = np.vecdot(*(branch.reduce(each, embedder.backend) for each in (clean, heard)))
        rows.append(heard)
        distances.append(np.sqrt(np.maximum(1 - cosines, 0)))
    X, y = np.concatenate(rows, dtype=float), np.concatenate(distances)
    mean = X.mean(axis=0)
    X -= mean
    weights = np.linalg.solve(X.T @ X + _RIDGE * np.diag((X.std(axis=0) + _LEAST_DEVIATION) ** 2), X.T @ y)
    return Gauge(weights.astype(np.float32), float(y.mean() - mean @ weights))


def _pairs(
    store: SpeechStore, surroundings: Surroundings, front_end: FrontEnd, seed: int
) -> Iterator[tuple[Speech, Speech]]:
    rng = np.random.default_rng(seed)
    for _ in range(min(_PAIRS_A_SPEAKER * len(store), _MOST_PAIRS)):
        channel, speed = natural_channel(surroundings, rng)
        samples = natural_speech(store, log_uniform(rng, *_SECONDS), speed, rng)
        with suppress(NotEnoughSpeech):
            yield (
                front_end.find_speech(samples, "compiled"),
                front_end.find_speech(channel.apply(samples, rng), "compiled"),
            )
