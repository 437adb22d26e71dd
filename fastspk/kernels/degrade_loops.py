"""The Numba loops of `degrade`."""

import numpy as np
from numpy import float32

from fastspk.common.types import Floats
from fastspk.kernels._jit import entry

# A tail that faded further through digital silence would be a slow, subnormal number.
_FAINTEST = float32(1e-30)


@entry
def mix(power: Floats, curves: Floats, levels: Floats, fluctuations: Floats, start: int, out: Floats) -> None:
    frames, bands = power.shape
    gains, decay, wetness, noise = curves[0], curves[1], curves[2], curves[3]
    tail, totals = np.zeros(bands, float32), np.zeros(bands, float32)
    for t in range(frames):
        for b in range(bands):
            direct = power[t, b] * gains[b]
            out[t, b] = tail[b]
            totals[b] += direct + tail[b]
            tail[b] = max(decay[b] * tail[b] + (float32(1) - decay[b]) * wetness[b] * direct, _FAINTEST)
    mean = float32(0)
    for b in range(bands):
        mean += totals[b] / float32(frames)
    for t in range(frames):
        row, level = (start + t) % fluctuations.shape[1], levels[t] * mean
        own, cross = fluctuations[0, row], fluctuations[1, row]
        for b in range(bands):
            direct, added = power[t, b] * gains[b], out[t, b] + level * noise[b]
            out[t, b] = max(direct + added * own[b] + np.sqrt(direct * added) * cross[b], float32(0))
