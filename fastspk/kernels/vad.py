"""Voice activity from whitened spectral entropy and energy."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common import kernel_arguments
from fastspk.common.forks import loading
from fastspk.common.kernel_settings import VAD_SETTINGS, VadSettings
from fastspk.common.types import Floats, Mask


def entropy_vad(
    power: ArrayLike, settings: VadSettings = VAD_SETTINGS
) -> tuple[Mask, Floats, Floats, Floats]:
    """Which frames of a (frames, bands) power spectrogram with a 10 ms hop hold speech.

    Returns four (frames,) arrays: the decision, the entropy (nats) of the spectrum divided by the
    noise floor, the evidence for speech (dB) and its threshold (dB). The arithmetic is float32.
    """
    with loading:
        from fastspk.kernels.vad_loops import detect

    power = kernel_arguments.entropy_vad(power, settings)
    speech = np.zeros(len(power), bool)
    trace = np.empty((3, len(power)), np.float32)
    if len(power):
        detect(power, speech, trace, settings)
    return speech, trace[0], trace[1], trace[2]
