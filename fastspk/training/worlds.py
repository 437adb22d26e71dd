"""Simulated galleries and strangers who share a room, a noise, a microphone or a line, or none of them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import ndimage

from fastspk.common.types import Floats, Integers
from fastspk.errors import NotEnoughSpeech
from fastspk.frontend.front_end import FrontEnd
from fastspk.frontend.spectrum import BAND_HZ, RATE, spectrogram
from fastspk.frontend.speech import Speech
from fastspk.frontend.variants import at_speed
from fastspk.training.channels import RESPONSE_HZ, Channel, Surroundings
from fastspk.training.sounds import log_uniform
from fastspk.training.speech_store import SpeechStore

ENROLLED = 20
_STRANGERS = 30
# An enrolled speaker needs this much speech, to have some for a test.
LEAST_SECONDS = 7
_ENROLMENT_SECONDS = (4, 24)
_TEST_SECONDS = (1.2, 20)
# How likely a world's people are to have no channel but their own.
_UNTOUCHED = 0.15
# A hard world's people are so many, and have at least this share of the speech that enrolling needs.
_ALIKE, _ALIKE_SECONDS = 45, 0.7


class World(NamedTuple):
    enrolments: list[Speech]
    tests: list[Speech]
    owners: Integers  # for each test, the index of its enrolment, or -1 for a stranger


@dataclass(frozen=True)
class Worlds:
    """Of people whom nothing else was trained on."""

    store: SpeechStore
    surroundings: Surroundings
    front_end: FrontEnd
    seed: int

    microphone_db: ClassVar[float] = 4
    # How likely a world's people are to share each part of their channel, and their own microphones' sound.
    sharing: ClassVar[tuple[float, float]] = (0.7, 0.35)
    # How likely they are to enrol with no channel but their own.
    clean_enrolment: ClassVar[float] = 0.2
    # The speeds that they speak at: adults, or adults and children.
    populations: ClassVar[Sequence[Sequence[float]]] = ((1.0,), (1.0,), (0.9, 1.0, 1.1), (1.0, 1.2, 1.32))

    def __getitem__(self, index: int) -> World:
        rng = np.random.default_rng([self.seed, index])
        store = self.people(rng)
        seconds = store.seconds
        enrolled = rng.permutation(np.flatnonzero(seconds >= LEAST_SECONDS))[:ENROLLED]
        test_seconds = log_uniform(rng, *_TEST_SECONDS)
        odds = np.minimum(seconds / test_seconds, 1) ** 3 * ~np.isin(np.arange(len(seconds)), enrolled)
        strangers = rng.choice(
            len(odds), min(_STRANGERS, int(np.count_nonzero(odds))), False, odds / odds.sum()
        )
        enrolment_size = int(log_uniform(rng, *_ENROLMENT_SECONDS) * RATE)
        speeds = self.populations[int(rng.integers(len(self.populations)))]
        channels = self._channels(rng)
        is_clean = rng.random() < self.clean_enrolment
        # Everyone was recorded on a microphone of their own. With that evened out, they share one.
        common = _spectrum_db(self.store.speech(0)) if rng.random() < self.sharing[1] else None

        enrolments, tests, owners = [], [], []
        for speaker in [*enrolled, *strangers]:
            samples = at_speed(
                store.speech(speaker, 0, enrolment_size + int(1.5 * test_seconds * RATE)),
                rng.choice(speeds),
            )
            if common is not None:
                samples = _evened(samples, common, rng)
            split = min(enrolment_size, 2 * len(samples) // 3) if speaker in enrolled else 0
            test = samples[split:][: int(test_seconds * rng.uniform(0.7, 1.3) * RATE)]
            with suppress(NotEnoughSpeech):
                heard = self._heard(test, next(channels), rng)
                if split:
                    enrolments.append(
                        self._heard(samples[:split], Channel() if is_clean else next(channels), rng)
                    )
                tests.append(heard)
                owners.append(len(enrolments) - 1 if split else -1)
        return World(enrolments, tests, np.array(owners))

    def people(self, rng: np.random.Generator) -> SpeechStore:
        return self.store

    def _channels(self, rng: np.random.Generator) -> Iterator[Channel]:
        """One for each recording."""
        is_untouched = rng.random() < _UNTOUCHED
        first = self.surroundings.channel(rng, self.microphone_db)
        parts = [("room",), ("noise", "snr_db"), ("response", "codec")]
        shared = {
            name: getattr(first, name) for part in parts if rng.random() < self.sharing[0] for name in part
        }
        while True:
            yield (
                Channel()
                if is_untouched
                else replace(self.surroundings.channel(rng, self.microphone_db), **shared)
            )

    def _heard(self, samples: Floats, channel: Channel, rng: np.random.Generator) -> Speech:
        return self.front_end.find_speech(channel.apply(samples, rng), "compiled")


@dataclass(frozen=True)
class HardWorlds(Worlds):
    """Where a threshold has to hold: people who sound alike, as a family does, in one channel."""

    directions: Floats  # each person's embedding

    microphone_db = 7
    sharing = (1, 1)
    clean_enrolment = 0.35
    populations = ((1.0,), (1.0,), (0.9,), (1.1,), (1.2,))

    def people(self, rng: np.random.Generator) -> SpeechStore:
        talkers = np.flatnonzero(self.store.seconds >= _ALIKE_SECONDS * LEAST_SECONDS)
        cosines = self.directions[talkers] @ self.directions[rng.choice(talkers)]
        return self.store.only(talkers[np.argsort(-cosines)[:_ALIKE]])


def _spectrum_db(samples: Floats) -> Floats:
    """The smooth long-term spectrum, with a mean of 0."""
    power = spectrogram(samples)
    decibels = ndimage.gaussian_filter1d(10 * np.log10(power + 1e-7 * power.mean()).mean(axis=0), 4)
    return decibels - decibels.mean()


def _evened(samples: Floats, common_db: Floats, rng: np.random.Generator) -> Floats:
    change = np.interp(RESPONSE_HZ, BAND_HZ, (common_db - _spectrum_db(samples)).clip(-15, 15))
    return Channel(response=(10 ** (0.8 * change / 20)).astype(np.float32)).apply(samples, rng)
