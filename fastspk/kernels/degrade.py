"""A spectrogram as a microphone, a room and a noise would leave it."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common import kernel_arguments
from fastspk.common.forks import loading
from fastspk.common.types import Floats


def degrade(
    power: ArrayLike, curves: ArrayLike, levels: ArrayLike, fluctuations: ArrayLike, start: int
) -> Floats:
    """(frames, bands) power times gains, with a room's tail and noise added. The arithmetic is float32.

    `curves` is (4, bands): the gains; the tail's decay per frame, and its total power over the direct
    sound's; and each band's share of the noise. `levels` is each frame's noise power over the mean without
    it. Mean power n joins a power s as s + n w + sqrt(s n) c, where w and c are the rows from `start` on of
    the (2, any, bands) `fluctuations`, which repeat. NaN is not looked for.
    """
    with loading:
        from fastspk.kernels.degrade_loops import mix

    power, curves, levels, fluctuations, start = kernel_arguments.degrade(
        power, curves, levels, fluctuations, start
    )
    mixed = np.empty_like(power)
    mix(power, curves, levels, fluctuations, start, mixed)
    return mixed
