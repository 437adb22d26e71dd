"""The entropy detectors, which are the first stage in finding speech."""

from typing import NamedTuple

import numpy as np

from fastspk.common.backends import kernels_for
from fastspk.common.types import Floats, Mask
from fastspk.frontend.paper_vad import paper_vad
from fastspk.frontend.spectrum import HOP, RATE, WINDOW, spectrogram

METHODS = ("tracking", "paper")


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


def speech_trace(samples: Floats, backend: str = "compiled", method: str = "tracking") -> SpeechTrace:
    """Each frame's decision and its grounds, for mono samples at 16 kHz."""
    if method not in METHODS:
        raise ValueError(f"method must be one of {METHODS}, not {method!r}")
    if method == "paper":
        results = paper_vad(samples, backend)
    else:
        results = kernels_for(backend).entropy_vad(spectrogram(samples, backend))
    return SpeechTrace(frame_times(len(results[0])), *results)
