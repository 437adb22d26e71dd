"""Speech as other microphones, rooms, noises and telephone lines would give it.

A `Condition` works on the spectrogram, so that one FFT serves every copy of a clip. Only for features
and encoders that read samples does it work on the waveform.
"""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from fastspk.common.backends import kernels_for
from fastspk.common.forks import loading
from fastspk.common.types import Floats
from fastspk.frontend.spectrum import BAND_HZ, FILTERS, FRAMES_PER_SECOND, HOP, RATE, WINDOW, spectrogram
from fastspk.frontend.speech import Speech

# Each band's place, from 0 to 1, on the scale on which microphones and noises are smooth.
_PLACES = np.log1p(BAND_HZ / 500) / np.log1p(RATE / 2 / 500)
_WIDTHS = FILTERS.sum(axis=1)
_NOISE_FRAMES = 1024
_NOISE_SAMPLES = 1 << 19


def _power_ratio(db: Floats | float) -> Floats:
    return np.power(10, db / 10, dtype=np.float32)


def smooth_curve(rng: np.random.Generator, deviation: float, knots: int) -> Floats:
    return np.interp(_PLACES * (knots - 1), np.arange(knots), rng.normal(0, deviation, knots))


@cache
def _noise_fluctuations(backend: str) -> Floats:
    """The (2, frames, bands) terms of `degrade`, measured on one white noise added to another."""
    signal, noise = np.random.default_rng(0).standard_normal((2, _NOISE_FRAMES * HOP + WINDOW), np.float32)
    s, n, both = (spectrogram(each, backend)[:_NOISE_FRAMES] for each in (signal, noise, signal + noise))
    return np.array([n / n.mean(axis=0), (both - s - n) / np.sqrt(s * n.mean(axis=0))])


def _amplitudes(gains: Floats, bins: int) -> Floats:
    """At the bins of an FFT, of a filter with these power gains at the bands."""
    # The gains are smooth, so steps of a few bins will do.
    hz = np.arange(0, bins, 8) * RATE / 2 / (bins - 1)
    return np.interp(hz, BAND_HZ, np.sqrt(gains)).astype(np.float32).repeat(8)[:bins]


@cache
def _white_noise() -> Floats:
    """Drawing noise anew would cost as much as the rest of a copy."""
    return np.random.default_rng(0).standard_normal(_NOISE_SAMPLES, np.float32)


def _some_noise(size: int, rng: np.random.Generator) -> Floats:
    if size >= _NOISE_SAMPLES:
        return rng.standard_normal(size, np.float32)
    return _white_noise()[rng.integers(_NOISE_SAMPLES - size) :][:size]


@dataclass(frozen=True)
class Room:
    """A diffuse tail that decays exponentially."""

    rt60: Floats  # (bands,) seconds
    wetness: Floats  # (bands,) the tail's power over the direct sound's

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Room:
        # Air and furniture absorb the high frequencies first.
        rt60 = rng.uniform(0.2, 0.9) * _power_ratio(smooth_curve(rng, 1, 4) - 3 * rng.random() * _PLACES)
        return cls(rt60, _power_ratio(rng.uniform(-8, 10) + smooth_curve(rng, 3, 6)))

    def tail(self, rng: np.random.Generator) -> Floats:
        """An impulse response of unit energy, before `wetness` colours it."""
        time = np.linspace(0, 1, round(float(self.rt60.mean()) * RATE), dtype=np.float32)
        response = _some_noise(len(time), rng) * np.exp(np.float32(-np.log(1000)) * time)
        return response / np.linalg.norm(response)


@dataclass(frozen=True)
class Noise:
    snr_db: float
    density: Floats  # (bands,) relative power per Hz
    swing_db: float = 0  # the standard deviation of its level over time

    @classmethod
    def white(cls, snr_db: float) -> Noise:
        return cls(snr_db, np.ones(len(BAND_HZ), np.float32))

    @classmethod
    def draw(cls, rng: np.random.Generator, snr_db: float) -> Noise:
        """Everyday noise: stronger at low frequencies, and unsteady."""
        return cls(
            snr_db, _power_ratio(smooth_curve(rng, 4, 12) - rng.uniform(0, 35) * _PLACES), rng.uniform(0, 3)
        )

    def levels(self, frames: int, rng: np.random.Generator) -> Floats:
        """Each frame's noise power over the speech's mean power. It changes course five times a second."""
        if not self.swing_db:
            return np.full(frames, 10 ** (-self.snr_db / 10), np.float32)
        knots = np.arange(0, frames + 20, 20)
        return _power_ratio(
            np.interp(np.arange(frames), knots, rng.normal(-self.snr_db, self.swing_db, len(knots)))
        )


@dataclass(frozen=True)
class Condition:
    """A frequency response, then a room, then noise."""

    response_db: Floats  # (bands,)
    room: Room | None = None
    noise: Noise | None = None
    _curves: Floats = field(init=False)

    def apply(self, speech: Speech, rng: np.random.Generator, backend: str) -> Speech:
        if speech.samples is None:
            return Speech(self._on_power(speech.power, rng, backend))
        samples = self._on_samples(speech.samples, rng)
        return Speech(spectrogram(samples, backend), samples)

    def __post_init__(self) -> None:
        """Lay out the curves as `degrade` takes them. A tail has random phase, so it mixes as noise does."""
        curves = np.zeros((4, len(BAND_HZ)), np.float32)
        curves[0] = _power_ratio(self.response_db)
        if self.room:
            curves[1:3] = _power_ratio(-60 / FRAMES_PER_SECOND / self.room.rt60), self.room.wetness
        if self.noise:
            curves[3] = self.noise.density * _WIDTHS / (self.noise.density @ _WIDTHS)
        object.__setattr__(self, "_curves", curves)

    def _on_power(self, power: Floats, rng: np.random.Generator, backend: str) -> Floats:
        if not (self.room or self.noise):
            return power * self._curves[0]
        levels = self.noise.levels(len(power), rng) if self.noise else np.zeros(len(power), np.float32)
        start = rng.integers(_NOISE_FRAMES)
        return kernels_for(backend).degrade(power, self._curves, levels, _noise_fluctuations(backend), start)

    def _on_samples(self, samples: Floats, rng: np.random.Generator) -> Floats:
        with loading:
            from scipy import fft

        tail = self.room.tail(rng) if self.room else samples[:0]
        size = fft.next_fast_len(len(samples) + len(tail), real=True)
        bins = size // 2 + 1
        if self.room or self.response_db.any():
            spectrum = fft.rfft(samples, size) * _amplitudes(self._curves[0], bins)
            if self.room:
                spectrum *= 1 + fft.rfft(tail, size) * _amplitudes(self.room.wetness, bins)
            samples = fft.irfft(spectrum, size)[: len(samples)]
        if self.noise:
            # White noise has a spectrum of white noise.
            white = _some_noise(2 * bins, rng).view(np.complex64)
            noise = fft.irfft(white * _amplitudes(self.noise.density, bins), size)[: len(samples)]
            levels = self.noise.levels(len(samples) // HOP + 1, rng) * (samples @ samples) / (noise @ noise)
            samples = samples + noise * np.sqrt(levels).repeat(HOP)[: len(samples)]
        return samples
