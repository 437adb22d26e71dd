"""Pitch periods, and pulses by centroid search."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common import kernel_arguments
from fastspk.common.forks import loading
from fastspk.common.kernel_settings import PITCH_SETTINGS as SETTINGS
from fastspk.common.types import Floats, Integers

_TAPER = np.hanning(SETTINGS.comb_window).astype(np.float32)


def centroid_pitch(samples: ArrayLike) -> tuple[Floats, Floats, Integers, Floats]:
    """The pitch of mono samples at 16 kHz. The arithmetic is float32.

    Returns, for each of the spectrogram's frames, the period (samples) and the correlation at that
    period, both 0 where unvoiced; and for each pulse, its sample index and its magnitude.
    """
    with loading:
        from fastspk.kernels.pitch_loops import place_pulses, track_periods

    padded, frames = kernel_arguments.centroid_pitch(samples)
    periods, heights = np.zeros(frames, np.float32), np.zeros(frames, np.float32)
    if frames:
        track_periods(padded, periods, heights, SETTINGS)
    pulses = place_pulses(padded, periods, _TAPER, SETTINGS)
    return periods, heights, pulses - SETTINGS.padding, np.abs(padded[pulses])
