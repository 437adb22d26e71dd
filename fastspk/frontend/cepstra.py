"""Log spectra that are free of gain, and the high-resolution cepstra made from them."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from fastspk._types import Floats, Integers, Mask
from fastspk.backends import kernels_for
from fastspk.frontend.spectrum import BAND_HZ, RATE
from fastspk.frontend.stacked import Stacked
from fastspk.frontend.transforms import dct_matrix

# The power response of the usual pre-emphasis, 1 - 0.97 / z.
_EMPHASIS = (1 + 0.97**2 - 2 * 0.97 * np.cos(2 * np.pi * BAND_HZ / RATE)).astype(np.float32)
# Frames this far up the clip's range of loudness are plainly speech.
_LOUD = 0.25
# Shares of the bands: cepstra this fine resolve the harmonics, and only the coarse ones have useful deltas.
_STATIC_SHARE, _DELTA_SHARE = 0.65, 0.3


class LogSpectra(NamedTuple):
    values: Floats  # (frames, bands), with a mean of 0 over the loud frames
    loudness: Floats  # (frames,): 0 at its stretch's 5th percentile and 1 at its 95th
    contrasts: Floats  # (stretches,): that range in nats, which noise narrows
    lengths: list[int]  # the frames of each stretch

    @property
    def loud(self) -> Mask:
        return self.loudness >= _LOUD


def log_spectra(stretches: Sequence[Floats], columns: slice, backend: str) -> LogSpectra:
    """Of some columns of (frames, bands) spectrograms, one after another."""
    power, lengths = Stacked.of([stretch[:, columns] for stretch in stretches])
    values, loudness, contrasts = kernels_for(backend).log_spectra(power, lengths, _EMPHASIS[columns], _LOUD)
    return LogSpectra(values, loudness, contrasts, lengths)


@cache
def _transform(bands: int) -> Floats:
    return dct_matrix(bands, round(_STATIC_SHARE * bands))


def cepstra(spectra: LogSpectra, frames: Integers, backend: str) -> Floats:
    """A row for each of these frames: for 80 bands, 52 cepstra and the deltas of the first 24."""
    bands = spectra.values.shape[1]
    return kernels_for(backend).cepstra(
        spectra.values, spectra.lengths, frames, _transform(bands), round(_DELTA_SHARE * bands)
    )
