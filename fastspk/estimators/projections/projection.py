"""What every projection shares: the transformer protocol and a little linear algebra."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastspk.common.backends import kernels_for
from fastspk.common.batching import blocks
from fastspk.common.checks import choice, count, require_finite
from fastspk.common.eigenvectors import eigenpairs, oriented
from fastspk.common.forks import loading
from fastspk.common.types import Floats
from fastspk.estimators.base import Estimator

_CONTAINERS = ("default", "pandas", "polars")
# The origin is near if the rows' mean square about it is at most this many times their variance.
_FAR = 16
# Rows that are enough to tell that.
_SAMPLE = 64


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
    """In float64. A product sums narrow rows several times as fast as `mean` does."""
    sums = [np.ones(len(block), X.dtype) @ (block - X[0]) for block in blocks(X)]
    return X[0] + np.sum(sums, axis=0, dtype=np.float64) / len(X)


def mean_and_scatter(X: Floats) -> tuple[Floats, Floats]:
    """In float64: the mean of the rows, and the sum of their outer products about it."""
    with np.errstate(all="ignore"):
        sums, products = _moments(blocks(X))
        mean = sums / len(X)
        total = products - np.outer(sums, mean)
        # Products about the origin need no pass that centres. They cancel only if the origin is far away.
        if np.isfinite(total).all() and (_FAR * total.diagonal() >= products.diagonal()).all():
            return mean, total
    require_finite(X=X)
    centre = column_means(X).astype(X.dtype)
    sums, products = _moments(block - centre for block in blocks(X))
    return centre + sums / len(X), products - np.outer(sums, sums / len(X))


def _moments(parts: Iterable[Floats]) -> tuple[Floats, Floats]:
    sums, products = np.zeros(1), np.zeros(1)
    for part in parts:
        sums, products = sums + np.ones(len(part), part.dtype) @ part, products + part.T @ part
    return sums, products


def leading_axes(scatter: Floats, count: int) -> tuple[Floats, Floats]:
    """So many eigenvalues, none below 0, and their vectors as columns."""
    values, axes = kernels_for("compiled").top_eigenpairs(scatter, count)
    return np.maximum(values, 0), axes


def principal_axes(X: Floats, centre: Floats) -> tuple[Floats, Floats]:
    """The min(n, features) leading eigenpairs of the scatter about `centre`, through the smaller side."""
    deviations = X - centre
    if len(X) >= X.shape[1]:
        values, axes = eigenpairs((deviations.T @ deviations).astype(np.float64))
        return np.maximum(values, 0), axes
    axes, singular_values, _ = np.linalg.svd(deviations.T, full_matrices=False)
    return singular_values**2, oriented(axes)


def project(X: Floats, mean: Floats, directions: Floats) -> Floats:
    """(X - mean) @ directions in the type of `X`, which must be finite."""
    mean = mean.astype(X.dtype, copy=False)
    directions = directions.astype(X.dtype, copy=False)
    some = X[:: len(X) // _SAMPLE + 1]
    with np.errstate(all="ignore"):
        # Centring has to come first only if the origin is far away.
        is_near = len(X) > _SAMPLE and (mean**2 <= _FAR * np.square(some - mean).mean(axis=0)).all()
        # If every input reaches an output, any NaN shows among those, which are fewer.
        if is_near and directions.any(axis=1).all():
            projected = X @ directions if X.flags.c_contiguous else (directions.T @ X.T).T
            projected -= mean @ directions
            if math.isfinite(np.vdot(flat := projected.ravel("K"), flat)):
                return projected
    require_finite(X=X)
    return np.concatenate([(block - mean) @ directions for block in blocks(X)])
