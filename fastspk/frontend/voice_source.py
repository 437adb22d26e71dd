"""What the pitch pulses tell about a speaker."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fastspk.common.backends import kernels_for
from fastspk.common.forks import loading
from fastspk.common.types import Floats, Integers, Mask
from fastspk.frontend.spectrum import FFT_SIZE, FILTERS, HOP, RATE, WINDOW
from fastspk.frontend.transforms import dct_matrix, deltas

HARMONICS = 4
CEPSTRA = 18
DIMENSIONS = 6 + HARMONICS + CEPSTRA
# In samples, for a clip with no voiced frame: between men's and women's.
_USUAL_PERIOD = 100.0
# Pulses whose spacing is further than this from the period, as a log ratio, are not successive cycles.
_SUCCESSIVE = 0.3
# Jitter and shimmer are compressed by log(floor + x): smaller values are rounding to whole samples.
_PERTURBATION_FLOOR = 0.01
# Powers are kept above this, for a clip that peaks at 1, so that digital silence has a logarithm.
_POWER_FLOOR = 1e-9
# Frames whose cycles are held at once.
_BLOCK_FRAMES = 512
_DCT = dct_matrix(len(FILTERS), 1 + CEPSTRA)[:, 1:]


@cache
def _tapers() -> Floats:
    """Row n is a Hann window of two periods of n samples, in the middle of FFT_SIZE."""
    half = FFT_SIZE // 2
    turns = np.arange(-half, half) / np.maximum(np.arange(half + 1), 1)[:, None]
    return (np.cos(np.pi / 2 * np.clip(turns, -1, 1)) ** 2).astype(np.float32)


def _cycle_shapes(padded: Floats, centres: Integers, periods: Floats) -> Floats:
    """For the cycle around each centre: its pulse's share of its power, its first harmonics', its cepstra."""
    with loading:
        from scipy import fft

    tapers = _tapers()[np.minimum(np.rint(periods).astype(int), FFT_SIZE // 2)]
    cycles = sliding_window_view(padded, FFT_SIZE)[centres] * tapers
    spectra = fft.rfft(cycles)
    power = spectra.real**2 + spectra.imag**2 + _POWER_FLOOR
    bins = np.rint(np.outer(FFT_SIZE / periods, np.arange(1, HARMONICS + 1))).astype(int)
    pulse = np.abs(cycles).max(axis=1) ** 2 + _POWER_FLOOR
    shares = (
        np.column_stack([pulse * periods, np.take_along_axis(power, bins, 1)]) / power.sum(axis=1)[:, None]
    )
    return np.hstack([np.log(shares), np.log(power @ FILTERS.T) @ _DCT])


def _perturbations(pulses: Integers, strengths: Floats, middles: Integers, periods: Floats) -> Floats:
    """(frames, 2) jitter and shimmer: how far a cycle's length and strength are from the last one's."""
    lengths = np.log(np.diff(pulses))
    whole = np.abs(lengths - np.log(np.interp(pulses[1:], middles, periods))) < _SUCCESSIVE
    pairs = np.flatnonzero(whole[:-1] & whole[1:]) + 1
    changes = np.zeros((len(middles), 2))
    if len(pairs):
        for column, values in enumerate([lengths, np.log(strengths)]):
            changes[:, column] = np.interp(middles, pulses[pairs], np.abs(values[pairs] - values[pairs - 1]))
    return np.log(_PERTURBATION_FLOOR + changes)


def _nearest_pulses(pulses: Integers, middles: Integers, periods: Floats) -> Integers:
    """The pulse nearest to each frame's middle, or the middle itself if none is within a period."""
    if not len(pulses):
        return middles
    nearest = pulses[np.searchsorted((pulses[:-1] + pulses[1:]) / 2, middles)]
    return np.where(np.abs(nearest - middles) < periods, nearest, middles)


def voice_source_frames(samples: Floats, backend: str = "compiled") -> tuple[Floats, Mask]:
    """(frames, DIMENSIONS) float32 features of mono samples at 16 kHz, and which frames are voiced.

    The frames are the spectrogram's, and gain changes nothing. The columns are the log period, its
    slope, the correlation at the period, jitter, shimmer, the pulse's strength, the first harmonics'
    and the cepstra of one cycle. An unvoiced frame takes its period from the voiced frames around it.
    """
    periods, heights, pulses, strengths = kernels_for(backend).centroid_pitch(samples)
    features = np.empty((len(periods), DIMENSIONS), np.float32)
    voiced = periods > 0
    if not len(periods):
        return features, voiced
    middles = WINDOW // 2 + HOP * np.arange(len(periods))
    periods = (
        np.interp(middles, middles[voiced], periods[voiced]) if voiced.any() else periods + _USUAL_PERIOD
    )
    features[:, 0] = np.log(periods)
    features[:, 1] = deltas(features[:, 0])
    features[:, 2] = heights
    features[:, 3:5] = _perturbations(pulses, strengths, middles, periods)
    padded = np.pad(samples - samples.mean(), FFT_SIZE // 2).astype(np.float32, copy=False)
    padded /= np.abs(padded).max() or 1
    centres = _nearest_pulses(pulses, middles, periods)
    for start in range(0, len(periods), _BLOCK_FRAMES):
        block = slice(start, start + _BLOCK_FRAMES)
        features[block, 5:] = _cycle_shapes(padded, centres[block], periods[block])
    return features, voiced


def pulse_vector(samples: Floats, backend: str = "compiled", *, pulses: int = 1024) -> Floats:
    """The paper's features of a clip (eq. 7 and 8), as one (2 * pulses,) float32 vector.

    The instants (s) of the first pulses come first, then their strengths, each padded with zeros.
    """
    _, _, instants, strengths = kernels_for(backend).centroid_pitch(samples)
    vector = np.zeros((2, pulses), np.float32)
    count = min(len(instants), pulses)
    vector[:, :count] = instants[:count] / RATE, strengths[:count]
    return vector.ravel()
