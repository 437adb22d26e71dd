"""Log spectra that are free of gain, and the high-resolution cepstra made from them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from fastspk._types import Floats, Integers
from fastspk.frontend.mfcc import dct_matrix, deltas
from fastspk.frontend.spectrum import BAND_HZ, RATE

# The power response of the usual pre-emphasis, 1 - 0.97 / z.
_EMPHASIS = (1 + 0.97**2 - 2 * 0.97 * np.cos(2 * np.pi * BAND_HZ / RATE)).astype(np.float32)
# 70 dB below the mean. A higher floor hides detail that tells speakers apart.
_FLOOR = 1e-7
# Frames this far up the clip's range of loudness are plainly speech.
LOUD = 0.25
# Shares of the bands: cepstra this fine resolve the harmonics, and only the coarse ones have useful deltas.
_STATIC_SHARE, _DELTA_SHARE = 0.65, 0.3


class LogSpectra(NamedTuple):
    values: Floats  # (frames, bands), with a mean of 0 over the loud frames
    loudness: Floats  # (frames,): 0 at the clip's 5th percentile and 1 at its 95th

    def frames_above(self, loudness: float, step: int = 1) -> Integers:
        """Every `step`-th frame among those at least this loud. There is always one."""
        return np.flatnonzero(self.loudness >= loudness)[::step]


def log_spectra(power: Floats, columns: slice) -> LogSpectra:
    """Of some columns of a (frames, bands) spectrogram."""
    values = power[:, columns] * _EMPHASIS[columns]
    average = np.full(values.shape[1], 1 / values.shape[1], np.float32)
    energy = values @ average
    floor = _FLOOR * energy.sum() / len(energy) + np.finfo(np.float32).tiny
    values += floor
    level = np.log(values, out=values) @ average
    # Energy follows the vowels, and the mean log also the fricatives.
    loudness = level + np.log(energy + floor)
    low, high = np.sort(loudness)[[len(loudness) // 20, -1 - len(loudness) // 20]]
    loudness = (loudness - low) / (high - low) if high > low else np.ones_like(loudness)
    loud = level[loudness >= LOUD]
    values -= loud.sum() / len(loud)
    return LogSpectra(values, loudness)


@cache
def _transform(bands: int) -> Floats:
    return dct_matrix(bands, round(_STATIC_SHARE * bands))


def cepstra(spectra: LogSpectra) -> Floats:
    """(frames, coefficients): for 80 bands, 52 cepstra and the deltas of the first 24."""
    bands = spectra.values.shape[1]
    static = spectra.values @ _transform(bands)
    return np.hstack([static, deltas(static[:, : round(_DELTA_SHARE * bands)])])
