"""Log spectra that are free of gain, and cepstra of them."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk import _arguments
from fastspk._types import Floats

# 70 dB below the mean. A higher floor hides detail that tells speakers apart.
_FLOOR = 1e-7


def log_spectra(power: ArrayLike, gains: ArrayLike, loud: float) -> tuple[Floats, Floats, float]:
    power, gains, loud = _arguments.log_spectra(power, gains, loud)
    values = power * gains
    energy = values.mean(axis=1)
    floor = _FLOOR * energy.mean() + np.finfo(np.float32).tiny
    values = np.log(values + floor)
    level = values.mean(axis=1)
    loudness = level + np.log(energy + floor)
    low, high = np.sort(loudness)[[len(loudness) // 20, -1 - len(loudness) // 20]]
    loudness = (loudness - low) / (high - low) if high > low else np.ones_like(loudness)
    return values - level[loudness >= loud].mean(), loudness, float(high - low)


def cepstra(spectra: ArrayLike, frames: ArrayLike, transform: ArrayLike, slopes: int) -> Floats:
    spectra, frames, transform, slopes = _arguments.cepstra(spectra, frames, transform, slopes)
    static = spectra @ transform
    before2, before, after, after2 = (
        static[:, :slopes].take(frames + lag, axis=0, mode="clip") for lag in (-2, -1, 1, 2)
    )
    return np.hstack([static[frames], (2 * (after2 - before2) + after - before) / 10])
