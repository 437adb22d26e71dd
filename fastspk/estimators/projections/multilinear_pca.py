"""Multilinear principal component analysis of matrix samples."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common.checks import count, finite, stopping_rule
from fastspk.common.types import Floats
from fastspk.estimators.base import training_rows
from fastspk.estimators.projections.projection import (
    Projection,
    column_means,
    component_limit,
    leading_axes,
    mean_and_scatter,
    project,
)

# The scatter of the samples' last mode, after some axes have shortened the other.
type Side = Callable[[Floats], Floats]
# Up to so many rows, one product with both projections at once is the quicker way.
_FEW_ROWS = 8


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
        X = training_rows(flat, at_least=2, as_given=True)
        n_rows = shape[0] if shape else count("n_rows", self.n_rows)
        if X.shape[1] % n_rows:
            raise ValueError(f"X has {X.shape[1]} features, which n_rows={n_rows} does not divide")
        shape = n_rows, X.shape[1] // n_rows
        if len(X) > X.shape[1]:
            mean, scatter = mean_and_scatter(X)
            sums = scatter.reshape(*shape, *shape)
            sides = [partial(_scatter_of_sums, each) for each in (sums.transpose(1, 0, 3, 2), sums)]
        else:
            mean = column_means(finite("X", X, (None, None)))
            samples = (X - mean).reshape(len(X), *shape)
            sides = [partial(_scatter_of_samples, each) for each in (samples.mT, samples)]
        left, right = self._alternate(sides[0], sides[1], shape)
        self.mean_ = mean.reshape(shape).astype(X.dtype)
        self.row_components_ = np.ascontiguousarray(left.T, X.dtype)
        self.column_components_ = np.ascontiguousarray(right.T, X.dtype)
        self.n_components_ = left.shape[1] * right.shape[1]
        self.n_features_in_ = X.shape[1]

    def _transform(self, X: ArrayLike) -> Floats:
        flat, shape = _flattened(X)
        X = self._rows(flat, any_order=True)
        if shape and shape != self.mean_.shape:
            raise ValueError(f"the samples of X must have shape {self.mean_.shape}, not {shape}")
        if len(self.mean_) <= _FEW_ROWS:
            return project(X, self.mean_.ravel(), np.kron(self.row_components_, self.column_components_).T)
        samples = finite("X", X, (None, None)).reshape(len(X), *self.mean_.shape) - self.mean_.astype(X.dtype)
        narrow = np.tensordot(samples, self.column_components_.T.astype(X.dtype), axes=1)
        return (self.row_components_.astype(X.dtype) @ narrow).reshape(len(X), self.n_components_)

    def _alternate(self, of_rows: Side, of_columns: Side, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
        """Each side's axes are the best for the samples as the other side's leave them."""
        max_iter, tol = stopping_rule(self.max_iter, self.tol)
        wanted = (
            self.n_components if isinstance(self.n_components, tuple | list) else (self.n_components,) * 2
        )
        if len(wanted) != 2:
            raise ValueError(f"n_components must be a number or a pair, not {self.n_components!r}")
        n_left, n_right = map(component_limit, wanted, shape, strict=False)
        right: Floats = np.eye(shape[1])
        previous = 0.0
        for iteration in range(1, max_iter + 1):
            self.n_iter_ = iteration
            left = leading_axes(of_rows(right), n_left)[1]
            values, right = leading_axes(of_columns(left), n_right)
            kept = float(values.sum())
            # With a side kept whole, the other's first answer is final.
            if tol and (kept - previous <= tol * kept or n_left == shape[0]):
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


def _scatter_of_samples(samples: Floats, axes: Floats) -> Floats:
    fibres = (axes.T @ samples).reshape(-1, samples.shape[-1])
    return fibres.T @ fibres


def _scatter_of_sums(products: Floats, axes: Floats) -> Floats:
    """The same from the (rows, columns, rows, columns) sums of many samples' products."""
    return np.einsum("iajb,ij->ab", products, axes @ axes.T)
