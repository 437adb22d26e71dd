"""The entropy detector as published, to compare with."""

import numpy as np

from fastspk.common.backends import kernels_for
from fastspk.common.types import Floats, Mask
from fastspk.frontend.spectrum import FFT_SIZE, HOP, WINDOW

# The paper's "white noise with small amplitude", against the clip's root mean square.
_DITHER = 0.01
# Two Gaussians in one dimension have settled well before this.
_EM_STEPS = 30
# In nats squared. It keeps a Gaussian from collapsing on frames that are all alike.
_LEAST_VARIANCE = 1e-6


def _two_gaussian_threshold(values: Floats, backend: str) -> float:
    """Where, between their means, two Gaussians fitted by EM are equally probable."""
    kernels = kernels_for(backend)
    column = values[:, None].astype(np.float64)
    weights = np.full(2, 0.5)
    means = np.quantile(column, [0.25, 0.75], axis=0)
    variances = np.full((2, 1), column.var() + _LEAST_VARIANCE)
    for _ in range(_EM_STEPS):
        posteriors = kernels.gmm_posteriors(column, weights, means, variances) + np.finfo(float).eps
        weights = posteriors.mean(axis=0)
        shares = posteriors / posteriors.sum(axis=0)
        means = shares.T @ column
        variances = (shares * (column - means.T) ** 2).sum(axis=0)[:, None] + _LEAST_VARIANCE
    between = np.linspace(means[0], means[1], 256)
    posteriors = kernels.gmm_posteriors(between, weights, means, variances)
    return float(between[np.abs(posteriors[:, 0] - 0.5).argmin(), 0])


def paper_vad(samples: Floats, backend: str) -> tuple[Mask, Floats, Floats, Floats]:
    """The detector as published (eq. 2 and 3), with the results of `entropy_vad`."""
    if len(samples) < WINDOW:
        return np.empty(0, bool), np.empty(0), np.empty(0), np.empty(0)
    noise = np.random.default_rng(0).standard_normal(len(samples), np.float32)
    dithered = samples / (samples.std() or 1) + _DITHER * noise
    bins = np.eye(FFT_SIZE // 2 + 1)[1:]
    power = kernels_for(backend).band_power(dithered, np.hanning(WINDOW), HOP, bins)
    white = power / np.sqrt(power).mean(axis=0) ** 2
    shares = np.maximum(white / white.sum(axis=1, keepdims=True), np.finfo(np.float32).tiny)
    entropy = -(shares * np.log(shares)).sum(axis=1)
    evidence = np.log(len(bins)) - entropy
    threshold = _two_gaussian_threshold(evidence, backend)
    return evidence > threshold, entropy, evidence, np.full(len(power), threshold)
