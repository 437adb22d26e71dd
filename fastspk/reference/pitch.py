"""Pitch periods, and pulses by centroid search."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from fastspk.common import kernel_arguments
from fastspk.common.forks import loading
from fastspk.common.kernel_settings import PITCH_SETTINGS as SETTINGS
from fastspk.common.types import Floats, Integers

_BINOMIAL = np.array([1, 4, 6, 4, 1], np.float32) / 16


def _correlations(padded: Floats, frames: int) -> tuple[Floats, Floats]:
    """The (frames, lags) normalised correlation at 4 kHz, and each frame's amplitude over the loudest's."""
    slow = np.convolve(np.convolve(padded, _BINOMIAL, "valid")[::2], _BINOMIAL, "valid")[::2]
    with loading:
        from scipy import ndimage

    band = slow - ndimage.uniform_filter1d(slow, SETTINGS.rumble_span)
    hop, lags = SETTINGS.hop // 4, SETTINGS.first_lag + np.arange(SETTINGS.lags)
    span = SETTINGS.hops * hop
    middles = (SETTINGS.padding + SETTINGS.window // 2 - 6) // 4 + hop * np.arange(frames)
    starts = middles - SETTINGS.lead
    running = np.concatenate([[0], np.cumsum(np.square(band, dtype=np.float64))])
    energy = running[span:] - running[:-span]
    loudest = max(energy[starts].max(), 1e-30)
    norms = np.sqrt(energy + SETTINGS.energy_floor * loudest).astype(np.float32)
    segments = sliding_window_view(band, hop + lags[-1])[starts[0] :: hop][: frames + SETTINGS.hops - 1]
    shifted = sliding_window_view(segments, hop, axis=1)[:, lags[0] :]
    by_hop = np.einsum("fi,fli->fl", segments[:, :hop], shifted)
    products = sum(by_hop[h : h + frames] for h in range(SETTINGS.hops))
    curves = products / norms[starts, None] / norms[starts[:, None] + lags]
    return curves, norms[middles - span // 2] / np.sqrt(loudest)


def _candidates(curves: Floats, levels: Floats) -> Floats:
    """(4, frames, 1 + candidates) scores, octaves, lags and heights: "unvoiced", then the best peaks."""
    left = curves[:, :-2]
    middle = curves[:, 1:-1]
    right = curves[:, 2:]
    is_peak = (middle > SETTINGS.least_height) & (middle > left) & (middle >= right)
    shifts = (right - left) / np.where(is_peak, 2 * ((middle - left) + (middle - right)), 1)
    heights = np.minimum(middle + (right - left) * shifts / 4, 1)
    lags = SETTINGS.first_lag + np.arange(1, SETTINGS.lags - 1, dtype=np.float32)
    octaves = np.broadcast_to(np.log2(lags / SETTINGS.first_lag), middle.shape)
    scores = np.where(is_peak, heights - SETTINGS.octave_cost * octaves, -np.inf)
    best = np.argsort(-scores, axis=1)[:, : SETTINGS.candidates]
    found = np.zeros((4, len(curves), 1 + SETTINGS.candidates), np.float32)
    found[0, :, 0] = SETTINGS.voicing + SETTINGS.quiet_bonus * np.maximum(1 - levels / SETTINGS.quiet, 0)
    found[:, :, 1:] = [np.take_along_axis(x, best, 1) for x in (scores, octaves, lags + shifts, heights)]
    return found


def _best_path(scores: Floats, octaves: Floats) -> Integers:
    """Each frame's candidate, by the Viterbi algorithm."""
    costs = SETTINGS.jump_cost * np.abs(octaves[1:, :, None] - octaves[:-1, None, :]).astype(np.float64)
    costs[:, 0, 1:] = costs[:, 1:, 0] = SETTINGS.switch_cost
    totals = scores.astype(np.float64)
    for t, cost in enumerate(costs):
        totals[t + 1] += (totals[t] - cost).max(axis=1)
    path = [int(totals[-1].argmax())]
    for origins in (totals[:-1, None] - costs).argmax(axis=2)[::-1].tolist():
        path.append(origins[path[-1]])
    return np.array(path[::-1])


def _best_combs(windows: Floats, periods: Floats, widths: Integers) -> tuple[Integers, Floats]:
    """The phase of each window's comb with the widest gap between its centroids, and their midpoint."""
    count, size = windows.shape
    rows = np.arange(count)[:, None]
    places = np.arange(size)
    phases = np.ceil(periods).astype(int)[:, None]
    folded = (
        rows * size + (places - np.floor(places / periods[:, None]) * periods[:, None]).astype(int)
    ).ravel()
    tried = np.arange(phases.max())
    taper = np.hanning(size)

    def inside_and_outside(values: Floats) -> tuple[Floats, Floats]:
        sums = np.bincount(folded, values.ravel(), count * size).reshape(count, size)
        running = np.zeros((count, len(tried) + widths.max() + 1))
        np.cumsum(sums[rows, places[: running.shape[1] - 1] % phases], axis=1, out=running[:, 1:])
        inside = running[rows, tried + widths[:, None]] - running[:, : len(tried)]
        return inside, running[rows, phases] - inside

    masses = inside_and_outside(windows * taper)
    weights = inside_and_outside(np.broadcast_to(taper, windows.shape))
    inside, outside = masses[0] / weights[0], masses[1] / weights[1]
    best = np.where(tried < phases, inside - outside, -np.inf).argmax(axis=1)
    return best, (inside + outside)[rows[:, 0], best] / 2


def _pulses(magnitudes: Floats, periods: Floats) -> Integers:
    """The index of the greatest magnitude under each tooth of each voiced frame's comb."""
    size = SETTINGS.comb_window
    hop = SETTINGS.hop
    voiced = np.flatnonzero(periods)
    if not len(voiced):
        return voiced
    starts = SETTINGS.padding + voiced * hop + (SETTINGS.window - size) // 2
    periods = periods[voiced].astype(np.float64)
    widths = (SETTINGS.tooth * periods).astype(int)
    phases, midpoints = _best_combs(sliding_window_view(magnitudes, size)[starts], periods, widths)
    teeth = np.ceil(np.outer(periods, np.arange(size / periods.min()))).astype(int) + phases[:, None]
    frame, cycle = np.nonzero((teeth >= (size - hop) // 2 - widths[:, None]) & (teeth < (size + hop) // 2))
    firsts = starts[frame] + teeth[frame, cycle]
    under = sliding_window_view(magnitudes, widths.max())[firsts]
    found = firsts + np.where(np.arange(widths.max()) < widths[frame, None], under, -1).argmax(axis=1)
    strong = magnitudes[found] > midpoints[frame]
    kept = [-size]
    for pulse, period in zip(found[strong].tolist(), periods[frame[strong]].tolist(), strict=True):
        if pulse - kept[-1] > SETTINGS.least_spacing * period:
            kept.append(pulse)
    return np.array(kept)[1:]


def centroid_pitch(samples: ArrayLike) -> tuple[Floats, Floats, Integers, Floats]:
    padded, frames = kernel_arguments.centroid_pitch(samples)
    periods = heights = np.empty(0, np.float32)
    if frames:
        scores, octaves, lags, peaks = _candidates(*_correlations(padded, frames))
        chosen = np.arange(frames), _best_path(scores, octaves)
        periods = 4 * lags[chosen]
        heights = peaks[chosen]
    magnitudes = np.abs(padded)
    pulses = _pulses(magnitudes, periods)
    return periods, heights, pulses - SETTINGS.padding, magnitudes[pulses]
