"""Wide-band and telephone speech, told apart by the signal and not by its sample rate."""

import numpy as np

from fastspk._types import Floats
from fastspk.frontend.spectrum import BAND_HZ, FILTERS

WIDE, NARROW = "wide", "narrow"


def _between(low_hz: float, high_hz: float) -> slice:
    return slice(*np.searchsorted(BAND_HZ, [low_hz, high_hz]).tolist())


# The spectrogram's columns that each model reads.
COLUMNS = {WIDE: slice(None), NARROW: _between(200, 3650)}

_PASSBAND, _STOPBAND = _between(1500, 3400), _between(4700, 7000)
_WIDTHS = FILTERS.sum(axis=1)
# Wide-band speech from a dull microphone falls by up to 30 dB from the one to the other.
_NARROW_RATIO = 10 ** (-36 / 10)


def bandwidth_of(power: Floats) -> str:
    """NARROW if a (frames, bands) spectrogram has next to nothing above 4 kHz, else WIDE."""
    density = np.ones(len(power), np.float32) @ power / _WIDTHS
    return NARROW if density[_STOPBAND].mean() < _NARROW_RATIO * density[_PASSBAND].mean() else WIDE
