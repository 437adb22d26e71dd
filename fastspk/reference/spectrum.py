"""Short-time power in the bands of a filter bank."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common import kernel_arguments
from fastspk.common.checks import require_finite
from fastspk.common.forks import loading
from fastspk.common.types import Floats


def band_power(
    samples: ArrayLike, window: ArrayLike, hop: int, filters: ArrayLike, *, centred: bool = False
) -> Floats:
    samples, window, hop, filters = kernel_arguments.band_power(samples, window, hop, filters)
    require_finite(samples=samples, window=window, filters=filters)
    if len(samples) < len(window):
        return np.empty((0, len(filters)), samples.dtype)
    samples = samples - samples.mean() if centred else samples
    frames = np.lib.stride_tricks.sliding_window_view(samples, len(window))[::hop]
    with loading:
        from scipy import fft

    spectrum = fft.rfft(frames * window, 2 * (filters.shape[1] - 1))
    return (spectrum.real**2 + spectrum.imag**2) @ filters.T
