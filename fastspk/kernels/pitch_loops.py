"""The Numba loops of `centroid_pitch`. Unsigned indices spare Numba's check for negative ones."""

import math

import numpy as np
from numpy import float32, uint64

from fastspk.common.kernel_settings import PitchSettings
from fastspk.common.types import Floats, Integers
from fastspk.kernels._jit import entry, inner

# The score of a candidate that does not exist. Fast maths rules out infinity.
_ABSENT = -1e9


@inner
def _halve(x: Floats) -> Floats:
    """Every second sample after a binomial low-pass. Sample i of the result lies at 2 * i + 2."""
    half = np.empty((len(x) - 3) // 2, float32)
    for i in range(len(half)):
        j = 2 * i + 2
        ends, sides = x[uint64(j - 2)] + x[uint64(j + 2)], x[uint64(j - 1)] + x[uint64(j + 1)]
        half[i] = float32(1 / 16) * ends + float32(4 / 16) * sides + float32(6 / 16) * x[uint64(j)]
    return half


@inner
def _low_band(padded: Floats, span: int) -> tuple[Floats, Floats]:
    """The signal at 4 kHz less its moving mean, and the energy before each of its samples."""
    slow = _halve(_halve(padded))
    count = len(slow) - span + 1
    band, energy = np.empty(count, float32), np.empty(count + 1, np.float64)
    moving = energy[0] = total = 0.0
    for i in range(span):
        moving += slow[i]
    for i in range(count):
        band[i] = slow[uint64(i + span // 2)] - moving / span
        moving += np.float64(slow[uint64(min(i + span, len(slow) - 1))]) - slow[i]
        total += np.float64(band[i]) * band[i]
        energy[i + 1] = total
    return band, energy


@inner
def _correlate(band: Floats, start: int, count: int, first_lag: int, sums: Floats) -> None:
    """Sum `count` products at each lag. Four samples a pass save loads and stores of the sums."""
    for lag in range(len(sums)):
        sums[lag] = 0
    for i in range(start, start + count, 4):
        a, b, c, d = band[uint64(i)], band[uint64(i + 1)], band[uint64(i + 2)], band[uint64(i + 3)]
        for lag in range(len(sums)):
            j = i + first_lag + lag
            near = a * band[uint64(j)] + b * band[uint64(j + 1)]
            sums[lag] += near + c * band[uint64(j + 2)] + d * band[uint64(j + 3)]


@inner
def _keep_peaks(curve: Floats, octaves: Floats, found: Floats, settings: PitchSettings) -> None:
    """Fill the rows of `found` with the score, octave, lag and height of the best peaks, best first."""
    for i in range(1, len(curve) - 1):
        left, middle, right = curve[i - 1], curve[i], curve[i + 1]
        if (middle > settings.least_height) & (middle > left) & (middle >= right):
            shift = float32(0.5) * (right - left) / ((middle - left) + (middle - right))
            height = min(middle + float32(0.25) * (right - left) * shift, float32(1))
            score, k = height - settings.octave_cost * octaves[i], len(found) - 1
            if score > found[k, 0]:
                while k > 0 and score > found[k - 1, 0]:
                    for field in range(4):
                        found[k, field] = found[k - 1, field]
                    k -= 1
                found[k, 0], found[k, 1] = score, octaves[i]
                found[k, 2], found[k, 3] = settings.first_lag + i + shift, height


@inner
def _candidates(padded: Floats, frames: int, settings: PitchSettings) -> Floats:
    """(frames, 1 + candidates, 4): "unvoiced", then the peaks of the normalised correlation."""
    band, energy = _low_band(padded, settings.rumble_span)
    hop, hops, lags, first_lag = settings.hop // 4, settings.hops, settings.lags, settings.first_lag
    span = hops * hop
    # Halving twice moves the signal by 6 samples at 16 kHz, and the moving mean by half its span.
    origin = (settings.padding + settings.window // 2 - 6) // 4 - settings.rumble_span // 2 - settings.lead
    loudest = 1e-30
    for start in range(origin, origin + frames * hop, hop):
        loudest = max(loudest, energy[start + span] - energy[start])
    scales = np.empty(len(energy) - span, float32)
    for i in range(len(scales)):
        own = float32(energy[uint64(i + span)] - energy[i] + settings.energy_floor * loudest)
        scales[i] = float32(1) / math.sqrt(own)
    octaves, curve = np.empty(lags, float32), np.empty(lags, float32)
    for lag in range(lags):
        octaves[lag] = math.log2((first_lag + lag) / first_lag)

    found = np.zeros((frames, 1 + settings.candidates, 4), float32)
    sums = np.empty((hops, lags), float32)  # of the last few hops: each serves several frames
    for t in range(1 - hops, frames):
        start = origin + t * hop
        _correlate(band, start + span - hop, hop, first_lag, sums[t % hops])
        if t < 0:
            continue
        for lag in range(lags):
            curve[lag] = 0
        for h in range(hops):
            for lag in range(lags):
                curve[lag] += sums[h, lag]
        scale = scales[start]
        for lag in range(lags):
            curve[lag] *= scale * scales[uint64(start + first_lag + lag)]
        level = 1 / (scales[start + settings.lead - span // 2] * math.sqrt(loudest))
        found[t, 0, 0] = settings.voicing + settings.quiet_bonus * max(1 - level / settings.quiet, 0.0)
        for k in range(settings.candidates):
            found[t, k + 1, 0] = _ABSENT
        _keep_peaks(curve, octaves, found[t, 1:], settings)
    return found


@entry
def track_periods(padded: Floats, periods: Floats, heights: Floats, settings: PitchSettings) -> None:
    """Fill in each frame's period and correlation, along the best path through the candidates."""
    frames, states = len(periods), 1 + settings.candidates
    found = _candidates(padded, frames, settings)
    totals, origins = np.empty((frames, states), np.float64), np.empty((frames, states), np.int8)
    for k in range(states):
        totals[0, k] = found[0, k, 0]
    for t in range(1, frames):
        for k in range(states):
            best, origin = totals[t - 1, 0] - (settings.switch_cost if k else 0.0), 0
            for j in range(1, states):
                jump = settings.jump_cost * abs(found[t, k, 1] - found[t - 1, j, 1])
                total = totals[t - 1, j] - (jump if k else settings.switch_cost)
                if total > best:
                    best, origin = total, j
            totals[t, k], origins[t, k] = best + found[t, k, 0], origin
    state = 0
    for k in range(states):
        if totals[frames - 1, k] > totals[frames - 1, state]:
            state = k
    for t in range(frames - 1, -1, -1):
        periods[t], heights[t] = 4 * found[t, state, 2], found[t, state, 3]
        state = origins[t, state]


@inner
def _best_comb(window: Floats, taper: Floats, period: float, width: int, folded: Floats) -> tuple[int, float]:
    """The phase of the comb whose centroids lie furthest apart, and the magnitude halfway between them."""
    phases = math.ceil(period)
    for j in range(phases):
        folded[0, j] = folded[1, j] = 0
    for cycle in range(math.ceil(len(taper) / period)):
        start = math.ceil(cycle * period)
        for j in range(min(math.ceil((cycle + 1) * period), len(taper)) - start):
            weight = taper[uint64(start + j)]
            folded[0, j] += weight * abs(window[uint64(start + j)])
            folded[1, j] += weight
    all_mass = all_weight = mass = weight = float32(0)
    for j in range(phases):
        all_mass, all_weight = all_mass + folded[0, j], all_weight + folded[1, j]
    for j in range(width):
        mass, weight = mass + folded[0, j], weight + folded[1, j]
        folded[0, uint64(phases + j)], folded[1, uint64(phases + j)] = folded[0, j], folded[1, j]
    phase, widest, midpoint = 0, float32(_ABSENT), float32(0)
    for j in range(phases):
        inside, outside = mass / weight, (all_mass - mass) / (all_weight - weight)
        if inside - outside > widest:
            phase, widest, midpoint = j, inside - outside, (inside + outside) / float32(2)
        mass += folded[0, uint64(j + width)] - folded[0, j]
        weight += folded[1, uint64(j + width)] - folded[1, j]
    return phase, float(midpoint)


@entry
def place_pulses(padded: Floats, periods: Floats, taper: Floats, settings: PitchSettings) -> Integers:
    """The index in `padded` of the greatest magnitude under each tooth of each voiced frame's comb."""
    size, hop = len(taper), settings.hop
    # Pulses are more than least_spacing of the shortest period apart.
    pulses = np.empty(int(len(padded) / (settings.least_spacing * 4 * settings.first_lag)) + 1, np.int64)
    folded, count, latest = np.empty((2, size), float32), 0, -size
    for t in range(len(periods)):
        period = np.float64(periods[t])
        if period == 0:
            continue
        start, width = (
            settings.padding + t * hop + (settings.window - size) // 2,
            int(settings.tooth * period),
        )
        phase, midpoint = _best_comb(padded[start : start + size], taper, period, width, folded)
        for cycle in range(math.ceil(size / period)):
            tooth = math.ceil(cycle * period) + phase
            if not (size - hop) // 2 - width <= tooth < (size + hop) // 2:
                continue
            pulse, strength = 0, float32(-1)
            for i in range(start + tooth, start + tooth + width):
                if abs(padded[uint64(i)]) > strength:
                    pulse, strength = i, abs(padded[uint64(i)])
            if strength > midpoint and pulse - latest > settings.least_spacing * period:
                pulses[count], latest = pulse, pulse
                count += 1
    return pulses[:count]
