"""Log spectra that are free of gain, and cepstra of them."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common import kernel_arguments
from fastspk.common.checks import require_finite
from fastspk.common.types import Floats

# 70 dB below the mean. A higher floor hides detail that tells speakers apart.
_FLOOR = 1e-7


def _segment_logs(values: Floats, loud: float) -> tuple[Floats, Floats, float]:
    energy = values.mean(axis=1)
    floor = _FLOOR * energy.mean() + np.finfo(np.float32).tiny
    values = np.log(values + floor)
    level = values.mean(axis=1)
    loudness = level + np.log(energy + floor)
    low, high = np.sort(loudness)[[len(loudness) // 20, -1 - len(loudness) // 20]]
    loudness = (loudness - low) / (high - low) if high > low else np.ones_like(loudness)
    return values - level[loudness >= loud].mean(), loudness, high - low


def log_spectra(
    power: ArrayLike, lengths: ArrayLike, gains: ArrayLike, loud: float
) -> tuple[Floats, Floats, Floats]:
    power, lengths, gains, loud = kernel_arguments.log_spectra(power, lengths, gains, loud)
    require_finite(power=power)
    segments = np.split(power * gains, lengths.cumsum()[:-1])
    values, loudness, contrasts = zip(*(_segment_logs(segment, loud) for segment in segments), strict=True)
    return np.concatenate(values), np.concatenate(loudness), np.array(contrasts)


def cepstra(
    spectra: ArrayLike, lengths: ArrayLike, frames: ArrayLike, transform: ArrayLike, deltas: int
) -> Floats:
    spectra, lengths, frames, transform, deltas = kernel_arguments.cepstra(
        spectra, lengths, frames, transform, deltas
    )
    require_finite(spectra=spectra)
    if ((frames < 0) | (frames >= len(spectra))).any():
        raise ValueError("frames must be row indices of the spectra")
    static = spectra @ transform
    ends = lengths.cumsum()
    first, last = (edges.repeat(lengths)[frames] for edges in (ends - lengths, ends - 1))
    before2, before, after, after2 = (
        static[np.clip(frames + lag, first, last), :deltas] for lag in (-2, -1, 1, 2)
    )
    return np.hstack([static[frames], (2 * (after2 - before2) + after - before) / 10])
