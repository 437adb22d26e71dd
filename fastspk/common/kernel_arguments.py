"""Argument checks that the compiled kernels and their NumPy reference share.

Each function returns the kernel's arrays as it needs them: C-contiguous, aligned and of one
floating type, which is float32 if the data is and float64 otherwise. The values in them are left to each
C++ kernel and its twin: a look from here would give up the GIL once more for every array.
"""

import math
import operator
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fastspk.common.checks import SINGLE, finite, floats, number
from fastspk.common.convolutions import Convolution
from fastspk.common.kernel_settings import FIELD, PITCH_SETTINGS, TAPS, WIDTH, VadSettings
from fastspk.common.types import Floats, Integers, Mask

PENALTIES = ("l2", "l1")
# Loose enough for a Gram matrix that was centred in float32.
_SYMMETRY_TOLERANCE = 1e-2
# The longest rows whose sums stay within 32 bits.
_QUANTISED_COLUMNS = 1 << 17
_MOST_VAD_SETTING = 100_000


def square(name: str, value: ArrayLike) -> Floats:
    """A square matrix with at least one row."""
    array = floats(name, value, (None, None))
    if array.shape[0] != array.shape[1] or not array.size:
        raise ValueError(f"{name} must be a square matrix with at least one row, not of shape {array.shape}")
    return array


def _rows(name: str, value: ArrayLike, columns: int | None = None, dtype: DTypeLike | None = None) -> Floats:
    array = floats(name, value, (None, columns), dtype)
    if not array.size:
        raise ValueError(f"{name} needs at least one row and one column, but has shape {array.shape}")
    return array


def rbf_gram(X: ArrayLike, Y: ArrayLike | None, gamma: float) -> tuple[Floats, Floats, float]:
    X = floats("X", X, (None, None))
    if Y is None:
        return X, X, number("gamma", gamma, zero=True)
    Y = floats("Y", Y, (None, X.shape[1]))
    dtype = np.promote_types(X.dtype, Y.dtype)
    return X.astype(dtype, copy=False), Y.astype(dtype, copy=False), number("gamma", gamma, zero=True)


def rbf_project(
    X: ArrayLike, basis: ArrayLike, coefficients: ArrayLike, gamma: float
) -> tuple[Floats, Floats, Floats, float]:
    X = floats("X", X, (None, None))
    basis = _rows("basis", basis, X.shape[1], X.dtype)
    coefficients = floats("coefficients", coefficients, (len(basis), None), X.dtype)
    return X, basis, coefficients, number("gamma", gamma, zero=True)


def top_eigenpairs(A: ArrayLike, k: int) -> tuple[Floats, int]:
    A = square("A", A)
    k = operator.index(k)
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
    X = floats("X", X, (None, None))
    means = _rows("means", means, X.shape[1], X.dtype)
    weights = floats("weights", weights, (len(means),), X.dtype)
    return X, weights, means, floats("variances", variances, means.shape, X.dtype)


def quantised_product(X: ArrayLike, codes: ArrayLike, scales: ArrayLike) -> tuple[Floats, Integers, Floats]:
    X = floats("X", X, (None, None))
    codes = np.ascontiguousarray(codes)
    if codes.dtype != np.int8 or codes.shape[1:] != X.shape[1:]:
        raise ValueError(
            f"codes must be int8 of shape (any, {X.shape[1]}), not {codes.dtype} of {codes.shape}"
        )
    if X.shape[1] > _QUANTISED_COLUMNS:
        raise ValueError(f"rows are limited to {_QUANTISED_COLUMNS:,} numbers, not {X.shape[1]:,}")
    return X, codes, floats("scales", scales, (len(codes),), X.dtype)


def _lengths(lengths: ArrayLike, rows: int, least: int = 1) -> Integers:
    array = np.asarray(lengths)
    counts = array.tolist() if array.ndim == 1 and array.dtype.kind in "iu" else []
    if min(counts, default=0) < least or sum(counts) != rows:
        raise ValueError(f"lengths must be whole numbers from {least} up that add up to the {rows} rows")
    return array.astype(np.int64)


def gmm_supervector(
    X: ArrayLike,
    lengths: ArrayLike,
    weights: ArrayLike,
    means: ArrayLike,
    variances: ArrayLike,
    relevance: float,
) -> tuple[Floats, Integers, Floats, Floats, Floats, float]:
    X, weights, means, variances = gmm(X, weights, means, variances)
    return X, _lengths(lengths, len(X)), weights, means, variances, number("relevance", relevance)


def log_spectra(
    power: ArrayLike, lengths: ArrayLike, gains: ArrayLike, loud: float
) -> tuple[Floats, Integers, Floats, float]:
    power = _rows("power", power)
    if not loud <= 1:
        raise ValueError(f"loud must be at most 1, not {loud!r}")
    return (
        power,
        _lengths(lengths, len(power)),
        floats("gains", gains, power.shape[1:], power.dtype),
        float(loud),
    )


def cepstra(
    spectra: ArrayLike, lengths: ArrayLike, frames: ArrayLike, transform: ArrayLike, deltas: int
) -> tuple[Floats, Integers, Integers, Floats, int]:
    spectra = _rows("spectra", spectra)
    frames = np.asarray(frames)
    transform = floats("transform", transform, (spectra.shape[1], None), spectra.dtype)
    if frames.ndim != 1 or frames.dtype.kind not in "iu":
        raise ValueError(f"frames must be a vector of indices, not {frames.dtype} of shape {frames.shape}")
    if not 0 <= operator.index(deltas) <= transform.shape[1]:
        raise ValueError(f"deltas must be from 0 to {transform.shape[1]}, not {deltas}")
    return spectra, _lengths(lengths, len(spectra)), np.ascontiguousarray(frames, np.int64), transform, deltas


def network_pool(
    spectra: ArrayLike, lengths: ArrayLike, loud: ArrayLike, layers: Sequence[tuple[ArrayLike, ArrayLike]]
) -> tuple[Floats, Integers, Mask, list[tuple[Floats, Floats]]]:
    spectra = _rows("spectra", spectra)
    loud = np.ascontiguousarray(loud, bool)
    if loud.shape != spectra.shape[:1]:
        raise ValueError(f"loud must have a flag for each of {len(spectra)} frames, not shape {loud.shape}")
    checked = []
    units = spectra.shape[1]
    for reads, (weights, bias) in zip((WIDTH, TAPS, 1), layers, strict=True):
        weights = floats("weights", weights, (reads * units, None), spectra.dtype)
        units = weights.shape[1]
        checked.append((weights, floats("bias", bias, (units,), spectra.dtype)))
    return spectra, _lengths(lengths, len(spectra), FIELD), loud, checked


def convolutions(layers: Sequence[Convolution]) -> list[Convolution]:
    if any(np.asarray(layer.weights).dtype != np.int8 or np.ndim(layer.weights) != 2 for layer in layers):
        raise ValueError("a convolution's weights must be an int8 matrix")
    return [
        layer._replace(
            weights=np.ascontiguousarray(layer.weights),
            scales=floats("scales", layer.scales, (len(layer.weights),), SINGLE),
            bias=floats("bias", layer.bias, (None, len(layer.weights)), SINGLE),
        )
        for layer in layers
    ]


def network_input(
    spectra: ArrayLike, lengths: ArrayLike, loudness: ArrayLike
) -> tuple[Floats, Integers, Floats]:
    spectra = _rows("spectra", spectra, None, SINGLE)
    return spectra, _lengths(lengths, len(spectra)), floats("loudness", loudness, (len(spectra),), SINGLE)


def _writable(array: Floats) -> Floats:
    """To Numba, a read-only array is of another type."""
    return array if array.flags.writeable else array.copy()


def degrade(
    power: ArrayLike, curves: ArrayLike, levels: ArrayLike, fluctuations: ArrayLike, start: int
) -> tuple[Floats, Floats, Floats, Floats, int]:
    power = _rows("power", power, None, SINGLE)
    fluctuations = floats("fluctuations", fluctuations, (2, None, power.shape[1]), SINGLE)
    if not 0 <= operator.index(start) < fluctuations.shape[1]:
        raise ValueError(
            f"start must be one of the {fluctuations.shape[1]} rows of fluctuations, not {start}"
        )
    curves = floats("curves", curves, (4, power.shape[1]), SINGLE)
    levels = floats("levels", levels, (len(power),), SINGLE)
    return _writable(power), _writable(curves), _writable(levels), _writable(fluctuations), int(start)


def band_power(
    samples: ArrayLike, window: ArrayLike, hop: int, filters: ArrayLike
) -> tuple[Floats, Floats, int, Floats]:
    samples = floats("samples", samples, (None,))
    window = floats("window", window, (None,), samples.dtype)
    filters = _rows("filters", filters, None, samples.dtype)
    size = 2 * (filters.shape[1] - 1)
    if size < 32 or size & (size - 1):
        raise ValueError(f"filters must have 2**n + 1 columns, 17 or more, not {filters.shape[1]}")
    if not 1 <= len(window) <= size:
        raise ValueError(f"window must have from 1 to {size} samples, the FFT size, not {len(window)}")
    if operator.index(hop) < 1:
        raise ValueError(f"hop must be at least 1, not {hop}")
    return samples, window, hop, filters


def entropy_vad(power: ArrayLike, settings: VadSettings) -> Floats:
    if min(settings) <= 0 or max(settings) > _MOST_VAD_SETTING:
        raise ValueError(f"the detector's settings must be above 0 and at most {_MOST_VAD_SETTING:,}")
    power = finite("power", power, (None, None), np.float32)
    if not power.shape[1] or power.shape[1] % settings.groups:
        raise ValueError(f"power must have a multiple of {settings.groups} bands, not {power.shape[1]}")
    return _writable(power)


def centroid_pitch(samples: ArrayLike) -> tuple[Floats, int]:
    """The samples as float32, less their mean and padded, and the number of frames."""
    samples = finite("samples", samples, (None,), np.float32)
    padding = PITCH_SETTINGS.padding
    padded = np.zeros(len(samples) + 2 * padding, np.float32)
    if len(samples):
        np.subtract(samples, samples.mean(), out=padded[padding:-padding])
    return padded, max((len(samples) - PITCH_SETTINGS.window) // PITCH_SETTINGS.hop + 1, 0)
