"""Likelihoods, posteriors and sufficient statistics of a diagonal Gaussian mixture."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common import kernel_arguments
from fastspk.common.batching import blocks
from fastspk.common.checks import require_finite
from fastspk.common.types import Floats

# Posteriors below e^-60 are nothing, and as subnormal numbers they would slow every product.
_LOG_FLOOR = -60


def _checked(
    X: Floats, weights: Floats, means: Floats, variances: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    require_finite(X=X, weights=weights, means=means, variances=variances)
    if weights.min() < 0 or not weights.any():
        raise ValueError("weights must be at least 0, and not all 0")
    if variances.min() <= 0:
        raise ValueError("variances must be above 0")
    return X, weights, means, variances


def _evaluate(X: Floats, weights: Floats, means: Floats, variances: Floats) -> tuple[Floats, Floats, Floats]:
    """Each row's log-likelihood, its unnormalised posteriors and their sum."""
    centre = weights @ means / weights.sum()
    X, means = X - centre, means - centre
    with np.errstate(divide="ignore"):
        constants = np.log(weights) - 0.5 * (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=1)
    joint = np.hstack([X, X**2]) @ np.hstack([means / variances, -0.5 / variances]).T
    joint += constants
    peak = joint.max(axis=1, keepdims=True)
    joint -= peak
    odds = np.exp(np.maximum(joint, _LOG_FLOOR, out=joint), out=joint)
    total = odds.sum(axis=1, keepdims=True)
    return (peak + np.log(total))[:, 0], odds, total


def gmm_log_likelihood(X: ArrayLike, weights: ArrayLike, means: ArrayLike, variances: ArrayLike) -> Floats:
    return _evaluate(*_checked(*kernel_arguments.gmm(X, weights, means, variances)))[0]


def gmm_posteriors(X: ArrayLike, weights: ArrayLike, means: ArrayLike, variances: ArrayLike) -> Floats:
    _, odds, total = _evaluate(*_checked(*kernel_arguments.gmm(X, weights, means, variances)))
    return odds / total


def gmm_statistics(
    X: ArrayLike, weights: ArrayLike, means: ArrayLike, variances: ArrayLike, *, squares: bool = True
) -> tuple[float, Floats, Floats, Floats]:
    X, weights, means, variances = _checked(*kernel_arguments.gmm(X, weights, means, variances))
    centre = weights @ means / weights.sum()
    log_likelihood = 0.0
    counts = np.zeros((len(means), 1))
    first, second = np.zeros(means.shape), np.zeros(means.shape)
    # Each block is summed in the input's type, and then joins the float64 totals.
    for block in blocks(X):
        rows, posteriors, total = _evaluate(block, weights, means, variances)
        posteriors /= total
        log_likelihood += float(rows.sum(dtype=np.float64))
        counts[:, 0] += posteriors.sum(axis=0)
        first += posteriors.T @ (block - centre)
        if squares:
            second += posteriors.T @ (block - centre) ** 2
    offsets = means.astype(np.float64) - centre
    second = second - 2 * offsets * first + counts * offsets**2 if squares else second[:, :0]
    return log_likelihood, counts[:, 0], first - counts * offsets, second


def gmm_supervector(
    X: ArrayLike,
    lengths: ArrayLike,
    weights: ArrayLike,
    means: ArrayLike,
    variances: ArrayLike,
    *,
    relevance: float,
) -> Floats:
    X, lengths, weights, means, variances, relevance = kernel_arguments.gmm_supervector(
        X, lengths, weights, means, variances, relevance
    )
    _, odds, total = _evaluate(*_checked(X, weights, means, variances))
    centre = weights @ means / weights.sum()
    X, means = X - centre, means - centre
    cuts = lengths.cumsum()[:-1]
    metric = np.sqrt(weights[:, None] / variances)
    rows = []
    for frames, posteriors in zip(np.split(X, cuts), np.split(odds / total, cuts), strict=True):
        counts = posteriors.sum(axis=0)[:, None]
        shifts = ((posteriors.T @ frames - counts * means) / (counts + relevance) * metric).ravel()
        rows.append(shifts / (np.linalg.norm(shifts) + np.finfo(np.float32).tiny))
    return np.array(rows)
