"""Wide-band and telephone speech, told apart by the signal and not by its sample rate."""

import numpy as np

from fastspk._types import Floats
from fastspk.frontend.spectrum import BAND_HZ, FILTERS

WIDE, NARROW = "wide", "narrow"


def _between(low_hz: float, high_hz: float) -> slice:
    return slice(*np.searchsorted(BAND_HZ, [low_hz, high_hz]).tolist())


# The spectrogram's columns that each model reads.
COLUMNS = {WIDE: slice(None), NARROW: _between(200, 3650)}


def _mean_density(bands: slice) -> Floats:
    """The weights that average a spectrum's power per bin over some bands."""
    weights = np.zeros(len(BAND_HZ), np.float32)
    weights[bands] = 1 / FILTERS[bands].sum(axis=1) / len(FILTERS[bands])
    return weights


_DENSITIES = np.column_stack([_mean_density(_between(1500, 3400)), _mean_density(_between(4700, 7000))])
# Wide-band speech from a dull microphone seldom falls this far from the one to the other.
_NARROW_RATIO = 10 ** (-40 / 10)


def bandwidth_of(power: Floats) -> str:
    """NARROW if a (frames, bands) spectrogram has next to nothing above 4 kHz, else WIDE."""
    passed, stopped = np.ones(len(power), np.float32) @ power @ _DENSITIES
    return NARROW if stopped < _NARROW_RATIO * passed else WIDE


def bandwidths_in(power: Floats) -> list[str]:
    """Those whose models can read a spectrogram: wide-band speech holds the narrow band too."""
    return [NARROW] if bandwidth_of(power) == NARROW else [WIDE, NARROW]
