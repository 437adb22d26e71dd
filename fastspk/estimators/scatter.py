"""Covariances between and within speakers, gathered in one pass over any number of vectors."""

import numpy as np

from fastspk.common.eigenvectors import eigenpairs, oriented
from fastspk.common.forks import loading
from fastspk.common.types import Floats, Integers

# Rows wait until there are about this many, or adding their products would be bound by memory.
_PENDING_ROWS = 1024
# Rounds of subspace iteration. The spectrum is flat, so a rough subspace serves as well as the exact one.
_POWER_ROUNDS = 2
# The share of the covariance within classes that ranks the directions in which no classes differ.
_FILL = 0.05
# Far above float32 rounding, as a share of the mean square, for classes that have no spread.
_LEAST_RIDGE = 1e-3


class Scatter:
    """Running sums of labelled vectors and of their outer products."""

    def __init__(self, classes: int, dimensions: int) -> None:
        self._counts = np.zeros(classes)
        self._sums = np.zeros((classes, dimensions), np.float32)
        self._products = np.zeros((dimensions, dimensions), np.float32)
        self._pending: list[tuple[Floats, Integers]] = []
        self._pending_rows = 0

    def add(self, vectors: Floats, labels: Integers) -> None:
        self._pending.append((vectors, labels))
        self._pending_rows += len(vectors)
        if self._pending_rows >= _PENDING_ROWS:
            self._flush()

    def totals(self) -> tuple[Floats, Floats]:
        """Each class's number of vectors, and their sum."""
        self._flush()
        return self._counts, self._sums

    def _flush(self) -> None:
        if not self._pending:
            return
        (rows, labels) = map(np.concatenate, zip(*self._pending, strict=True))
        self._pending, self._pending_rows = [], 0
        classes, counts = np.unique(labels, return_counts=True)
        self._sums[classes] += (classes[:, None] == labels).astype(rows.dtype) @ rows
        self._counts[classes] += counts
        self._products += rows.T @ rows

    def covariances(self) -> tuple[Floats, Floats, Floats]:
        """The mean, and the covariances between and within classes."""
        self._flush()
        total = float(self._counts.sum())
        counts = np.maximum(self._counts, 1).astype(np.float32)[:, None]
        mean = self._sums.sum(axis=0) / total
        spread = (self._sums / counts - mean) * np.sqrt(counts * (self._counts > 0)[:, None] / total)
        between = spread.T @ spread
        return mean, between, self._products / total - np.outer(mean, mean) - between

    def discriminant(self, dimensions: int, shrinkage: float) -> tuple[Floats, Floats]:
        """The mean, and (at most `dimensions`, inputs) rows that whiten within classes and keep what differs.

        `shrinkage` times its mean eigenvalue is added to the covariance within classes. With few classes,
        the directions past theirs are the others in which vectors vary most, so a stranger has room.
        """
        with loading:
            from scipy.linalg import cholesky, qr, solve_triangular

        mean, between, within = self.covariances()
        wanted = between + _FILL * within
        floor = _LEAST_RIDGE * (np.trace(between) + np.trace(within) + mean @ mean)
        within.flat[:: len(within) + 1] += (shrinkage * np.trace(within) + floor) / len(within)
        root = cholesky(within, lower=True, overwrite_a=True)
        whitened = solve_triangular(root, solve_triangular(root, wanted, lower=True).T, lower=True)

        shape = len(whitened), min(2 * dimensions, len(whitened))
        subspace = np.random.default_rng(0).standard_normal(shape, np.float32)
        for _ in range(_POWER_ROUNDS):
            subspace = qr(whitened @ (whitened @ subspace), mode="economic")[0]
        axes = subspace @ eigenpairs(subspace.T @ whitened @ subspace, dimensions)[1]
        return mean, oriented(solve_triangular(root, axes, lower=True, trans="T")).T
