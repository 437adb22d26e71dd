"""Synthetic sounds that are not speech: music, signalling tones, knocks and machines."""

from collections.abc import Callable

import numpy as np
from scipy import fft

from fastspk.common.types import Floats
from fastspk.frontend.spectrum import RATE

_SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 3, 5, 7, 10), tuple(range(12)))
_KEYPAD_ROWS_HZ = (697, 770, 852, 941)
_KEYPAD_COLUMNS_HZ = (1209, 1336, 1477, 1633)
_CYCLE = 2048


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def wander(size: int, knots: int, deviation: float, rng: np.random.Generator) -> Floats:
    """Straight lines between so many random values."""
    values = rng.normal(0, deviation, max(knots, 2))
    return np.interp(np.linspace(0, len(values) - 1, size), np.arange(len(values)), values).astype(np.float32)


def coloured(samples: Floats, rng: np.random.Generator) -> Floats:
    """Through a random filter that mostly falls with frequency."""
    spectrum = fft.rfft(samples)
    octaves = np.log2(1 + np.linspace(0, RATE / 2, len(spectrum)) / log_uniform(rng, 50, 2000))
    decibels = wander(len(spectrum), int(rng.integers(3, 40)), 4, rng) - rng.uniform(-1, 8) * octaves
    return fft.irfft(spectrum * 10 ** (decibels / 20), len(samples)).astype(np.float32)


def hiss(size: int, rng: np.random.Generator) -> Floats:
    """Coloured noise that is steady, or swells and fades as traffic and wind do."""
    swing = wander(
        size, int(size / RATE * log_uniform(rng, 0.5, 12)), float(rng.choice([0, 0.2, 0.5, 1])), rng
    )
    return coloured(rng.standard_normal(size, np.float32), rng) * np.exp(swing)


def _timbre(rng: np.random.Generator) -> Floats:
    """The strengths of an instrument's harmonics."""
    harmonics = np.arange(1, round(log_uniform(rng, 1.5, 40)))
    return harmonics ** -rng.uniform(0.3, 2) * np.exp(rng.normal(0, rng.uniform(0, 1), len(harmonics)))


def _oscillation(hz: Floats, timbre: Floats) -> Floats:
    """A sound whose pitch is given for every sample, with the harmonics that fit under 8 kHz."""
    cycle = fft.irfft(np.append(0, 1j * timbre[: max(int(RATE / 2 / hz.max()), 1)]), _CYCLE)
    return (cycle / cycle.std())[(np.cumsum(hz) * (_CYCLE / RATE)).astype(int) % _CYCLE]


def _scattered(size: int, starts: Floats, event: Callable[[], Floats]) -> Floats:
    """A new event at each of some times, in seconds."""
    samples = np.zeros(size, np.float32)
    for start in (starts[starts < size / RATE] * RATE).astype(int):
        sound = event()[: size - start]
        samples[start : start + len(sound)] += sound
    return samples


def _instrument(size: int, beat: float, key_hz: Floats, rng: np.random.Generator) -> Floats:
    timbre = _timbre(rng)
    octave = 2.0 ** rng.integers(-1, 3)
    step = beat * rng.choice([0.5, 1, 1, 2, 4])
    time = np.arange(int(step * rng.uniform(0.6, 2) * RATE)) / RATE
    attack, decay = log_uniform(rng, 0.002, 0.15), log_uniform(rng, 0.08, 5)
    envelope = np.minimum(np.minimum(time / attack, 1), time[::-1] / 0.01) * np.exp(-time / decay)
    vibrato = 1 + rng.choice([0, 0, 0.005, 0.015]) * np.sin(2 * np.pi * rng.uniform(4, 7) * time)
    chord = int(rng.integers(1, 4))

    def note() -> Floats:
        tones = [_oscillation(octave * hz * vibrato, timbre) for hz in rng.choice(key_hz, chord)]
        return np.sum(tones, axis=0) * envelope * rng.uniform(0.5, 1)

    starts = np.arange(0, size / RATE, step)
    return _scattered(size, starts[(starts == 0) | (rng.random(len(starts)) < rng.uniform(0.6, 1.3))], note)


def _knock(rng: np.random.Generator) -> Floats:
    time = np.arange(RATE // 4) / RATE
    burst = coloured(rng.standard_normal(len(time)), rng)
    ringing = np.sin(2 * np.pi * np.outer(time, 80 * 50 ** rng.random(3))) @ rng.exponential(0.5, 3)
    return (burst / burst.std() + ringing) * np.exp(-time / log_uniform(rng, 0.002, 0.06))


def _knocks_at(size: int, starts: Floats, rng: np.random.Generator) -> Floats:
    kinds = [_knock(rng) for _ in range(rng.integers(1, 5))]
    return _scattered(size, starts, lambda: kinds[rng.integers(len(kinds))] * rng.uniform(0.3, 1))


def music(size: int, rng: np.random.Generator) -> Floats:
    """One to three instruments in a key, sometimes with drums."""
    beat = log_uniform(rng, 0.2, 0.8)
    key_hz = log_uniform(rng, 100, 260) * 2 ** (np.array(_SCALES[rng.integers(len(_SCALES))]) / 12)
    parts = [_instrument(size, beat, key_hz, rng) for _ in range(rng.integers(1, 4))]
    if rng.random() < 0.35:
        parts.append(_knocks_at(size, np.arange(0, size / RATE, beat / rng.integers(1, 3)), rng))
    return np.sum([part / part.std() * rng.uniform(0.4, 1) for part in parts], axis=0)


def tones(size: int, rng: np.random.Generator) -> Floats:
    """Keypad tones, or the beeps and sweeps of lines and alarms."""
    on = log_uniform(rng, 0.05, 1)
    time = np.arange(int(on * RATE)) / RATE
    starts = np.arange(0, size / RATE, on + log_uniform(rng, 0.03, 0.6))

    def key() -> Floats:
        pair = rng.choice(_KEYPAD_ROWS_HZ), rng.choice(_KEYPAD_COLUMNS_HZ)
        return np.sin(2 * np.pi * np.outer(time, pair)).sum(axis=1)

    sweep = rng.choice([0, 0, 0.3]) * np.sin(2 * np.pi * log_uniform(rng, 0.5, 8) * time)
    beep = _oscillation(log_uniform(rng, 300, 3000) * (1 + sweep), _timbre(rng))
    return _scattered(size, starts, key if rng.random() < 0.5 else lambda: beep)


def knocks(size: int, rng: np.random.Generator) -> Floats:
    """Typing, footsteps or dishes."""
    gaps = log_uniform(rng, 0.06, 0.7) * np.exp(rng.normal(0, rng.uniform(0, 0.8), 20 * size // RATE + 1))
    return _knocks_at(size, np.cumsum(gaps) - gaps[0], rng)


def machine(size: int, rng: np.random.Generator) -> Floats:
    """An engine's hum over its noise, throbbing."""
    hum = _oscillation(
        log_uniform(rng, 25, 400) * np.exp(wander(size, 5, rng.uniform(0, 0.15), rng)), _timbre(rng)
    )
    noise = hiss(size, rng)
    throb = 1 + rng.random() * np.sin(2 * np.pi * log_uniform(rng, 0.5, 25) * np.arange(size) / RATE)
    return (hum + noise / noise.std() * log_uniform(rng, 0.1, 5)) * throb
