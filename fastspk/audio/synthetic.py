"""Synthetic voices that babble vowels, for the demo and for tests. They say nothing about accuracy."""

from dataclasses import dataclass

import numpy as np

from fastspk.audio.reading import RATE
from fastspk.common.types import Floats

# The first three formants (Hz) of five vowels, for a vocal tract of average length.
_VOWELS = np.array(
    [[750, 1200, 2550], [480, 1900, 2550], [290, 2250, 2950], [500, 880, 2500], [330, 800, 2300]]
)
_UPPER_FORMANTS = np.array([3500, 4500, 5500, 6500])
_STEP = RATE // 100


@dataclass(frozen=True)
class Voice:
    pitch_hz: float
    formant_factors: Floats  # (7,): how each formant differs from the average voice's
    tilt: float  # the source falls as 1 / frequency^tilt
    breath: float  # the level of noise against that of the pulses

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Voice:
        factors = rng.uniform(0.85, 1.2) * rng.uniform(0.9, 1.1, 7)
        return cls(85 * 3 ** rng.random(), factors, rng.uniform(0.3, 1), rng.uniform(0.02, 0.2))

    def speak(self, seconds: float, rng: np.random.Generator) -> Floats:
        """Float32 samples at 16 kHz: syllables with short gaps, over faint noise."""
        size = round(seconds * RATE)
        parts = []
        length = 0
        while length < size:
            parts.append(np.append(np.zeros(int(rng.integers(2, 8)) * _STEP), self._syllable(rng)))
            length += len(parts[-1])
        samples = np.concatenate(parts)[:size]
        return (0.5 * samples / np.abs(samples).max() + 1e-4 * rng.standard_normal(size)).astype(np.float32)

    def _syllable(self, rng: np.random.Generator) -> Floats:
        size = int(rng.integers(15, 30)) * _STEP
        pitch = self.pitch_hz * np.linspace(rng.uniform(0.88, 1.12), rng.uniform(0.88, 1.12), size)
        pulses = np.diff(np.floor(np.cumsum(pitch / RATE)), prepend=0)
        source = np.fft.rfft(pulses + self.breath * pulses.std() * rng.standard_normal(size))
        # A glide from one vowel to another, as a cross-fade.
        start, end = (np.fft.irfft(source * self._tract(v, size), size) for v in rng.permutation(_VOWELS)[:2])
        progress = np.linspace(0, 1, size)
        return (
            (start + progress * (end - start))
            * np.sqrt(np.abs(np.sin(np.pi * progress)))
            * rng.uniform(0.5, 1)
        )

    def _tract(self, vowel: Floats, size: int) -> Floats:
        hz = np.fft.rfftfreq(size, 1 / RATE)[:, None]
        formants = np.append(vowel, _UPPER_FORMANTS) * self.formant_factors
        resonances = hz / (hz + 1j * (hz**2 - formants**2) / (60 + formants / 25))
        return resonances.sum(axis=1) / (1 + hz[:, 0] / 300) ** self.tilt


# Voices that are far enough apart to be told apart, as real ones of this few usually are.
CAST = {
    "bass": Voice(90, np.array([0.85, 0.86, 0.84, 0.9, 0.82, 0.88, 0.85]), 0.9, 0.03),
    "tenor": Voice(135, np.array([1.05, 0.93, 1.04, 0.95, 1.02, 0.94, 1.06]), 0.3, 0.05),
    "alto": Voice(195, np.array([1.0, 1.14, 1.0, 1.12, 1.1, 1.16, 1.08]), 1.0, 0.15),
    "soprano": Voice(290, np.array([1.25, 1.2, 1.26, 1.2, 1.25, 1.12, 1.15]), 0.5, 0.08),
}
