"""The one spectrogram that voice detection, cepstra and augmentation all start from."""

import numpy as np

from fastspk.audio.conversion import RATE as RATE
from fastspk.common.backends import kernels_for
from fastspk.common.types import Floats

WINDOW = 410
HOP = 160
FFT_SIZE = 512
FRAMES_PER_SECOND = RATE // HOP
BANDS = 80

# The band scale is linear below this and logarithmic above. It is twice the mel scale's, because
# the high frequencies tell more about the speaker than about the words.
_KNEE_HZ = 1400.0
# Resamplers and lossy codecs bend the response above 7.5 kHz.
_LOW_HZ, _HIGH_HZ = 40.0, 7500.0


def band_edges(low_hz: float, high_hz: float, bands: int, knee_hz: float) -> Floats:
    """The bands + 2 corners (Hz) of triangular filters, evenly spaced in log(1 + f / knee)."""
    return knee_hz * np.expm1(np.linspace(np.log1p(low_hz / knee_hz), np.log1p(high_hz / knee_hz), bands + 2))


def triangular_filters(edges: Floats) -> Floats:
    """(bands, FFT bins) weights that peak at 1."""
    bins = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
    return np.array([np.interp(bins, edges[i : i + 3], [0, 1, 0]) for i in range(len(edges) - 2)], np.float32)


_EDGES = band_edges(_LOW_HZ, _HIGH_HZ, BANDS, _KNEE_HZ)
BAND_HZ = _EDGES[1:-1]
FILTERS = triangular_filters(_EDGES)
TAPER = np.hanning(WINDOW + 2)[1:-1].astype(np.float32)
# The power response of the usual pre-emphasis, 1 - 0.97 / z.
EMPHASIS = (1 + 0.97**2 - 2 * 0.97 * np.cos(2 * np.pi * BAND_HZ / RATE)).astype(np.float32)


def spectrogram(samples: Floats, backend: str = "compiled") -> Floats:
    """(frames, BANDS) power of mono samples at RATE. Frame t covers WINDOW samples from t * HOP."""
    return kernels_for(backend).band_power(samples, TAPER, HOP, FILTERS, centred=True)
