"""More voices from few: a clip played faster or slower sounds like another person."""

from functools import cache

import numpy as np

from fastspk.common.forks import loading
from fastspk.common.types import Floats
from fastspk.frontend.spectrum import BAND_HZ, BANDS, RATE
from fastspk.frontend.transforms import dct_matrix

# Steps of about a tenth: enough to change who is heard. The fastest turns women into children.
SPEEDS = (0.8, 0.9, 1.0, 1.1, 1.2, 1.32)
# Cepstra up to here follow the formants and not the harmonics.
_ENVELOPE_CEPSTRA = 20
# Every so-manyth frame tells the long-term spectrum.
_DECOY_STEP = 3


def at_speed(samples: Floats, speed: float) -> Floats:
    """Samples at RATE, with pitch, formants and tempo all scaled by `speed`."""
    with loading:
        import soxr

    return samples if speed == 1 else soxr.resample(samples, RATE * speed, RATE)


@cache
def _warp(factor: float) -> Floats:
    """The (bands, bands) matrix that moves a spectrum up by a factor."""
    return np.array([np.interp(BAND_HZ / factor, BAND_HZ, band) for band in np.eye(BANDS)], np.float32)


@cache
def _envelope_warp(factor: float) -> Floats:
    basis = dct_matrix(BANDS, _ENVELOPE_CEPSTRA)
    moved = basis.T @ _warp(factor)
    return (np.eye(BANDS) + basis @ (moved - basis.T)).astype(np.float32)


def with_formants_scaled(power: Floats, factor: float) -> Floats:
    """A spectrogram whose envelope is moved up by `factor` while its harmonics stay."""
    return np.exp(np.log(power + 1e-9 * power.mean() + np.finfo(np.float32).tiny) @ _envelope_warp(factor))


def decoy(power: Floats, factor: float) -> Floats:
    """Another voice in the same channel: harmonics and formants move, while the long-term spectrum stays."""
    some = power[::_DECOY_STEP]
    logs = np.log(some + (1e-9 * some.max() + np.finfo(np.float32).tiny))
    levels = logs.sum(axis=1)
    spectrum = np.exp((loud := levels >= levels.mean()) @ logs / max(np.count_nonzero(loud), 1))
    return power @ (_warp(factor) * spectrum / spectrum[:, None])
