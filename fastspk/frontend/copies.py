"""The conditions of the degraded copies that join speech in enrolment and in training."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from fastspk.common.types import Floats
from fastspk.frontend.augmentation import Condition, Noise, Room, smooth_curve
from fastspk.frontend.bandwidth import NARROW
from fastspk.frontend.spectrum import BAND_HZ
from fastspk.frontend.speech import Speech

# Drawing conditions costs more than applying them, so all enrolments share this many sets.
_ENROLMENT_SETS = 256


def _microphone(rng: np.random.Generator, deviation_db: float) -> Floats:
    return smooth_curve(rng, deviation_db, int(rng.integers(4, 14)))


def _standing_waves(rng: np.random.Generator, deviation_db: float) -> Floats:
    return rng.normal(0, deviation_db, len(BAND_HZ))


def _over_telephone(condition: Condition, rng: np.random.Generator) -> Condition:
    """With a Butterworth band-pass of about 300 to 3,400 Hz, and the hiss of a line if there is no noise."""
    low = rng.uniform(150, 350)
    high = rng.uniform(3200, 3900)
    order = rng.integers(2, 7)
    distance = (BAND_HZ**2 - low * high) / (BAND_HZ * (high - low))
    response = condition.response_db - 10 * np.log10(1 + distance ** (2 * order))
    return replace(condition, response_db=response, noise=condition.noise or Noise.white(rng.uniform(25, 45)))


@lru_cache(4 * _ENROLMENT_SETS)
def _enrolment_set(seed: int, index: int, bandwidth: str) -> tuple[Condition, ...]:
    rng = np.random.default_rng([seed, index])
    noisy = Condition(_microphone(rng, 2), noise=Noise.draw(rng, rng.uniform(5, 20)))
    flat = np.zeros(len(BAND_HZ))
    if bandwidth == NARROW:
        return _over_telephone(Condition(flat), rng), _over_telephone(noisy, rng)
    reverberant = Condition(_microphone(rng, 2) + _standing_waves(rng, 1.5), room=Room.draw(rng))
    return Condition(flat, noise=Noise.white(rng.uniform(5, 25))), noisy, reverberant


def enrolment_copies(
    clip: Speech, segments: list[Speech], bandwidth: str, seed: int, backend: str
) -> Iterator[list[Speech]]:
    """The copies of each of a clip's segments."""
    # Seeded by the clip itself, so that its place among the others changes nothing.
    rng = np.random.default_rng([seed, len(clip), int(clip.power.sum(axis=1).argmax())])
    for segment in segments:
        conditions = _enrolment_set(seed, int(rng.integers(_ENROLMENT_SETS)), bandwidth)
        yield [condition.apply(segment, rng, backend) for condition in conditions]


def training_condition(rng: np.random.Generator, bandwidth: str, microphone_db: float) -> Condition:
    """Any condition from clean to hard, with microphones that differ by about `microphone_db`."""
    strength = microphone_db * rng.random()
    response = _microphone(rng, 1.4 * strength) + _standing_waves(rng, 0.4 * strength)
    room = Room.draw(rng) if rng.random() < 0.3 else None
    kind = rng.random()
    snr_db = rng.uniform(5, 30)
    noise = Noise.white(snr_db) if kind < 0.2 else Noise.draw(rng, snr_db) if kind < 0.5 else None
    condition = Condition(response + _standing_waves(rng, 1.5 if room else 0), room, noise)
    return _over_telephone(condition, rng) if bandwidth == NARROW and rng.random() < 0.7 else condition
