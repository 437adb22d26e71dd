"""Voices as users will bring them, in many channels: what a space's whitening and cohort are made of."""

from dataclasses import dataclass, replace

import numpy as np

from fastspk.common.batching import blocks
from fastspk.common.types import Floats
from fastspk.embedding.embedder import Embedder
from fastspk.estimators.scatter import Scatter
from fastspk.frontend.bandwidth import NARROW, bandwidth_of
from fastspk.frontend.spectrum import RATE, spectrogram
from fastspk.frontend.speech import Speech
from fastspk.frontend.variants import at_speed
from fastspk.scoring.conditions import USUAL_DEVIATION
from fastspk.scoring.scorer import Scorer
from fastspk.scoring.space import Space
from fastspk.training.channels import Channel, Surroundings
from fastspk.training.speech_store import SpeechStore

# With this many, the sample's spectrograms take 1 GB.
_MOST_CHANNELS = 1500
_SPEAKERS_A_CHANNEL = 6
_SECONDS = 4
# Speakers with this much speech talk in sentences, and are drawn far more often than those with a few words.
_AMPLE_SECONDS = 15
# Mostly as people speak, since other speeds make voices that nobody has.
_SPEEDS = (1, 1, 1, 1, 0.9, 1.1, 1.25)
_UNTOUCHED = 0.25
_MICROPHONE_DB = 4
# How strongly the covariances between and within channels are whitened, and in how many directions.
_BETWEEN, _WITHIN = 0.8, 0.3
_RANK = 192
_MEMBERS = 1500
_NEAREST = 250


def natural_channel(surroundings: Surroundings, rng: np.random.Generator) -> tuple[Channel, float]:
    """A channel, and the speed of those who speak through it."""
    channel = Channel() if rng.random() < _UNTOUCHED else surroundings.channel(rng, _MICROPHONE_DB)
    return channel, rng.choice(_SPEEDS)


def natural_speech(store: SpeechStore, seconds: float, speed: float, rng: np.random.Generator) -> Floats:
    """Up to so many seconds of anyone."""
    odds = np.minimum(store.seconds, _AMPLE_SECONDS) ** 2
    speaker = rng.choice(len(store), p=odds / odds.sum())
    return at_speed(store.draw(speaker, int(RATE * min(seconds, store.seconds_of(speaker))), rng), speed)


@dataclass(frozen=True)
class ChannelSample:
    """Segments that are labelled by their channel: anyone speaks through each."""

    channels: int
    labelled: list[tuple[int, Speech]]

    @classmethod
    def draw(cls, store: SpeechStore, surroundings: Surroundings, seed: int) -> ChannelSample:
        rng = np.random.default_rng(seed)
        channels = min(4 * len(store), _MOST_CHANNELS)
        labelled = []
        for label in range(channels):
            channel, speed = natural_channel(surroundings, rng)
            for _ in range(_SPEAKERS_A_CHANNEL):
                samples = channel.apply(natural_speech(store, _SECONDS, speed, rng), rng)
                labelled.append((label, Speech(spectrogram(samples))))
        return cls(channels, labelled)

    def readable_in(self, bandwidth: str) -> ChannelSample:
        """The segments that a scorer of this bandwidth can read, if there are any."""
        if bandwidth == NARROW:
            return self
        kept = [pair for pair in self.labelled if bandwidth_of(pair[1].power) == bandwidth]
        return replace(self, labelled=kept or self.labelled)

    def space(self, embedder: Embedder, scorer: Scorer) -> Space:
        """With what channels and all voices share whitened, and some of the segments as its cohort."""
        scatter = Scatter(self.channels, sum(embedder.branches[name].dimensions for name in scorer.weights))
        parts = []
        for block in blocks(self.labelled, 256):
            labels, segments = zip(*block, strict=True)
            parts.append(scorer.join(embedder.embed(segments, scorer.branch_names)))
            scatter.add(parts[-1], np.array(labels))
        embeddings = np.concatenate(parts)
        members = np.unique(np.linspace(0, len(embeddings) - 1, _MEMBERS).astype(int))
        mean, between, within = scatter.covariances()
        covariance = _BETWEEN * (between + np.outer(mean, mean)) + _WITHIN * within
        # The bare cosine is measured in this deviation, and so are the thresholds' margins.
        space = replace(Space.plain(embeddings[members]), nearest=_NEAREST, usual_deviation=USUAL_DEVIATION)
        return space.whitened(covariance, _RANK, embedder.backend)
