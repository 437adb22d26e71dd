"""The Numba loops of `entropy_vad`. Spectra are (groups, frames), so that loops along time vectorise."""

import math

import numpy as np
from numpy import float32, uint64

from fastspk.common.kernel_settings import VadSettings
from fastspk.common.types import Floats, Mask
from fastspk.kernels._jit import entry, inner

_DB_PER_NAT = float32(10 / math.log(10))
_TINY, _THIRD = float32(1e-30), float32(1 / 3)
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
def _pool(power: Floats, spectra: Floats, total: Floats, spare: Floats) -> None:
    """Fill in each group's mean power over three frames and each frame's own total, which peaks at 1."""
    groups, frames = spectra.shape
    width, loudest = power.shape[1] // groups, _TINY
    for t in range(frames):
        whole = float32(0)
        for g in range(groups):
            part = float32(0)
            for band in range(width):
                part += power[t, uint64(g * width + band)]
            spectra[g, t] = part
            whole += part
        total[t], loudest = whole, max(loudest, whole)
    scale = float32(1) / loudest
    for t in range(frames):
        total[t] *= scale
    for g in range(groups):
        for t in range(frames):
            spare[t + 1] = spectra[g, t] * scale
        spare[0], spare[frames + 1] = spare[1], spare[frames]
        for t in range(frames):
            spectra[g, t] = (spare[t] + spare[t + 1] + spare[t + 2]) * _THIRD


@inner
def _whiten(spectra: Floats, total: Floats, spare: Floats, settings: VadSettings) -> None:
    """Divide each group by its noise floor, the least mean of nine frames nearby. No ratio is under 1."""
    groups, frames = spectra.shape
    peak, barred, floor = np.empty(frames, float32), np.empty(frames, float32), np.empty(frames, float32)
    silence, faint = float32(settings.silence), float32(settings.faint)
    # These two are negated, so that the least is the greatest.
    for t in range(frames):
        peak[t] = -max(total[t], silence)
        barred[t] = -_UNSEEN if total[t] < silence else float32(0)
    _spread_least(peak, settings.peak_reach, spare)
    _spread_least(barred, settings.silence_reach, spare)
    for g in range(groups):
        for t in range(frames):
            floor[t] = _UNSEEN
        for t in range(frames - 6):
            floor[t + 3] = (spectra[g, t] + spectra[g, t + 3] + spectra[g, t + 6]) * _THIRD - barred[t + 3]
        _spread_least(floor, settings.floor_reach, spare)
        margin = float32(settings.rumble if g == 0 else 1.0)
        for t in range(frames):
            ratio = (spectra[g, t] - faint * peak[t]) / (margin * floor[t] - faint * peak[t])
            spectra[g, t] = max(ratio, float32(1))


@inner
def _measure(white: Floats, entropy: Floats, evidence: Floats, change: Floats, settings: VadSettings) -> None:
    """Fill in each frame's entropy, its evidence, and how much the frame `lag` later differs from it."""
    groups, frames = white.shape
    total, lag = np.empty(frames, float32), settings.lag
    for t in range(frames):
        total[t] = entropy[t] = change[t] = 0
    for g in range(groups):
        for t in range(frames):
            total[t] += white[g, t]
            entropy[t] -= white[g, t] * _log(white[g, t])
        for t in range(frames - lag):
            change[t] += abs(white[g, uint64(t + lag)] - white[g, t])
    for t in range(frames - lag):
        change[t] /= total[t] + total[uint64(t + lag)]
    flat, weight = _log(float32(groups)), float32(settings.entropy_weight)
    for t in range(frames):
        energy = _log(total[t])
        entropy[t] = entropy[t] / total[t] + energy
        evidence[t] = _DB_PER_NAT * (energy - flat) + weight * (flat - entropy[t])


@entry
def detect(power: Floats, speech: Mask, trace: Floats, settings: VadSettings) -> None:
    """Set the frames of `speech` that hold speech, and fill in the entropy, evidence and threshold."""
    frames = len(power)
    entropy, evidence, threshold = trace[0], trace[1], trace[2]
    spectra, spare = np.empty((settings.groups, frames), float32), np.empty(3 * frames, float32)
    total, change, peak = np.empty(frames, float32), np.empty(frames, float32), np.empty(frames, float32)
    _pool(power, spectra, total, spare)
    _whiten(spectra, total, spare, settings)
    _measure(spectra, entropy, evidence, change, settings)
    for t in range(frames):
        peak[t] = -evidence[t]
    _spread_least(peak, settings.peak_reach, spare)
    for t in range(frames):
        peak[t] = -peak[t]
        threshold[t] = max(settings.least_threshold, settings.peak_share * peak[t])

    first, last, votes = -1, -1, 0
    for t in range(frames + settings.gap + 1):
        if t < frames and evidence[t] > threshold[t]:
            first, last, before = (t if first < 0 else first), t, t - settings.lag
            if before >= first and evidence[before] > threshold[before]:
                votes += 1 if change[before] > settings.least_change else -1
        elif first >= 0 and t - last > settings.gap:
            if votes > 0:
                hangover = int(max(settings.clear - peak[last], 0.0) / settings.fade)
                for u in range(max(first - hangover // 2, 0), min(last + 1 + hangover, frames)):
                    speech[u] = True
            first, votes = -1, 0
