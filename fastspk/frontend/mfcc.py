"""Mel-frequency cepstra as the kernel-features paper takes them."""

import numpy as np

from fastspk.audio.reading import Audio, read_audio
from fastspk.common.backends import kernels_for
from fastspk.common.types import Floats
from fastspk.frontend.spectrum import HOP, RATE, WINDOW, band_edges, triangular_filters
from fastspk.frontend.transforms import dct_matrix, deltas

MEL_BANDS = 40
COEFFICIENTS = 13
_MEL_KNEE_HZ = 700.0
# Band powers are kept above this share of the clip's greatest, so that digital silence has a logarithm.
_POWER_FLOOR = 1e-10


_TAPER = np.hamming(WINDOW).astype(np.float32)
_FILTERS = triangular_filters(band_edges(0, RATE / 2, MEL_BANDS, _MEL_KNEE_HZ))
_DCT = dct_matrix(MEL_BANDS, COEFFICIENTS)


def mfcc_frames(samples: Floats, backend: str = "compiled") -> Floats:
    """`mfcc` of mono samples at 16 kHz, on the spectrogram's frames."""
    power = kernels_for(backend).band_power(samples, _TAPER, HOP, _FILTERS, centred=True)
    floor = max(_POWER_FLOOR * power.max(initial=0), np.finfo(np.float32).tiny)
    cepstra = np.log(np.maximum(power, floor, out=power), out=power) @ _DCT
    slopes = deltas(cepstra)
    return np.hstack([cepstra, slopes, deltas(slopes)])


def mfcc(audio: Audio, *, channel: int | None = None, backend: str = "compiled") -> Floats:
    """(frames, 39): 13 cepstra from c0 on, their deltas and their double deltas.

    A frame is a 25.6 ms Hamming window, every 10 ms. The cepstra are of the natural logarithm of the
    power in 40 mel bands from 0 to 8 kHz, so gain moves c0 alone. The clip's mean is removed first.
    """
    return mfcc_frames(read_audio(audio, channel=channel), backend)
