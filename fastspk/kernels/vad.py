"""Voice activity from whitened spectral entropy and energy."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk import _arguments
from fastspk._forks import loading
from fastspk._settings import VAD_SETTINGS
from fastspk._types import Floats, Mask


def entropy_vad(power: ArrayLike) -> tuple[Mask, Floats, Floats, Floats]:
    """Which frames of a (frames, bands) power spectrogram with a 10 ms hop hold speech.

    Returns four (frames,) arrays: the decision, the entropy (nats) of the spectrum divided by the
    noise floor, the evidence for speech (dB) and its threshold (dB). The arithmetic is float32.
    """
    with loading:
        from fastspk.kernels.vad_loops import detect

    power = _arguments.entropy_vad(power)
    speech, trace = np.zeros(len(power), bool), np.empty((3, len(power)), np.float32)
    if len(power):
        detect(power, speech, trace, VAD_SETTINGS)
    return speech, trace[0], trace[1], trace[2]
