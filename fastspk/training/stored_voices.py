"""Labelled segments that stream from a speech store, for fitting a background model's branches."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fastspk.frontend.spectrum import RATE, spectrogram
from fastspk.frontend.speech import Speech
from fastspk.frontend.variants import SPEEDS, at_speed
from fastspk.training.channels import Surroundings
from fastspk.training.speech_store import SpeechStore

# As short as the clips that will be asked about.
_SECONDS = (0.8, 2.4)
# In each round a voice gives a segment for every so many seconds that it has, up to the most.
_SECONDS_PER_SEGMENT = 4
_MOST_SEGMENTS = 4
_MICROPHONE_DB = 5


@dataclass(frozen=True)
class StoredVoices:
    """Each speaker at every second one of SPEEDS. With `surroundings`, each segment has its own channel."""

    store: SpeechStore
    seed: int
    surroundings: Surroundings | None = None

    def __len__(self) -> int:
        return len(self.store) * len(SPEEDS) // 2

    def segments(self, rounds: int) -> Iterator[tuple[int, Speech]]:
        rng = np.random.default_rng(self.seed)
        for voice in range(len(self)):
            turn, speaker = divmod(voice, len(self.store))
            share = np.clip(self.store.seconds_of(speaker) / _SECONDS_PER_SEGMENT, 1, _MOST_SEGMENTS)
            for _ in range(round(rounds * share)):
                seconds = min(rng.uniform(*_SECONDS), max(self.store.seconds_of(speaker) / 2, _SECONDS[0]))
                samples = at_speed(
                    self.store.draw(speaker, int(seconds * RATE), rng), SPEEDS[2 * turn + speaker % 2]
                )
                if self.surroundings:
                    samples = self.surroundings.channel(rng, _MICROPHONE_DB).apply(samples, rng)
                yield voice, Speech(spectrogram(samples))
