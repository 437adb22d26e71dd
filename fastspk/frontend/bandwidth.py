"""Whether the upper bands of a clip hold its speech, judged by the signal and not by its sample rate."""

from collections.abc import Sequence

import numpy as np

from fastspk.common.types import Floats, Mask
from fastspk.frontend.spectrum import BAND_HZ, FFT_SIZE, FILTERS, RATE

WIDE, NARROW = "wide", "narrow"


def _between(low_hz: float, high_hz: float) -> slice:
    return slice(*np.searchsorted(BAND_HZ, [low_hz, high_hz]).tolist())


# The spectrogram's bands that speech of each bandwidth is sure to have.
BANDS_OF = {WIDE: _between(0, RATE), NARROW: _between(200, 3650)}


_DB_PER_NAT = np.float32(10 / np.log(10))
_WIDTHS = FILTERS.sum(axis=1)
_MIDDLE = _between(1500, 3400)
_UPPER = _between(3300, RATE)
_TOP = _between(4900, RATE)
# The loud frames that are looked at. More would say the same.
_FRAMES = 96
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


_EVERYTHING = _group(0, RATE)
_GROUP_HZ = [(low, low + 600) for low in (4700, 5300, 5900, 6500)]
# Four top groups, their mirror images about 4 kHz, and four times everything.
_GROUPS = np.column_stack(
    [_group(low, high) for low, high in _GROUP_HZ]
    + [_group(8000 - high, 8000 - low) for low, high in _GROUP_HZ]
    + [_EVERYTHING] * len(_GROUP_HZ)
)


def _is_empty(mean_db: Floats, top_db: Floats) -> Mask:
    """Whether a filter, a lower sample rate or a codec has removed some of the upper bands."""
    upper = mean_db[:, _UPPER]
    cliff = (upper[:, :-3] - np.maximum.accumulate(upper[:, ::-1], axis=1)[:, -4::-1]).max(axis=1)
    roughness = np.abs(np.diff(top_db - mean_db[:, _TOP, None], axis=1)).mean(axis=(1, 2))
    fall = mean_db[:, _MIDDLE].mean(axis=1) - mean_db[:, -1]
    return (fall > _FALL) | (cliff > _CLIFF) | (roughness > _ROUGHNESS)


def _is_artefact(mean_db: Floats, groups_db: Floats) -> Mask:
    """Whether the top bands are images, as after crude upsampling, or the flat noise of µ-law."""
    changes = (groups_db - groups_db.mean(axis=2, keepdims=True)).reshape(-1, 3, len(_GROUP_HZ) * _FRAMES)
    top, residuals = changes[:, :1], changes[:, 1:] - changes[:, :1]
    follows_images, follows_level = (
        np.vecdot(residuals, residuals) < _UNEXPLAINED**2 * np.vecdot(top, top)
    ).T
    return follows_images | (follows_level & (mean_db[:, _TOP].std(axis=1) < _FLATNESS))


def _loud_frames(power: Floats) -> Floats:
    """Spread over the clip, and with a floor."""
    levels = power @ _EVERYTHING
    level = levels.sum() / len(levels)
    rows = (levels >= level / 4).nonzero()[0]
    loud = power.take(rows[np.arange(_FRAMES) * len(rows) // _FRAMES], axis=0)
    return loud + (1e-12 * level + np.finfo(np.float32).tiny) * _WIDTHS


def bandwidths_of(powers: Sequence[Floats]) -> list[str]:
    """For each (frames, bands) spectrogram, WIDE if it has speech in all its bands, else NARROW."""
    loud = np.reshape(list(map(_loud_frames, powers)), (-1, _FRAMES, len(_WIDTHS)))
    density_db, groups_db = (_DB_PER_NAT * np.log(values) for values in (loud / _WIDTHS, _GROUPS.T @ loud.mT))
    mean_db = np.full(_FRAMES, 1 / _FRAMES, np.float32) @ density_db
    is_narrow = _is_empty(mean_db, density_db[:, :, _TOP].mT) | _is_artefact(mean_db, groups_db)
    return [NARROW if each else WIDE for each in is_narrow.tolist()]


def bandwidth_of(power: Floats) -> str:
    return bandwidths_of([power])[0]
