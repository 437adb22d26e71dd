"""Log mel filter banks as Kaldi computes them, which outside speaker models are trained on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fastspk.common.forks import loading
from fastspk.common.types import Floats
from fastspk.frontend.spectrum import RATE

WINDOWS = {"povey": lambda size: np.hanning(size) ** 0.85, "hamming": np.hamming, "hann": np.hanning}
_PRE_EMPHASIS = 0.97
_LEAST_DEVIATION = 1e-5


def _kaldi_mel(hz: Floats) -> Floats:
    return np.log1p(hz / 700)


def _slaney_hz(mels: Floats) -> Floats:
    """Linear up to 1 kHz, which is 15 mels, and logarithmic above."""
    return np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))


@dataclass(frozen=True)
class FilterBanks:
    """The defaults are Kaldi's, without dither."""

    bands: int = 80
    sample_rate: int = RATE
    window: str = "povey"
    window_ms: float = 25
    hop_ms: float = 10
    sample_scale: float = 1
    # As NeMo has them: librosa's filters, no removal of a frame's mean, and bands of unit variance.
    nemo: bool = False

    def __call__(self, samples: Floats) -> Floats:
        """(frames, bands) of mono samples at 16 kHz, with each band's mean subtracted."""
        energies = self.log_energies(samples)
        energies -= energies.mean(axis=0)
        return energies / (energies.std(axis=0) + _LEAST_DEVIATION) if self.nemo else energies

    def log_energies(self, samples: Floats) -> Floats:
        with loading:
            import soxr
            from scipy import fft

        if self.sample_rate != RATE:
            samples = soxr.resample(samples, RATE, self.sample_rate)
        size = len(self._taper)
        padded = np.pad(samples, (0, max(size - len(samples), 0)))
        frames = sliding_window_view(padded, size)[:: int(self.hop_ms * self.sample_rate / 1000)]
        frames = frames * np.float32(self.sample_scale)
        if not self.nemo:
            frames -= frames.mean(axis=1, keepdims=True)
        frames[:, 1:] -= _PRE_EMPHASIS * frames[:, :-1]
        frames[:, 0] *= 1 - _PRE_EMPHASIS
        spectra = fft.rfft(frames * self._taper, 2 * (len(self._filters) - 1))
        energies = (spectra.real**2 + spectra.imag**2) @ self._filters
        return np.log(np.maximum(energies, np.finfo(np.float32).eps))

    @cached_property
    def _taper(self) -> Floats:
        return WINDOWS[self.window](int(self.window_ms * self.sample_rate / 1000)).astype(np.float32)

    @cached_property
    def _filters(self) -> Floats:
        """(FFT bins, bands)"""
        hz: Floats = np.fft.rfftfreq(1 << (len(self._taper) - 1).bit_length(), 1 / self.sample_rate)
        if self.nemo:
            places = hz
            edges = _slaney_hz(np.linspace(0, 15 + 27 * np.log(hz[-1] / 1000) / np.log(6.4), self.bands + 2))
            peaks = 2 / (edges[2:] - edges[:-2])
        else:
            places = _kaldi_mel(hz)
            edges = np.linspace(_kaldi_mel(np.array(20.0)), places[-1], self.bands + 2)
            peaks = np.ones(self.bands)
        filters = [np.interp(places, edges[i : i + 3], [0, peak, 0]) for i, peak in enumerate(peaks)]
        return np.column_stack(filters).astype(np.float32)
