"""A spectrogram as a microphone, a room and a noise would leave it."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common import kernel_arguments
from fastspk.common.types import Floats


def _tail(power: Floats, decay: Floats, wetness: Floats) -> Floats:
    tail = np.zeros_like(power)
    reach = 1
    tail[1:] = power[:-1] * (wetness * (1 - decay))
    # The recursion tail[t] += decay * tail[t - 1], in a few passes that each double its reach.
    while reach < len(tail) and decay.max() > np.finfo(np.float32).eps:
        tail[reach:] += decay * tail[:-reach]
        decay, reach = decay * decay, 2 * reach
    return tail


def degrade(
    power: ArrayLike, curves: ArrayLike, levels: ArrayLike, fluctuations: ArrayLike, start: int
) -> Floats:
    power, curves, levels, fluctuations, start = kernel_arguments.degrade(
        power, curves, levels, fluctuations, start
    )
    gains, decay, wetness, noise = curves
    direct = power * gains
    added = _tail(direct, decay, wetness)
    added += np.outer(levels * ((direct.sum() + added.sum()) / len(power)), noise)
    own, cross = fluctuations.take(start + np.arange(len(power)), axis=1, mode="wrap")
    return np.maximum(direct + added * own + np.sqrt(direct * added) * cross, 0)
