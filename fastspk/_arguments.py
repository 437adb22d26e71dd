"""Argument checks that the compiled kernels and their NumPy reference share.

Each function returns the kernel's arrays as it needs them: C-contiguous, aligned and of one
floating type, which is float32 if the data is and float64 otherwise.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fastspk._types import Floats, Integers, Mask

PENALTIES = ("l2", "l1")
# The frame network's first layer reads WIDTH frames at every STRIDE-th one. The second reads TAPS of its
# outputs, DILATION apart, so a position sees FIELD frames: 120 ms.
STRIDE, WIDTH, TAPS, DILATION = 2, 4, 3, 2
REACH = (TAPS - 1) * DILATION
FIELD = WIDTH + REACH * STRIDE
# Loose enough for a Gram matrix that was centred in float32.
_SYMMETRY_TOLERANCE = 1e-2


@lru_cache(maxsize=4096)
def _has_shape(actual: tuple[int, ...], wanted: tuple[int | None, ...]) -> bool:
    return len(actual) == len(wanted) and all(n in (None, m) for n, m in zip(wanted, actual, strict=True))


def floats(
    name: str, value: ArrayLike, shape: tuple[int | None, ...], dtype: DTypeLike | None = None
) -> Floats:
    """`value` as an array of the given shape, in which None stands for any length."""
    array = np.asarray(value)
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    if not _has_shape(array.shape, shape):
        expected = ", ".join("any" if n is None else str(n) for n in shape)
        raise ValueError(f"{name} must have shape ({expected}), not {array.shape}")
    array = np.ascontiguousarray(array, dtype or (np.float32 if array.dtype.char == "f" else np.float64))
    return array if array.flags.aligned else array.copy()


def finite(
    name: str, value: ArrayLike, shape: tuple[int | None, ...], dtype: DTypeLike | None = None
) -> Floats:
    """As `floats`, and free of NaN and infinity."""
    array = floats(name, value, shape, dtype)
    # One BLAS pass with no temporary; only a sum that overflows needs the slow look.
    if not math.isfinite(np.vdot(array, array)) and not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return array


def number(name: str, value: Any, *, zero: bool = False) -> float:
    """A finite number above zero, or from zero up if `zero` is set."""
    if not (math.isfinite(value) and (value >= 0 if zero else value > 0)):
        raise ValueError(f"{name} must be finite and {'at least' if zero else 'above'} 0, not {value!r}")
    return float(value)


def square(name: str, value: ArrayLike) -> Floats:
    """A square matrix. These are large, so the kernel looks for NaN in its own first pass."""
    array = floats(name, value, (None, None))
    if array.shape[0] != array.shape[1] or not array.size:
        raise ValueError(f"{name} must be a square matrix with at least one row, not of shape {array.shape}")
    return array


def _rows(name: str, value: ArrayLike, columns: int | None = None, dtype: DTypeLike | None = None) -> Floats:
    array = finite(name, value, (None, columns), dtype)
    if not array.size:
        raise ValueError(f"{name} needs at least one row and one column, but has shape {array.shape}")
    return array


def rbf_gram(X: ArrayLike, Y: ArrayLike | None, gamma: float) -> tuple[Floats, Floats, float]:
    X = finite("X", X, (None, None))
    if Y is None:
        return X, X, number("gamma", gamma, zero=True)
    Y = finite("Y", Y, (None, X.shape[1]))
    dtype = np.promote_types(X.dtype, Y.dtype)
    return X.astype(dtype, copy=False), Y.astype(dtype, copy=False), number("gamma", gamma, zero=True)


def rbf_project(
    X: ArrayLike, basis: ArrayLike, coefficients: ArrayLike, gamma: float
) -> tuple[Floats, Floats, Floats, float]:
    X = finite("X", X, (None, None))
    basis = _rows("basis", basis, X.shape[1], X.dtype)
    coefficients = finite("coefficients", coefficients, (len(basis), None), X.dtype)
    return X, basis, coefficients, number("gamma", gamma, zero=True)


def top_eigenpairs(A: ArrayLike, k: int) -> tuple[Floats, int]:
    A, k = square("A", A), operator.index(k)
    if not 1 <= k <= len(A):
        raise ValueError(f"k must be from 1 to {len(A)}, the size of A, not {k}")
    # A symmetric matrix maps a vector alike from both sides: two passes, where A - A.T would be slow.
    probe = np.cos(np.arange(len(A), dtype=A.dtype) ** 2)
    with np.errstate(all="ignore"):
        left, right = probe @ A, A @ probe
        asymmetry = np.abs(left - right).max()
    if not math.isfinite(asymmetry):
        raise ValueError("A holds NaN or infinity")
    if asymmetry > _SYMMETRY_TOLERANCE * np.abs(right).max():
        raise ValueError("A must be symmetric")
    return A, k


def fobos_step(
    W: ArrayLike, X: ArrayLike, y: ArrayLike, step: float, alpha: float, penalty: str
) -> tuple[Floats, Floats, Integers, float, float]:
    X = _rows("X", X)
    W = _rows("W", W, X.shape[1], X.dtype)
    y = np.asarray(y)
    if y.shape != (len(X),) or y.dtype.kind not in "iu":
        raise ValueError(
            f"y must be {len(X)} integers, one for each row of X, not {y.dtype} of shape {y.shape}"
        )
    if y.min() < 0 or y.max() >= len(W):
        raise ValueError(f"y must be class indices from 0 to {len(W) - 1}, but spans {y.min()} to {y.max()}")
    if penalty not in PENALTIES:
        raise ValueError(f"penalty must be one of {PENALTIES}, not {penalty!r}")
    return W, X, y.astype(np.int64), number("step", step, zero=True), number("alpha", alpha, zero=True)


def gmm(
    X: ArrayLike, weights: ArrayLike, means: ArrayLike, variances: ArrayLike
) -> tuple[Floats, Floats, Floats, Floats]:
    X = finite("X", X, (None, None))
    means = _rows("means", means, X.shape[1], X.dtype)
    weights = finite("weights", weights, (len(means),), X.dtype)
    variances = finite("variances", variances, means.shape, X.dtype)
    if weights.min() < 0 or not weights.any():
        raise ValueError("weights must be at least 0, and not all 0")
    if variances.min() <= 0:
        raise ValueError("variances must be above 0")
    return X, weights, means, variances


def quantised_product(X: ArrayLike, codes: ArrayLike, scales: ArrayLike) -> tuple[Floats, Integers, Floats]:
    X, codes = finite("X", X, (None, None)), np.ascontiguousarray(codes)
    if codes.dtype != np.int8 or codes.shape[1:] != X.shape[1:]:
        raise ValueError(
            f"codes must be int8 of shape (any, {X.shape[1]}), not {codes.dtype} of {codes.shape}"
        )
    return X, codes, finite("scales", scales, (len(codes),), X.dtype)


def log_spectra(power: ArrayLike, gains: ArrayLike, loud: float) -> tuple[Floats, Floats, float]:
    power = _rows("power", power)
    if not loud <= 1:
        raise ValueError(f"loud must be at most 1, not {loud!r}")
    return power, floats("gains", gains, power.shape[1:], power.dtype), float(loud)


def cepstra(
    spectra: ArrayLike, frames: ArrayLike, transform: ArrayLike, slopes: int
) -> tuple[Floats, Integers, Floats, int]:
    spectra, frames = _rows("spectra", spectra), np.asarray(frames)
    transform = floats("transform", transform, (spectra.shape[1], None), spectra.dtype)
    if frames.ndim != 1 or frames.dtype.kind not in "iu" or (frames.astype(np.uint64) >= len(spectra)).any():
        raise ValueError(f"frames must be a vector of indices from 0 to {len(spectra) - 1}")
    if not 0 <= operator.index(slopes) <= transform.shape[1]:
        raise ValueError(f"slopes must be from 0 to {transform.shape[1]}, not {slopes}")
    return spectra, np.ascontiguousarray(frames, np.int64), transform, slopes


def network_pool(
    spectra: ArrayLike, loud: ArrayLike, layers: Sequence[tuple[ArrayLike, ArrayLike]]
) -> tuple[Floats, Mask, list[tuple[Floats, Floats]]]:
    spectra, loud = _rows("spectra", spectra), np.ascontiguousarray(loud, bool)
    if len(spectra) < FIELD or loud.shape != spectra.shape[:1]:
        raise ValueError(
            f"spectra needs {FIELD} frames and loud a flag for each, not {len(spectra)} and {loud.shape}"
        )
    checked, units = [], spectra.shape[1]
    for reads, (weights, bias) in zip((WIDTH, TAPS, 1), layers, strict=True):
        weights = floats("weights", weights, (reads * units, None), spectra.dtype)
        units = weights.shape[1]
        checked.append((weights, floats("bias", bias, (units,), spectra.dtype)))
    return spectra, loud, checked


def band_power(
    samples: ArrayLike, window: ArrayLike, hop: int, filters: ArrayLike
) -> tuple[Floats, Floats, int, Floats]:
    samples = finite("samples", samples, (None,))
    window = finite("window", window, (None,), samples.dtype)
    filters = _rows("filters", filters, None, samples.dtype)
    size = 2 * (filters.shape[1] - 1)
    if size < 32 or size & (size - 1):
        raise ValueError(f"filters must have 2**n + 1 columns, 17 or more, not {filters.shape[1]}")
    if not 1 <= len(window) <= size:
        raise ValueError(f"window must have from 1 to {size} samples, the FFT size, not {len(window)}")
    if operator.index(hop) < 1:
        raise ValueError(f"hop must be at least 1, not {hop}")
    return samples, window, hop, filters


class VadSettings(NamedTuple):
    """What both forms of `entropy_vad` decide by. Lengths are in frames of 10 ms."""

    # Bands are summed into this many groups, each wide enough for its noise power to be steady.
    groups: int = 16
    # The noise floor is the least power this near: even fast speech dips within that time.
    floor_reach: int = 160
    # Peaks are the greatest this near: longer than a pause, shorter than a conversation.
    peak_reach: int = 1000
    # A frame this far below the loudest is digital silence, which says nothing of the noise.
    silence: float = 1e-9
    # Nor do the frames whose averages and windows reach into it.
    silence_reach: int = 6
    # White noise added to each group, as a share of the peak power. Fainter detail is not speech.
    faint: float = 2e-6
    # Rumble swings more than other noise, so the lowest group's floor is raised by this factor.
    rumble: float = 1.6
    # Decibels of evidence for each nat by which the entropy falls short of noise's.
    entropy_weight: float = 2.5
    # Steady noise stays under this evidence (dB).
    least_threshold: float = 4.0
    # Noise that varies does not, so the threshold rises to this share of the peak evidence.
    peak_share: float = 0.3
    # Shorter gaps lie inside a word.
    gap: int = 15
    # In most pairs of speech frames `lag` apart, the whitened spectra differ by this share of their
    # sum. In a tone or a burst of noise they do not.
    least_change: float = 0.16
    lag: int = 6
    # Word endings fade into noise: a frame of hangover for every so many dB that the peak
    # evidence is short of `clear`. Onsets are sharper and get half as much.
    fade: float = 2.5
    clear: float = 44.0


VAD_SETTINGS = VadSettings()


def entropy_vad(power: ArrayLike) -> Floats:
    power = finite("power", power, (None, None), np.float32)
    if not power.shape[1] or power.shape[1] % VAD_SETTINGS.groups:
        raise ValueError(f"power must have a multiple of {VAD_SETTINGS.groups} bands, not {power.shape[1]}")
    return power


class PitchSettings(NamedTuple):
    """What both forms of `centroid_pitch` decide by. Periods are sought at 4 kHz, and pulses at 16 kHz."""

    # The spectrogram's framing at 16 kHz.
    window: int = 410
    hop: int = 160
    # Zeros on each side of the samples, so that no window needs a bounds check.
    padding: int = 512
    # Correlations start at this lag and number 64, which puts their peaks between 60 and 670 Hz.
    first_lag: int = 5
    lags: int = 64
    # A correlation sums this many hops. It starts `lead` samples (4 kHz) before the frame's middle,
    # which centres it at a middling pitch.
    hops: int = 3
    lead: int = 72
    # Subtracting a mean this long (4 kHz) removes rumble and spares the lowest voices.
    rumble_span: int = 41
    # This share of the loudest frame's energy is added to all, so that silence correlates with nothing.
    energy_floor: float = 1e-7
    # Peaks kept for each frame, and the height under which one could never win.
    candidates: int = 4
    least_height: float = 0.2
    # Every multiple of the period correlates, so each octave down costs this much.
    octave_cost: float = 0.03
    # What "unvoiced" scores. It gains up to `quiet_bonus` as the frame's amplitude falls from
    # `quiet` times the loudest frame's to nothing.
    voicing: float = 0.55
    quiet: float = 0.06
    quiet_bonus: float = 1.0
    # The costs of moving an octave between frames, and of starting or stopping the voice.
    jump_cost: float = 0.5
    switch_cost: float = 0.2
    # The centroid search's Hann window holds about two of the longest periods.
    comb_window: int = 512
    # A comb's teeth cover this share of the period.
    tooth: float = 0.25
    # Neighbouring frames may find the same cycle. Pulses nearer than this share of a period are one.
    least_spacing: float = 0.6


PITCH_SETTINGS = PitchSettings()


def centroid_pitch(samples: ArrayLike) -> tuple[Floats, int]:
    """The samples as float32, less their mean and padded, and the number of frames."""
    samples, padding = finite("samples", samples, (None,), np.float32), PITCH_SETTINGS.padding
    padded = np.zeros(len(samples) + 2 * padding, np.float32)
    if len(samples):
        np.subtract(samples, samples.mean(), out=padded[padding:-padding])
    return padded, max((len(samples) - PITCH_SETTINGS.window) // PITCH_SETTINGS.hop + 1, 0)
