"""The few rounds of k-means that put EM in a good basin."""

import math

import numpy as np

from fastspk.common.batching import blocks
from fastspk.common.types import Floats

_LLOYD_ROUNDS = 4


def k_means(rows: Floats, k: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Centroids (k, features) of centred rows, and the variance (features,) that is left about them."""
    centroids = rows[_spread_out(rows, k, rng)]
    for _ in range(_LLOYD_ROUNDS):
        bias = np.square(centroids).sum(axis=1) / 2
        nearest = np.concatenate([(block @ centroids.T - bias).argmax(axis=1) for block in blocks(rows)])
        sums = np.stack([np.bincount(nearest, column, k) for column in rows.T], axis=1)
        sizes = np.bincount(nearest, minlength=k)[:, None]
        np.divide(sums, sizes, out=centroids, where=sizes > 0)
    return centroids, np.square(rows - centroids[nearest]).mean(axis=0)


def _spread_out(rows: Floats, k: int, rng: np.random.Generator) -> list[int]:
    """Greedy k-means++: each seed is the best of a few rows drawn by squared distance from the rest."""
    norms = np.square(rows).sum(axis=1)
    seeds: list[int] = []
    distances = np.full(len(rows), 4 * norms.max())  # no two rows are further apart
    for draws in rng.random((k, 2 + int(math.log(k)))):
        cumulative = distances.cumsum(dtype=np.float64)
        candidates = np.searchsorted(cumulative, draws * cumulative[-1])
        trials = np.clip(-2 * rows[candidates] @ rows.T + norms + norms[candidates, None], 0, distances)
        best = trials.sum(axis=1).argmin()
        seeds.append(int(candidates[best]))
        distances = trials[best]
    return seeds
