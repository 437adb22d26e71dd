"""Principal component analysis."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common.checks import finite
from fastspk.common.types import Floats
from fastspk.estimators.base import training_rows
from fastspk.estimators.projections.projection import (
    Projection,
    column_means,
    component_limit,
    leading_axes,
    mean_and_scatter,
    principal_axes,
    project,
)


class PCA(Projection):
    """The orthogonal directions of largest variance.

    Args:
        n_components: Directions to keep, at most min(samples, features), which is the default.

    Attributes:
        mean_: (features,)
        components_: (components, features), orthonormal, strongest first.
        explained_variance_: (components,)
        explained_variance_ratio_: (components,), shares of the total variance.
    """

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def _fit(self, X: ArrayLike, y: ArrayLike | None) -> None:
        X = training_rows(X, at_least=2, as_given=True)
        kept = component_limit(self.n_components, min(X.shape))
        if len(X) >= X.shape[1]:
            mean, scatter = mean_and_scatter(X)
            (values, axes), total = leading_axes(scatter, kept), scatter.trace()
        else:
            mean = column_means(finite("X", X, (None, None)))
            values, axes = principal_axes(X, mean.astype(X.dtype))
            total = values.sum()
        self.mean_ = mean.astype(X.dtype)
        self.components_ = np.ascontiguousarray(axes[:, :kept].T, X.dtype)
        self.explained_variance_ = values[:kept] / (len(X) - 1)
        self.explained_variance_ratio_ = values[:kept] / (total or 1)
        self.n_components_ = kept
        self.n_features_in_ = X.shape[1]

    def _transform(self, X: ArrayLike) -> Floats:
        return project(self._rows(X, any_order=True), self.mean_, self.components_.T)

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """The points (n, features) of the kept subspace that project to `X` (n, components)."""
        self._require_fitted()
        X = finite("X", X, (None, self.n_components_))
        return (X @ self.components_ + self.mean_).astype(X.dtype, copy=False)
