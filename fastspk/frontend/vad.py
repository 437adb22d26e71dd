"""Which parts of a clip hold speech."""

from typing import NamedTuple

import numpy as np

from fastspk._types import Floats, Mask
from fastspk.backends import kernels_for
from fastspk.frontend.spectrum import FFT_SIZE, HOP, RATE, WINDOW, spectrogram
from fastspk.io.audio import Audio, read_audio

METHODS = ("tracking", "paper")
# The paper's "white noise with small amplitude", against the clip's root mean square.
_DITHER = 0.01
# Two Gaussians in one dimension have settled well before this.
_EM_STEPS = 30
# In nats squared. It keeps a Gaussian from collapsing on frames that are all alike.
_LEAST_VARIANCE = 1e-6


class SpeechTrace(NamedTuple):
    """How the detector decided, as (frames,) arrays on the spectrogram's frames."""

    times: Floats  # the middle of each frame, in seconds
    speech: Mask  # the decision, after any hangover
    entropy: Floats  # of the whitened spectrum, in nats
    evidence: Floats  # higher for speech: dB, or for the paper's method the nats below the greatest entropy
    threshold: Floats  # what the evidence has to exceed


def frame_times(frames: int) -> Floats:
    """The middle (s) of each of the spectrogram's first frames."""
    return (np.arange(frames) * HOP + WINDOW / 2) / RATE


def speech_mask(power: Floats, backend: str = "compiled") -> Mask:
    """Whether each frame of a (frames, bands) `spectrogram` holds speech."""
    return kernels_for(backend).entropy_vad(power)[0]


def _two_gaussian_threshold(values: Floats, backend: str) -> float:
    """Where, between their means, two Gaussians fitted by EM are equally probable."""
    kernels, column = kernels_for(backend), values[:, None].astype(np.float64)
    weights, means = np.full(2, 0.5), np.quantile(column, [0.25, 0.75], axis=0)
    variances = np.full((2, 1), column.var() + _LEAST_VARIANCE)
    for _ in range(_EM_STEPS):
        posteriors = kernels.gmm_posteriors(column, weights, means, variances) + np.finfo(float).eps
        weights, shares = posteriors.mean(axis=0), posteriors / posteriors.sum(axis=0)
        means = shares.T @ column
        variances = (shares * (column - means.T) ** 2).sum(axis=0)[:, None] + _LEAST_VARIANCE
    between = np.linspace(means[0], means[1], 256)
    posteriors = kernels.gmm_posteriors(between, weights, means, variances)
    return float(between[np.abs(posteriors[:, 0] - 0.5).argmin(), 0])


def _paper_vad(samples: Floats, backend: str) -> tuple[Mask, Floats, Floats, Floats]:
    """The detector as published (eq. 2 and 3), with the results of `entropy_vad`."""
    if len(samples) < WINDOW:
        return np.empty(0, bool), np.empty(0), np.empty(0), np.empty(0)
    noise = np.random.default_rng(0).standard_normal(len(samples), np.float32)
    dithered = samples / (samples.std() or 1) + _DITHER * noise
    bins = np.eye(FFT_SIZE // 2 + 1)[1:]
    power = kernels_for(backend).band_power(dithered, np.hanning(WINDOW), HOP, bins)
    white = power / np.sqrt(power).mean(axis=0) ** 2
    shares = np.maximum(white / white.sum(axis=1, keepdims=True), np.finfo(np.float32).tiny)
    entropy = -(shares * np.log(shares)).sum(axis=1)
    evidence = np.log(len(bins)) - entropy
    threshold = _two_gaussian_threshold(evidence, backend)
    return evidence > threshold, entropy, evidence, np.full(len(power), threshold)


def speech_trace(samples: Floats, backend: str = "compiled", method: str = "tracking") -> SpeechTrace:
    """Each frame's decision and its grounds, for mono samples at 16 kHz."""
    if method not in METHODS:
        raise ValueError(f"method must be one of {METHODS}, not {method!r}")
    if method == "paper":
        results = _paper_vad(samples, backend)
    else:
        results = kernels_for(backend).entropy_vad(spectrogram(samples, backend))
    return SpeechTrace(frame_times(len(results[0])), *results)


def vad(
    audio: Audio, *, channel: int | None = None, method: str = "tracking", backend: str = "compiled"
) -> list[tuple[float, float]]:
    """The (start, end) of each stretch of speech, in seconds.

    `method="tracking"` follows the noise floor and weighs energy beside entropy. `"paper"` is the
    published detector, which makes far more errors and finds speech in anything.
    """
    speech = speech_trace(read_audio(audio, channel=channel), backend, method).speech
    flips = np.flatnonzero(np.diff(speech, prepend=False, append=False))
    edges = frame_times(len(speech) + 1)[flips] - HOP / RATE / 2
    return [(start, end) for start, end in edges.reshape(-1, 2).tolist()]
