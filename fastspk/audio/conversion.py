"""From samples of any type, rate and channel count to float32 mono at RATE, a chunk at a time."""

import math
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastspk.audio.mixing import Mixer
from fastspk.common.forks import loading
from fastspk.common.types import Floats
from fastspk.errors import AudioError

RATE = 16000
MIN_RATE, MAX_RATE = 8000, 384_000
MAX_CHANNELS = 64
BLOCK_FRAMES = 1 << 16

# A peak in this range is left alone: from one step of 16-bit audio to the overshoot of a float mix.
QUIETEST_PEAK = 2.0**-15
LOUDEST_PEAK = 16.0
# A stream's peak is not known ahead. Up to this, its float32 power spectra stay finite.
_LOUDEST_STREAM = 2.0**32


class Block(NamedTuple):
    """Some of a recording as it was stored."""

    frames: Floats  # (frames, channels)
    rate: float


def check_length(seconds: float, limit: float) -> None:
    if seconds > limit:
        raise AudioError(f"a clip is limited to {limit / 60:g} minutes; split it, or ask for its timeline")


def checked_rate(rate: Any) -> float:
    """`rate`, if it is a sample rate in Hz within the limits."""
    if not (isinstance(rate, Real) and MIN_RATE <= float(rate) <= MAX_RATE):
        raise AudioError(f"the sample rate must be from {MIN_RATE} to {MAX_RATE} Hz, not {rate!r:.40}")
    return float(rate)


def as_frames(samples: ArrayLike) -> NDArray[Any]:
    """A (frames, channels) view of mono or multichannel samples."""
    try:
        array = np.asarray(samples)
    except ValueError as error:
        raise AudioError(f"the samples are not an array: {error}") from None
    if array.dtype.kind not in "fiu":
        raise AudioError(f"samples must be integers or floats, not {array.dtype}")
    if array.ndim not in (1, 2):
        raise AudioError(f"samples must have shape (frames,) or (frames, channels), not {array.shape}")
    return array[:, None] if array.ndim == 1 else array


def as_floats(samples: NDArray[Any]) -> Floats:
    """Integers scaled so that their type spans -1 to 1. Floats stay as they are."""
    if samples.dtype.kind == "f":
        return samples
    scaled = np.multiply(samples, 2.0 ** (1 - 8 * samples.itemsize), dtype=np.float32)
    return scaled - 1 if samples.dtype.kind == "u" else scaled


def peak_of(samples: Floats) -> float:
    """The largest magnitude among samples, which must be finite."""
    peak = max(float(samples.max(initial=0)), -float(samples.min(initial=0)))
    if not math.isfinite(peak):
        raise AudioError("the samples hold NaN or infinity")
    return peak


def rescaled(samples: Floats, peak: float) -> Floats:
    """Part of a clip whose peak is `peak`, brought to full scale by a power of two if that is abnormal."""
    if peak == 0 or QUIETEST_PEAK <= peak <= LOUDEST_PEAK:
        return samples
    return np.ldexp(samples, -math.frexp(peak)[1])


class Converter:
    """Turns a stream into float32 mono at RATE. How the stream is cut into chunks changes nothing.

    `channel` is an index from 0, or None to mix all channels.
    """

    def __init__(self, sample_rate: float, channel: int | None = None) -> None:
        self._rate = checked_rate(sample_rate)
        if channel is not None and not (isinstance(channel, Integral) and channel >= 0):
            raise ValueError(f"channel must be None or an index from 0, not {channel!r}")
        self._channel = channel
        self._channels = 0
        self._finished = False
        self._mixer: Mixer | None = None
        self._resampler = None
        if self._rate != RATE:
            with loading:
                import soxr

            self._resampler = soxr.ResampleStream(self._rate, RATE, 1)

    def feed(self, chunk: ArrayLike) -> Floats:
        """The samples that `chunk`, of shape (frames,) or (frames, channels), completes.

        They never share memory with `chunk`. A chunk that is refused leaves the stream as it was.
        """
        if self._finished:
            raise ValueError("the stream is finished")
        frames = as_frames(chunk)
        if not len(frames):
            return np.empty(0, np.float32)
        if frames.dtype.kind != "f" and frames.itemsize == 8:
            raise AudioError("64-bit integers have no known full scale; pass int16, int32 or floats")
        frames = as_floats(frames)
        if peak_of(frames) > _LOUDEST_STREAM:
            raise AudioError("the samples are far beyond full scale; scale them to between -1 and 1")
        if frames.shape[1] != self._channels or not self._channels:
            self._start(frames.shape[1])
        mono = self._mixer.feed(frames) if self._mixer else frames[:, self._channel or 0].astype(np.float32)
        return self._resampler.resample_chunk(mono) if self._resampler else mono

    def finish(self) -> Floats:
        """The samples still held back. The stream takes no more chunks."""
        mono = np.empty(0, np.float32)
        if self._finished:
            return mono
        self._finished = True
        if self._mixer:
            mono = self._mixer.finish()
        return self._resampler.resample_chunk(mono, last=True) if self._resampler else mono

    def _start(self, channels: int) -> None:
        if self._channels:
            raise AudioError(f"the number of channels changed from {self._channels} to {channels}")
        if not 1 <= channels <= MAX_CHANNELS:
            raise AudioError(f"audio must have from 1 to {MAX_CHANNELS} channels, not {channels}")
        if self._channel is not None and self._channel >= channels:
            raise AudioError(f"there is no channel {self._channel}; the audio has {channels}, counted from 0")
        self._channels = channels
        if self._channel is None and channels > 1:
            self._mixer = Mixer(channels, self._rate)
