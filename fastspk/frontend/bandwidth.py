"""Whether the upper bands of a clip hold its speech, judged by the signal and not by its sample rate."""

import numpy as np

from fastspk.common.types import Floats
from fastspk.frontend.spectrum import BAND_HZ, FFT_SIZE, FILTERS, RATE

WIDE, NARROW = "wide", "narrow"


def _between(low_hz: float, high_hz: float) -> slice:
    return slice(*np.searchsorted(BAND_HZ, [low_hz, high_hz]).tolist())


# The spectrogram's bands that speech of each bandwidth is sure to have.
BANDS_OF = {WIDE: _between(0, RATE), NARROW: _between(200, 3650)}


_WIDTHS = FILTERS.sum(axis=1)
_MIDDLE = _between(1500, 3400)
_UPPER = _between(3300, RATE)
_TOP = _between(4900, RATE)
# The loud frames that are looked at. More would say the same.
_FRAMES = 128
# Limits in dB that wide-band speech seldom passes, even from a dull microphone: the top band's fall from the
# middle ones, a lasting fall within three bands, and the steps between top bands that a codec's holes add.
_FALL = 55
_CLIFF = 19
_ROUGHNESS = 3.9
# A top band is an artefact if a lower one accounts for all but this share of its changes over time.
_UNEXPLAINED = 0.58
# The top bands of white noise differ by less than this many dB.
_FLATNESS = 1.5


def _group(low_hz: float, high_hz: float) -> Floats:
    """The weights that sum the bands' power between two frequencies."""
    hz = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
    return FILTERS @ ((hz >= low_hz) & (hz < high_hz)) / _WIDTHS


_GROUP_HZ = [(low, low + 600) for low in (4700, 5300, 5900, 6500)]
# Four top groups, their mirror images about 4 kHz, and four times everything.
_GROUPS = np.column_stack(
    [_group(low, high) for low, high in _GROUP_HZ]
    + [_group(8000 - high, 8000 - low) for low, high in _GROUP_HZ]
    + [_group(0, RATE)] * len(_GROUP_HZ)
)


def _is_empty(density_db: Floats) -> bool:
    """Whether a filter, a lower sample rate or a codec has removed some of the upper bands."""
    mean = density_db.mean(axis=0)
    upper = mean[_UPPER]
    cliff = (upper[:-3] - np.maximum.accumulate(upper[::-1])[::-1][3:]).max()
    roughness = np.abs(np.diff((density_db - mean)[:, _TOP])).mean()
    return mean[_MIDDLE].mean() - mean[-1] > _FALL or cliff > _CLIFF or roughness > _ROUGHNESS


def _is_artefact(density_db: Floats, groups_db: Floats) -> bool:
    """Whether the top bands are images, as after crude upsampling, or the flat noise of µ-law."""
    changes = (groups_db - groups_db.mean(axis=0)).reshape(len(groups_db), 3, -1)
    top = changes[:, :1]
    residuals = np.square(changes[:, 1:] - top).sum(axis=(0, 2))
    follows_images, follows_level = residuals < _UNEXPLAINED**2 * np.square(top).sum()
    return bool(follows_images or (follows_level and density_db[:, _TOP].mean(axis=0).std() < _FLATNESS))


def bandwidth_of(power: Floats) -> str:
    """WIDE if a (frames, bands) spectrogram has speech in all its bands, else NARROW."""
    levels = power @ _GROUPS[:, -1]
    rows = np.flatnonzero(levels >= levels.mean() / 4)
    loud = power[rows[:: len(rows) // _FRAMES + 1]]
    floor = 1e-12 * levels.mean() + np.finfo(np.float32).tiny
    density_db, groups_db = (10 * np.log10(values + floor) for values in (loud / _WIDTHS, loud @ _GROUPS))
    return NARROW if _is_empty(density_db) or _is_artefact(density_db, groups_db) else WIDE
