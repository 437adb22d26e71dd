"""The Numba loops of `entropy_vad`. Spectra are (groups, frames), so that loops along time vectorise."""

import math

import numpy as np
from numpy import float32, uint64

from fastspk._arguments import VadSettings
from fastspk._types import Floats, Mask
from fastspk.kernels._jit import entry, inner

_DB_PER_NAT = float32(10 / math.log(10))
_TINY = float32(1e-30)
_ROOT_HALF_BITS = int(float32(0.5**0.5).view(np.int32))
# Stands for "no floor seen yet". Fast maths rules out infinity, and powers are scaled to 1 at most.
_UNSEEN = float32(1e9)


@inner
def _log(x: float32) -> float32:
    """The natural logarithm to 2e-6. A call to libm would keep its loop from vectorising."""
    bits = float32(x).view(np.int32)
    exponent = np.int32((bits - _ROOT_HALF_BITS) >> 23)
    mantissa = np.int32(bits - (exponent << 23)).view(float32)
    z = (mantissa - float32(1)) / (mantissa + float32(1))
    series = float32(2) + z * z * (float32(2 / 3) + z * z * float32(2 / 5))
    return float32(exponent) * float32(0.69314718) + z * series


@inner
def _spread_least(values: Floats, reach: int, spare: Floats) -> None:
    """Replace each value by the least within `reach`, using `spare`, which is three times as long.

    Each pass triples the span that a value stands for.
    """
    count, covered = len(values), 0
    reach = min(reach, count)
    while covered < reach:
        step = min(2 * covered + 1, reach - covered)
        covered += step
        start, end = values[0], values[count - 1]
        for i in range(step):
            spare[i], spare[uint64(step + count + i)] = start, end
        for i in range(count):
            spare[uint64(step + i)] = values[i]
        for i in range(count):
            values[i] = min(min(spare[i], values[i]), spare[uint64(2 * step + i)])


@inner
def _pool(power: Floats, groups: int) -> tuple[Floats, Floats]:
    """Each group's power summed over three frames, and each frame's own total power."""
    frames, width = len(power), power.shape[1] // groups
    pooled, total = np.empty((groups, frames), float32), np.empty(frames, float32)
    padded = np.empty((groups, frames + 2), float32)
    for t in range(frames):
        for g in range(groups):
            part = float32(0)
            for band in range(width):
                part += power[t, uint64(g * width + band)]
            padded[g, t + 1] = part
    total[:] = 0
    for g in range(groups):
        padded[g, 0], padded[g, frames + 1] = padded[g, 1], padded[g, frames]
        for t in range(frames):
            pooled[g, t] = padded[g, t] + padded[g, t + 1] + padded[g, t + 2]
            total[t] += padded[g, t + 1]
    return pooled, total


@inner
def _whiten(spectra: Floats, total: Floats, settings: VadSettings) -> None:
    """Divide each group by its noise floor: the least mean of nine frames nearby."""
    frames = len(total)
    loudest = _TINY
    for t in range(frames):
        loudest = max(loudest, total[t])
    scale = float32(1) / loudest
    work, spare = np.empty((3, frames), float32), np.empty(3 * frames, float32)
    faint, barred, floor = work[0], work[1], work[2]
    for t in range(frames):
        faint[t] = -max(total[t] * scale, float32(settings.silence))
        barred[t] = -_UNSEEN if total[t] * scale < settings.silence else float32(0)
    _spread_least(faint, settings.peak_reach, spare)
    _spread_least(barred, settings.silence_reach, spare)
    share, scale = float32(-settings.faint), scale / float32(3)
    for g in range(len(spectra)):
        floor[:] = _UNSEEN
        for t in range(frames - 6):
            nine = spectra[g, t] + spectra[g, t + 3] + spectra[g, t + 6]
            floor[t + 3] = nine * scale / float32(3) - barred[t + 3]
        _spread_least(floor, settings.floor_reach, spare)
        for t in range(frames):
            spectra[g, t] = (spectra[g, t] * scale + share * faint[t]) / (floor[t] + share * faint[t])


@inner
def _measure(white: Floats, settings: VadSettings) -> tuple[Floats, Floats, Floats]:
    """Each frame's entropy, its evidence, and the share of its power that has moved a phoneme later."""
    groups, frames = white.shape
    work = np.empty((4, frames), float32)
    total, entropy, evidence, change = work[0], work[1], work[2], work[3]
    for t in range(frames):
        total[t] = entropy[t] = change[t] = 0
    for g in range(groups):
        for t in range(frames):
            white[g, t] = max(white[g, t], float32(1))
            total[t] += white[g, t]
    for g in range(groups):
        shares, later = white[g], white[g, settings.phoneme :]
        for t in range(frames):
            shares[t] /= total[t]
            entropy[t] -= shares[t] * _log(shares[t])
        for t in range(len(later)):
            change[t] += float32(0.5) * abs(later[t] - shares[t])
    flat, weight = _log(float32(groups)), float32(settings.entropy_weight)
    for t in range(frames):
        evidence[t] = _DB_PER_NAT * (_log(total[t]) - flat) + weight * (flat - entropy[t])
    return entropy, evidence, change


@entry
def detect(power: Floats, settings: VadSettings) -> tuple[Mask, Floats, Floats, Floats]:
    frames = len(power)
    spectra, total = _pool(power, settings.groups)
    _whiten(spectra, total, settings)
    entropy, evidence, change = _measure(spectra, settings)
    peak, threshold = np.empty(frames, float32), np.empty(frames, float32)
    for t in range(frames):
        peak[t] = -evidence[t]
    _spread_least(peak, settings.peak_reach, np.empty(3 * frames, float32))
    for t in range(frames):
        peak[t] = -peak[t]
        threshold[t] = max(settings.least_threshold, settings.peak_share * peak[t])

    speech = np.empty(frames, np.bool_)
    speech[:] = False
    first, last, surplus = -1, -1, 0.0
    for t in range(frames + settings.gap + 1):
        if t < frames and evidence[t] > threshold[t]:
            first, last, before = (t if first < 0 else first), t, t - settings.phoneme
            if before >= first and evidence[before] > threshold[before]:
                surplus += change[before] - settings.least_change
        elif first >= 0 and t - last > settings.gap:
            if surplus > 0:
                hangover = int(max(settings.clear - peak[last], 0.0) / settings.fade)
                for u in range(max(first - hangover // 2, 0), min(last + 1 + hangover, frames)):
                    speech[u] = True
            first, surplus = -1, 0.0
    return speech, entropy, evidence, threshold
