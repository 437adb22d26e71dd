"""Speech as other microphones, rooms, noises and telephone lines would give it.

A `Condition` works on the spectrogram, so that one FFT serves every copy of a clip. Only for features
and encoders that read samples does it work on the waveform.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from fastspk._types import Floats
from fastspk.frontend.bandwidth import NARROW
from fastspk.frontend.spectrum import BAND_HZ, FILTERS, FRAMES_PER_SECOND, HOP, RATE, WINDOW, spectrogram
from fastspk.frontend.speech import Speech

# Each band's place, from 0 to 1, on the scale on which microphones and noises are smooth.
_PLACES = np.log1p(BAND_HZ / 500) / np.log1p(RATE / 2 / 500)
_WIDTHS = FILTERS.sum(axis=1)
_NOISE_FRAMES = 1024
# Reverberation is followed for 2^7 frames, by when the longest has fallen by 80 dB.
_DOUBLINGS = 7


def _power_ratio(db: Floats | float) -> Floats:
    return np.power(10, db / 10, dtype=np.float32)


def _smooth_curve(rng: np.random.Generator, deviation: float, knots: int) -> Floats:
    return np.interp(_PLACES * (knots - 1), np.arange(knots), rng.normal(0, deviation, knots))


@cache
def _noise_fluctuations(backend: str) -> tuple[Floats, Floats]:
    """(frames, bands) w and c such that noise of mean power n turns a power s into s + n w + sqrt(s n) c."""
    signal, noise = np.random.default_rng(0).standard_normal((2, _NOISE_FRAMES * HOP + WINDOW), np.float32)
    s, n, both = (spectrogram(samples, backend) for samples in (signal, noise, signal + noise))
    return n / n.mean(axis=0), (both - s - n) / np.sqrt(s * n.mean(axis=0))


def _filtered(samples: Floats, gains: Floats) -> Floats:
    """Samples through a filter with these power gains at the bands."""
    from scipy import fft

    if (gains == 1).all():
        return samples
    size = fft.next_fast_len(len(samples), real=True)
    # The gains are smooth, so steps of a few bins will do.
    hz = np.arange(0, size // 2 + 1, 8) * RATE / size
    response = np.interp(hz, BAND_HZ, np.sqrt(gains)).astype(np.float32).repeat(8)[: size // 2 + 1]
    return fft.irfft(fft.rfft(samples, size) * response, size)[: len(samples)]


@dataclass(frozen=True)
class Room:
    """A diffuse tail that decays exponentially."""

    rt60: Floats  # (bands,) seconds
    wetness: Floats  # (bands,) the tail's power over the direct sound's

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Room:
        # Air and furniture absorb the high frequencies first.
        rt60 = rng.uniform(0.2, 0.9) * _power_ratio(_smooth_curve(rng, 1, 4) - 3 * rng.random() * _PLACES)
        return cls(rt60, _power_ratio(rng.uniform(-8, 10) + _smooth_curve(rng, 3, 6)))

    def tail_power(self, power: Floats) -> Floats:
        decay = _power_ratio(-60 / FRAMES_PER_SECOND / self.rt60)
        tail = np.zeros_like(power)
        tail[1:] = power[:-1] * (self.wetness * (1 - decay))
        # The recursion tail[t] += decay * tail[t - 1], in a few passes that each double its reach.
        for doubling in range(_DOUBLINGS):
            tail[2**doubling :] += decay * tail[: -(2**doubling)]
            decay = decay * decay
        return tail

    def tail_samples(self, samples: Floats, rng: np.random.Generator) -> Floats:
        from scipy.signal import fftconvolve

        time = np.linspace(0, 1, round(float(self.rt60.mean()) * RATE))
        response = rng.standard_normal(len(time), np.float32) * np.sqrt(_power_ratio(-60 * time))
        response = _filtered(response / np.linalg.norm(response), self.wetness)
        return fftconvolve(samples, response)[: len(samples)]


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
            snr_db, _power_ratio(_smooth_curve(rng, 4, 12) - rng.uniform(0, 35) * _PLACES), rng.uniform(0, 3)
        )

    def levels(self, frames: int, rng: np.random.Generator) -> Floats:
        """Each frame's noise power over the speech's mean power. It changes course five times a second."""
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

    def apply(self, speech: Speech, rng: np.random.Generator, backend: str) -> Speech:
        if speech.samples is None:
            return Speech(self._on_power(speech.power, rng, backend))
        return Speech.from_samples(self._on_samples(speech.samples, rng), backend)

    def _on_power(self, power: Floats, rng: np.random.Generator, backend: str) -> Floats:
        power = power * _power_ratio(self.response_db)
        if not (self.room or self.noise):
            return power
        # A tail has random phase, and so mixes with the direct sound as noise does.
        added = self.room.tail_power(power) if self.room else np.zeros_like(power)
        if self.noise:
            shape = self.noise.density * _WIDTHS
            shape *= (power.sum() + added.sum()) / len(power) / shape.sum()
            added += self.noise.levels(len(power), rng)[:, None] * shape
        rows = (rng.integers(_NOISE_FRAMES) + np.arange(len(power))) % _NOISE_FRAMES
        own, cross = (fluctuation[rows] for fluctuation in _noise_fluctuations(backend))
        return np.maximum(power + added * own + np.sqrt(power * added) * cross, 0)

    def _on_samples(self, samples: Floats, rng: np.random.Generator) -> Floats:
        samples = _filtered(samples, _power_ratio(self.response_db))
        if self.room:
            samples = samples + self.room.tail_samples(samples, rng)
        if self.noise:
            noise = _filtered(rng.standard_normal(len(samples), np.float32), self.noise.density)
            levels = self.noise.levels(len(samples) // HOP + 1, rng).repeat(HOP)[: len(samples)]
            samples = samples + noise * np.sqrt(levels) * (samples.std() / noise.std())
        return samples


def _microphone(rng: np.random.Generator, deviation_db: float) -> Floats:
    return _smooth_curve(rng, deviation_db, int(rng.integers(4, 14)))


def _standing_waves(rng: np.random.Generator, deviation_db: float) -> Floats:
    return rng.normal(0, deviation_db, len(BAND_HZ))


def _over_telephone(condition: Condition, rng: np.random.Generator) -> Condition:
    """With a Butterworth band-pass of about 300 to 3,400 Hz, and the hiss of a line if there is no noise."""
    low, high, order = rng.uniform(150, 350), rng.uniform(3200, 3900), rng.integers(2, 7)
    distance = (BAND_HZ**2 - low * high) / (BAND_HZ * (high - low))
    response = condition.response_db - 10 * np.log10(1 + distance ** (2 * order))
    return replace(condition, response_db=response, noise=condition.noise or Noise.white(rng.uniform(25, 45)))


def enrolment_conditions(rng: np.random.Generator, bandwidth: str) -> list[Condition]:
    """The copies that join each piece of an enrolment."""
    conditions = [
        Condition(_microphone(rng, 0), noise=Noise.white(rng.uniform(5, 25))),
        Condition(_microphone(rng, 2), noise=Noise.draw(rng, rng.uniform(5, 20))),
        Condition(_microphone(rng, 2) + _standing_waves(rng, 1.5), room=Room.draw(rng)),
    ]
    if bandwidth == NARROW:
        return [_over_telephone(c, rng) for c in (Condition(_microphone(rng, 0)), conditions[1])]
    return conditions


def training_condition(rng: np.random.Generator, bandwidth: str, microphone_db: float) -> Condition:
    """Any condition from clean to hard, with microphones that differ by about `microphone_db`."""
    strength = microphone_db * rng.random()
    response = _microphone(rng, 1.4 * strength) + _standing_waves(rng, 0.4 * strength)
    room = Room.draw(rng) if rng.random() < 0.3 else None
    kind, snr_db = rng.random(), rng.uniform(5, 30)
    noise = Noise.white(snr_db) if kind < 0.2 else Noise.draw(rng, snr_db) if kind < 0.5 else None
    condition = Condition(response + _standing_waves(rng, 1.5 if room else 0), room, noise)
    return _over_telephone(condition, rng) if bandwidth == NARROW and rng.random() < 0.7 else condition


def with_babble(power: Floats, others: list[Floats], snr_db: float, rng: np.random.Generator) -> Floats:
    """A spectrogram with those of other talkers added, each at the same level."""
    frames = np.arange(len(power))
    excerpts = [other.take(frames + rng.integers(len(other)), axis=0, mode="wrap") for other in others]
    babble = np.sum([excerpt / (excerpt.sum() or 1) for excerpt in excerpts], axis=0)
    return power + babble * (power.sum() / len(others) / _power_ratio(snr_db))
