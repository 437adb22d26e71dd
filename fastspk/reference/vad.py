"""Voice activity from whitened spectral entropy and energy."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common import kernel_arguments
from fastspk.common.kernel_settings import VAD_SETTINGS, VadSettings
from fastspk.common.types import Floats, Mask


def _spread(extreme: np.ufunc, values: Floats, reach: int) -> Floats:
    """The extreme of the rows within `reach` of each. SciPy's filter takes longer to import than to run."""
    covered = 0
    while covered < min(reach, len(values)):
        step = min(2 * covered + 1, reach - covered)
        covered += step
        before, values = values, values.copy()
        extreme(values[step:], before[:-step], out=values[step:])
        extreme(values[:-step], before[step:], out=values[:-step])
        extreme(values[:step], before[0], out=values[:step])
        extreme(values[-step:], before[-1], out=values[-step:])
    return values


def _whitened(power: Floats, settings: VadSettings) -> Floats:
    """(frames, groups) power over its noise floor, and at least 1."""
    pooled = power.reshape(len(power), settings.groups, -1).sum(axis=2)
    pooled /= pooled.sum(axis=1).max(initial=1e-30)
    total = pooled.sum(axis=1)
    peak = _spread(np.maximum, np.maximum(total, settings.silence), settings.peak_reach)
    faint = settings.faint * peak[:, None]
    padded = np.concatenate([pooled[:1], pooled, pooled[-1:]])
    smooth = (padded[:-2] + pooled + padded[2:]) / 3
    slow = np.full_like(smooth, np.inf)
    slow[3:-3] = (smooth[:-6] + smooth[3:-3] + smooth[6:]) / 3
    slow[_spread(np.minimum, total, settings.silence_reach) < settings.silence] = np.inf
    floor = _spread(np.minimum, slow, settings.floor_reach)
    floor[:, 0] *= settings.rumble
    return np.maximum((smooth + faint) / (floor + faint), 1)


def _utterances(above: Mask, white: Floats, peak: Floats, settings: VadSettings) -> Mask:
    """Join the frames above the threshold into runs, keep those that change, and add the hangover."""
    speech = np.zeros(len(above), bool)
    lag = settings.lag
    change = np.abs(white[lag:] - white[:-lag]).sum(axis=1) / (white[lag:] + white[:-lag]).sum(axis=1)
    votes = np.where(change > settings.least_change, 1, -1) * (above[lag:] & above[:-lag])
    frames = np.flatnonzero(above)
    for run in np.split(frames, np.flatnonzero(np.diff(frames) > settings.gap + 1) + 1):
        if len(run) and votes[run[0] : run[-1]].sum() > 0:
            hangover = int(max(settings.clear - peak[run[-1]], 0) / settings.fade)
            speech[max(run[0] - hangover // 2, 0) : run[-1] + 1 + hangover] = True
    return speech


def entropy_vad(
    power: ArrayLike, settings: VadSettings = VAD_SETTINGS
) -> tuple[Mask, Floats, Floats, Floats]:
    power = kernel_arguments.entropy_vad(power, settings)
    white = _whitened(power, settings) if len(power) else np.empty((0, settings.groups), np.float32)
    shares = white / white.sum(axis=1, keepdims=True)
    entropy = -(shares * np.log(shares)).sum(axis=1)
    order = np.log(np.float32(settings.groups)) - entropy
    evidence = 10 * np.log10(white.mean(axis=1)) + settings.entropy_weight * order
    peak = _spread(np.maximum, evidence, settings.peak_reach)
    threshold = np.maximum(settings.least_threshold, settings.peak_share * peak)
    return _utterances(evidence > threshold, white, peak, settings), entropy, evidence, threshold
