"""What every projection shares: the transformer protocol and a little linear algebra."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastspk.common.batching import blocks
from fastspk.common.checks import choice, count
from fastspk.common.eigenvectors import eigenpairs, oriented
from fastspk.common.forks import loading
from fastspk.common.types import Floats
from fastspk.estimators.base import Estimator

if TYPE_CHECKING:
    from typing_extensions import Self

_CONTAINERS = ("default", "pandas", "polars")


class Projection(Estimator, ABC):
    """A transformer. Its `n_components` is an upper bound, and `n_components_` what the data gave."""

    n_components_: int

    @abstractmethod
    def _fit(self, X: ArrayLike, y: ArrayLike | None) -> None: ...

    @abstractmethod
    def _transform(self, X: ArrayLike) -> Floats: ...

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn the projection from `X` (n, features) and, for a discriminant, the labels `y` (n,)."""
        self._fit(X, y)
        vars(self).pop("feature_names_in_", None)
        if names := _column_names(X):
            self.feature_names_in_ = np.array(names, object)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Project `X` (n, features) to (n, components). float32 stays float32."""
        self._check_names("X.columns", _column_names(X))
        projected = self._transform(X)
        container = self._container()
        if container == "default":
            return projected
        with loading:
            table = import_module(container).DataFrame
        names = self.get_feature_names_out().tolist()
        if container == "polars":
            return table(projected, schema=names, orient="row")
        return table(projected, columns=names, index=X.index if isinstance(X, table) else None)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Make `transform` give an array ("default"), or a "pandas" or "polars" data frame."""
        if transform is not None:
            # Under the name that scikit-learn's `clone` copies.
            self._sklearn_output_config = {"transform": choice("transform", transform, _CONTAINERS)}
        return self

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> NDArray[np.object_]:
        """The output's column names, such as "kernelpca0". `input_features` is only checked."""
        self._require_fitted()
        if input_features is not None:
            self._check_names("input_features", list(input_features))
            if len(input_features) != self.n_features_in_:
                raise ValueError(f"input_features should have length equal to {self.n_features_in_}")
        return np.array([f"{type(self).__name__.lower()}{i}" for i in range(self.n_components_)], object)

    def _check_names(self, what: str, names: list[str]) -> None:
        if names and names != list(getattr(self, "feature_names_in_", names)):
            raise ValueError(f"{what} is not equal to feature_names_in_, the columns that fit was given")

    def _container(self) -> str:
        if hasattr(self, "_sklearn_output_config"):
            return self._sklearn_output_config["transform"]
        get_config = getattr(sys.modules.get("sklearn"), "get_config", None)
        return get_config()["transform_output"] if get_config else "default"

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Floats:
        """`fit`, then `transform` of the same rows."""
        return self.fit(X, y).transform(X)


def _column_names(X: ArrayLike) -> list[str]:
    names = list(getattr(X, "columns", ()))
    return names if all(isinstance(name, str) for name in names) else []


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
    mean = mean.astype(X.dtype, copy=False)
    directions = directions.astype(X.dtype, copy=False)
    return np.concatenate([(block - mean) @ directions for block in blocks(X)])
