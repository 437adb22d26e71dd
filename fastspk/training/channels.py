"""Rooms, noises, microphones and lines, applied to the waveform."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import fft

from fastspk.common.types import Floats, Integers
from fastspk.frontend.spectrum import RATE
from fastspk.training import sounds
from fastspk.training.codecs import Codec
from fastspk.training.sounds import log_uniform, wander
from fastspk.training.speech_store import SpeechStore

# The frequencies at which a response is given, and their places on the scale on which microphones are smooth.
RESPONSE_HZ = np.linspace(1, RATE / 2, 1024, dtype=np.float32)
_PLACES = np.log1p(RESPONSE_HZ / 400) / np.log1p(RATE / 2 / 400)
_ROOM_SAMPLES = int(0.8 * RATE)
_DIRECT_SAMPLES = RATE // 400
_SOUND_SAMPLES = 5 * RATE


@dataclass(frozen=True)
class Channel:
    """A room, then noise, then a microphone's and a line's response, then a codec."""

    room: Floats | None = None  # an impulse response of unit energy
    noise: Floats | None = None  # of unit power
    snr_db: float = 0
    response: Floats | None = None  # amplitude gains from 0 to 8 kHz
    codec: Codec | None = None
    is_band_limited: bool = False

    def apply(self, samples: Floats, rng: np.random.Generator) -> Floats:
        """The samples as heard through it. The room's last echoes wrap around to the start."""
        size = fft.next_fast_len(len(samples), real=True)
        spectrum = fft.rfft(samples, size)
        if self.room is not None:
            spectrum *= fft.rfft(self.room, size)
        if self.noise is not None:
            level = np.linalg.norm(spectrum) * 2**0.5 / size * 10 ** (-self.snr_db / 20)
            spectrum += fft.rfft(looped(self.noise, size, rng) * np.float32(level))
        if self.response is not None:
            spectrum *= self.response.take(_response_bins(len(spectrum)))
        heard = fft.irfft(spectrum, size)[: len(samples)]
        return self.codec.apply(heard) if self.codec else heard


@lru_cache(8)
def _response_bins(bins: int) -> Integers:
    return np.arange(bins) * len(RESPONSE_HZ) // bins


def looped(sound: Floats, size: int, rng: np.random.Generator) -> Floats:
    """So many samples from anywhere in a sound that repeats."""
    start = rng.integers(len(sound))
    return np.resize(np.concatenate([sound[start:], sound[:start]]), size)


@dataclass(frozen=True)
class Surroundings:
    """What channels are drawn from."""

    rooms: list[Floats]
    sounds: dict[str, list[Floats]]  # by kind

    @classmethod
    def of(
        cls,
        rooms: Sequence[Floats],
        noises: Sequence[Floats],
        speech: SpeechStore,
        count: int,
        rng: np.random.Generator,
    ) -> Surroundings:
        """From any measured rooms and recorded noises, and `count` synthetic ones of each kind."""
        makers = {name: getattr(sounds, name) for name in ("hiss", "music", "tones", "knocks", "machine")}
        made = {name: [make(_SOUND_SAMPLES, rng) for _ in range(count)] for name, make in makers.items()}
        made["babble"] = [_babble(speech, rng) for _ in range(count)]
        made["white"] = [rng.standard_normal(_SOUND_SAMPLES)]
        # Recorded clips are often padded with digital silence.
        made["recorded"] = [np.trim_zeros(noise) for noise in noises if noise.any()] or made["hiss"]
        responses = [_synthetic_room(rng) for _ in range(4 * count)]
        responses += [
            _varied_room(rooms[index % len(rooms)], rng) for index in range(3 * count if rooms else 0)
        ]
        return cls(
            [(room / np.linalg.norm(room)).astype(np.float32) for room in responses],
            {kind: [(each / each.std()).astype(np.float32) for each in own] for kind, own in made.items()},
        )

    def room(self, rng: np.random.Generator) -> Floats:
        return self.rooms[rng.integers(len(self.rooms))]

    def sound(self, shares: Mapping[str, float], rng: np.random.Generator) -> Floats:
        """One of the kinds, which are as likely as their shares."""
        edges = np.cumsum(list(shares.values()))
        own = self.sounds[list(shares)[np.searchsorted(edges, rng.random() * edges[-1])]]
        return own[rng.integers(len(own))]

    def channel(self, rng: np.random.Generator, microphone_db: float) -> Channel:
        """Anything from clean to hard, with a microphone that is off by up to about so many dB."""
        channel = Channel(self.room(rng) if rng.random() < _ROOM else None)
        if rng.random() < _NOISE:
            channel = replace(channel, noise=self.sound(_NOISES, rng), snr_db=rng.triangular(0, 12, 35))
        return with_line(channel, microphone(rng, microphone_db * rng.random()), rng)


# The shares of channels with a room, with noise, and with each kind of line.
_ROOM, _NOISE = 0.5, 0.65
_TELEPHONE, _LOW_PASS, _LOSSY = 0.2, 0.15, 0.04
_NOISES = {
    "recorded": 25,
    "hiss": 22,
    "babble": 18,
    "music": 15,
    "white": 9,
    "machine": 6,
    "knocks": 4,
    "tones": 1,
}


def microphone(rng: np.random.Generator, deviation_db: float) -> Floats:
    """A response in dB: a smooth curve, a fine ripple and sometimes a cut in the bass."""

    def curve(knots: int, deviation: float) -> Floats:
        return np.interp(_PLACES * (knots - 1), np.arange(knots), rng.normal(0, deviation, knots))

    decibels = curve(int(rng.integers(3, 14)), deviation_db) + curve(60, 0.3 * deviation_db)
    return (
        decibels + _roll_off(log_uniform(rng, 40, 250) / RESPONSE_HZ, 2) if rng.random() < 0.3 else decibels
    )


def _roll_off(ratios: Floats, order: float) -> Floats:
    """A Butterworth filter's gain in dB, at frequencies given as ratios to its cut-off."""
    return -10 / np.log(10) * np.logaddexp(0, 2 * order * np.log(ratios))


def with_line(channel: Channel, decibels: Floats, rng: np.random.Generator) -> Channel:
    """The channel with a microphone's response, and perhaps a telephone line, a low-pass or a lossy codec."""
    kind = np.searchsorted(np.cumsum([_TELEPHONE, _LOW_PASS, _LOSSY]), rng.random())
    codec = None
    if kind == 0:
        decibels = decibels + _roll_off(rng.uniform(100, 380) / RESPONSE_HZ, int(rng.integers(2, 7)))
        decibels += _roll_off(RESPONSE_HZ / rng.uniform(3100, 3900), int(rng.integers(4, 20)))
        codec = Codec.draw_telephone(rng)
    elif kind == 1:
        decibels = decibels + _roll_off(RESPONSE_HZ / rng.uniform(3400, 7600), log_uniform(rng, 6, 150))
    elif kind == 2:
        codec = Codec.draw_lossy(rng)
    response = np.power(10, np.maximum(decibels, -120) / 20).astype(np.float32)
    return replace(channel, response=response, codec=codec, is_band_limited=bool(kind < 3))


def _babble(speech: SpeechStore, rng: np.random.Generator) -> Floats:
    talkers = rng.integers(len(speech), size=round(log_uniform(rng, 3, 20)))
    voices = np.sum(
        [speech.draw(talker, _SOUND_SAMPLES, rng) * rng.uniform(0.4, 1) for talker in talkers], axis=0
    )
    return Channel(_synthetic_room(rng)).apply(voices, rng) if rng.random() < 0.7 else voices


def _with_direct_sound(direct: Floats, echoes: Floats, rng: np.random.Generator) -> Floats:
    """The echoes from 8 dB under the direct sound, as up close, to 14 dB over it, as across a room."""
    gain = np.linalg.norm(direct) / np.linalg.norm(echoes) * 10 ** (rng.uniform(-8, 14) / 20)
    return np.concatenate([direct, gain * echoes]).astype(np.float32)


def _synthetic_room(rng: np.random.Generator) -> Floats:
    """Sparse first reflections that thicken into a tail, whose high frequencies die first."""
    time = np.arange(_ROOM_SAMPLES) / RATE
    density = np.minimum((time / log_uniform(rng, 0.02, 0.15)) ** 2 + 0.01, 1)
    echoes = rng.standard_normal(len(time)) * (rng.random(len(time)) < density) / np.sqrt(density)
    spectrum = fft.rfft(echoes)
    places = np.linspace(0, 1, len(spectrum)) ** 0.5
    rt60 = log_uniform(rng, 0.15, 1.3) * np.exp(wander(5, 5, 0.15, rng) - rng.random() * np.linspace(0, 1, 5))
    tail = sum(
        fft.irfft(spectrum * np.interp(places * 4, range(5), share), len(time)) * 1000 ** (-time / seconds)
        for share, seconds in zip(np.eye(5), rt60, strict=True)
    )
    return _with_direct_sound(np.eye(_DIRECT_SAMPLES // 4)[0], np.asarray(tail), rng)


def _varied_room(measured: Floats, rng: np.random.Generator) -> Floats:
    """A measured room made larger or smaller, drier, and with the speaker nearer or farther."""
    start = max(int(np.argmax(np.abs(measured) > 0.3 * np.abs(measured).max())) - 8, 0)
    kept = np.pad(measured[start:], (0, 2 * _ROOM_SAMPLES))[: 2 * _ROOM_SAMPLES]
    resized = fft.irfft(fft.rfft(kept), 2 * round(_ROOM_SAMPLES * rng.uniform(0.7, 1.15)))[:_ROOM_SAMPLES]
    resized *= 1000 ** (-np.arange(len(resized)) / RATE / log_uniform(rng, 0.3, 4))
    direct, echoes = np.split(resized, [_DIRECT_SAMPLES])
    return _with_direct_sound(direct, echoes, rng) if echoes.any() and rng.random() < 0.5 else resized
