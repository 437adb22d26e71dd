"""Voice activity from whitened spectral entropy and energy."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from fastspk import _arguments
from fastspk._settings import VAD_SETTINGS as SETTINGS
from fastspk._types import Floats, Mask


def _whitened(power: Floats) -> Floats:
    """(frames, groups) power over its noise floor, and at least 1."""
    pooled = power.reshape(len(power), SETTINGS.groups, -1).sum(axis=2)
    pooled /= max(pooled.sum(axis=1).max(), 1e-30)
    total = pooled.sum(axis=1)
    peak = ndimage.maximum_filter1d(np.maximum(total, SETTINGS.silence), 2 * SETTINGS.peak_reach + 1)
    faint = SETTINGS.faint * peak[:, None]
    smooth = ndimage.correlate1d(pooled, np.full(3, 1 / 3), axis=0, mode="nearest")
    slow = np.full_like(smooth, np.inf)
    slow[3:-3] = (smooth[:-6] + smooth[3:-3] + smooth[6:]) / 3
    slow[ndimage.maximum_filter1d(total < SETTINGS.silence, 2 * SETTINGS.silence_reach + 1)] = np.inf
    floor = ndimage.minimum_filter1d(slow, 2 * SETTINGS.floor_reach + 1, axis=0)
    floor[:, 0] *= SETTINGS.rumble
    return np.maximum((smooth + faint) / (floor + faint), 1)


def _utterances(above: Mask, white: Floats, peak: Floats) -> Mask:
    """Join the frames above the threshold into runs, keep those that change, and add the hangover."""
    speech, lag = np.zeros(len(above), bool), SETTINGS.lag
    change = np.abs(white[lag:] - white[:-lag]).sum(axis=1) / (white[lag:] + white[:-lag]).sum(axis=1)
    votes = np.where(change > SETTINGS.least_change, 1, -1) * (above[lag:] & above[:-lag])
    frames = np.flatnonzero(above)
    for run in np.split(frames, np.flatnonzero(np.diff(frames) > SETTINGS.gap + 1) + 1):
        if len(run) and votes[run[0] : run[-1]].sum() > 0:
            hangover = int(max(SETTINGS.clear - peak[run[-1]], 0) / SETTINGS.fade)
            speech[max(run[0] - hangover // 2, 0) : run[-1] + 1 + hangover] = True
    return speech


def entropy_vad(power: ArrayLike) -> tuple[Mask, Floats, Floats, Floats]:
    power = _arguments.entropy_vad(power)
    white = _whitened(power) if len(power) else np.empty((0, SETTINGS.groups), np.float32)
    shares = white / white.sum(axis=1, keepdims=True)
    entropy = -(shares * np.log(shares)).sum(axis=1)
    order = np.log(np.float32(SETTINGS.groups)) - entropy
    evidence = 10 * np.log10(white.mean(axis=1)) + SETTINGS.entropy_weight * order
    peak = ndimage.maximum_filter1d(evidence, 2 * SETTINGS.peak_reach + 1)
    threshold = np.maximum(SETTINGS.least_threshold, SETTINGS.peak_share * peak)
    return _utterances(evidence > threshold, white, peak), entropy, evidence, threshold
