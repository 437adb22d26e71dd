"""The pitch of a voice and its pulses."""

from typing import NamedTuple

import numpy as np

from fastspk.audio.reading import Audio, read_audio
from fastspk.common.backends import kernels_for
from fastspk.common.types import Floats
from fastspk.frontend.spectrum import RATE
from fastspk.frontend.vad import frame_times


class Pitch(NamedTuple):
    """A pitch track with a frame every 10 ms, and one pulse for each cycle of the voice."""

    times: Floats  # (frames,) the middle of each frame, in seconds
    f0: Floats  # (frames,) in Hz, NaN where unvoiced
    pulses: Floats  # (pulses,) ascending, in seconds
    strengths: Floats  # (pulses,) the signal's magnitude at each pulse, where full scale is 1


def pitch(audio: Audio, *, channel: int | None = None, backend: str = "compiled") -> Pitch:
    """Track a voice's pitch, between 60 and 670 Hz, and place its pulses by centroid search."""
    periods, _, pulses, strengths = kernels_for(backend).centroid_pitch(read_audio(audio, channel=channel))
    f0 = RATE / np.where(periods > 0, periods, np.nan)
    return Pitch(frame_times(len(periods)), f0, pulses / RATE, strengths)
