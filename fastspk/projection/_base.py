"""What every projection shares: the transformer protocol and a little linear algebra."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from fastspk._blocks import blocks
from fastspk._checks import count
from fastspk._eigenvectors import eigenpairs, oriented
from fastspk._types import Floats
from fastspk.estimator import Estimator

if TYPE_CHECKING:
    from typing_extensions import Self


class Projection(Estimator, ABC):
    """A transformer. Its `n_components` is an upper bound, and `n_components_` what the data gave."""

    @abstractmethod
    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn the projection from `X` (n, features)."""

    @abstractmethod
    def transform(self, X: ArrayLike) -> Floats:
        """Project `X` (n, features) to (n, components). float32 stays float32."""

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Floats:
        """`fit`, then `transform` of the same rows."""
        return self.fit(X, y).transform(X)


def component_limit(n_components: int | None, available: int) -> int:
    """The components asked for, or those available if they are fewer or none was asked."""
    return available if n_components is None else min(count("n_components", n_components), available)


def column_means(X: Floats) -> Floats:
    """In the type of `X`. A product sums narrow rows several times as fast as `mean` does."""
    sums = [np.ones(len(block), X.dtype) @ (block - X[0]) for block in blocks(X)]
    return (X[0] + np.sum(sums, axis=0, dtype=np.float64) / len(X)).astype(X.dtype)


def scatter(X: Floats, centre: Floats) -> Floats:
    """The sum of the outer products of the rows about `centre`, in float64 if `centre` is."""
    total = np.zeros((X.shape[1], X.shape[1]))
    for block in blocks(X):
        deviations = block - centre
        total += deviations.T @ deviations
    return total


def principal_axes(X: Floats, centre: Floats) -> tuple[Floats, Floats]:
    """The min(n, features) leading eigenpairs of `scatter(X, centre)`, through the smaller side of `X`."""
    if len(X) >= X.shape[1]:
        values, axes = eigenpairs(scatter(X, centre))
        return np.maximum(values, 0), axes
    axes, singular_values, _ = np.linalg.svd((X - centre).T, full_matrices=False)
    return singular_values**2, oriented(axes)


def project(X: Floats, mean: Floats, directions: Floats) -> Floats:
    """(X - mean) @ directions in the type of `X`. Centring comes first, or float32 would cancel."""
    mean, directions = mean.astype(X.dtype, copy=False), directions.astype(X.dtype, copy=False)
    return np.concatenate([(block - mean) @ directions for block in blocks(X)])
