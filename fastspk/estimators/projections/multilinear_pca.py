"""Multilinear principal component analysis of matrix samples."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common.checks import count, stopping_rule
from fastspk.common.eigenvectors import eigenpairs
from fastspk.common.types import Floats
from fastspk.estimators.base import training_rows
from fastspk.estimators.projections.projection import (
    Projection,
    column_means,
    component_limit,
    principal_axes,
)


class MultilinearPCA(Projection):
    """One projection for the rows of a matrix sample and one for its columns: S -> U (S - mean) V.T.

    Samples come as (n, rows, columns) or flat as (n, rows * columns), and leave flat.

    Args:
        n_components: The most (rows, columns) to keep. One number bounds both; None keeps all.
        n_rows: The rows of a sample, where `fit` is given flat ones.
        max_iter: The most rounds of solving for each side in turn.
        tol: The relative gain in kept variance at convergence.

    Attributes:
        mean_: (rows, columns)
        row_components_: U (rows kept, rows), orthonormal.
        column_components_: V (columns kept, columns), orthonormal.
        n_components_: The width of the output, rows kept * columns kept.
        n_iter_: The rounds run.
    """

    def __init__(
        self,
        n_components: tuple[int, int] | int | None = None,
        *,
        n_rows: int = 1,
        max_iter: int = 100,
        tol: float = 1e-6,
    ) -> None:
        self.n_components = n_components
        self.n_rows = n_rows
        self.max_iter = max_iter
        self.tol = tol

    def _fit(self, X: ArrayLike, y: ArrayLike | None) -> None:
        flat, shape = _flattened(X)
        X = training_rows(flat, at_least=2)
        n_rows = shape[0] if shape else count("n_rows", self.n_rows)
        if X.shape[1] % n_rows:
            raise ValueError(f"X has {X.shape[1]} features, which n_rows={n_rows} does not divide")
        mean = column_means(X)
        if len(X) > X.shape[1]:
            # Only the scatter matters, and its scaled axes are fewer samples with the same scatter.
            values, axes = principal_axes(X, mean)
            samples = (axes * np.sqrt(values)).T
        else:
            samples = X - mean
        left, right = self._alternate(samples.reshape(len(samples), n_rows, -1))
        self.mean_ = mean.reshape(n_rows, -1)
        self.row_components_ = np.ascontiguousarray(left.T, X.dtype)
        self.column_components_ = np.ascontiguousarray(right.T, X.dtype)
        self.n_components_ = left.shape[1] * right.shape[1]
        self.n_features_in_ = X.shape[1]

    def _transform(self, X: ArrayLike) -> Floats:
        flat, shape = _flattened(X)
        X = self._finite_rows(flat)
        if shape and shape != self.mean_.shape:
            raise ValueError(f"the samples of X must have shape {self.mean_.shape}, not {shape}")
        samples = X.reshape(len(X), *self.mean_.shape) - self.mean_.astype(X.dtype)
        narrow = np.tensordot(samples, self.column_components_.T.astype(X.dtype), axes=1)
        return (self.row_components_.astype(X.dtype) @ narrow).reshape(len(X), self.n_components_)

    def _alternate(self, samples: Floats) -> tuple[Floats, Floats]:
        """Each side's axes are the best for the samples as the other side's leave them."""
        max_iter, tol = stopping_rule(self.max_iter, self.tol)
        wanted = (
            self.n_components if isinstance(self.n_components, tuple | list) else (self.n_components,) * 2
        )
        if len(wanted) != 2:
            raise ValueError(f"n_components must be a number or a pair, not {self.n_components!r}")
        n_left, n_right = map(component_limit, wanted, samples.shape[1:])
        right: Floats = np.eye(samples.shape[2])
        previous = 0.0
        for iteration in range(1, max_iter + 1):
            self.n_iter_ = iteration
            left, _ = _last_mode_axes((samples @ right).mT, n_left)
            right, kept = _last_mode_axes(left.T @ samples, n_right)
            if tol and kept - previous <= tol * kept:
                break
            previous = kept
        else:
            self._warn_unconverged(max_iter, tol)
        return left, right


def _flattened(X: ArrayLike) -> tuple[ArrayLike, tuple[int, ...]]:
    """The samples as rows, and their shape if they came as matrices."""
    samples = np.asarray(X)
    if samples.ndim != 3:
        return X, ()
    n, rows, columns = samples.shape
    return samples.reshape(n, rows * columns), (rows, columns)


def _last_mode_axes(samples: Floats, n_axes: int) -> tuple[Floats, float]:
    """The leading axes of the samples' last mode, as columns, and the scatter that they keep."""
    fibres = samples.reshape(-1, samples.shape[-1])
    values, axes = eigenpairs(fibres.T @ fibres)
    return axes[:, :n_axes], float(values[:n_axes].sum())
