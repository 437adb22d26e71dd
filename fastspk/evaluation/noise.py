"""Additive noise at a known signal-to-noise ratio."""

import numpy as np

from fastspk.audio.reading import RATE
from fastspk.common.types import Floats
from fastspk.errors import AudioError

NOISES = ("white", "channel")
_CHANNEL_HZ = (300, 3400)


def with_noise(samples: Floats, noise: str | Floats, snr_db: float, rng: np.random.Generator) -> Floats:
    """Mono samples at 16 kHz with noise `snr_db` below their mean power.

    `noise` is "white", "channel" (white within 300 to 3,400 Hz), or samples that loop from a random place.
    """
    if not isinstance(noise, str):
        added = noise.take(rng.integers(len(noise)) + np.arange(len(samples)), mode="wrap")
    elif noise in NOISES:
        added = rng.standard_normal(len(samples))
        if noise == "channel":
            hz = np.fft.rfftfreq(len(samples), 1 / RATE)
            added = np.fft.irfft(np.fft.rfft(added) * (hz == hz.clip(*_CHANNEL_HZ)), len(samples))
    else:
        raise ValueError(f"noise must be one of {NOISES} or an array of samples, not {noise!r}")
    if not added.any():
        raise AudioError("the noise is silent for as long as a clip lasts")
    gain = np.linalg.norm(samples) / np.linalg.norm(added) / 10 ** (snr_db / 20)
    return (samples + gain * added).astype(np.float32)
