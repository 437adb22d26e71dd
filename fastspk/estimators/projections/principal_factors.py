"""Principal factor analysis."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common.checks import choice, stopping_rule
from fastspk.common.types import Floats
from fastspk.estimators.base import training_rows
from fastspk.estimators.projections.projection import (
    Projection,
    component_limit,
    leading_axes,
    mean_and_scatter,
    project,
)

# A share of a variable's variance that counts as none. As a ridge it lets collinear columns invert.
_NEGLIGIBLE = 1e-6


class PrincipalFactorAnalysis(Projection):
    """Factors that explain the correlations between variables, leaving each its own unique variance.

    Args:
        n_components: The most factors to keep. By default, those before the scree's sharpest drop.
        communalities: Their first estimate: "smc", each variable's squared multiple correlation with
            the others, or "max", its largest absolute correlation with one of them.
        max_iter: The most rounds of estimating loadings from communalities, and those from loadings.
        tol: The largest change of a communality at convergence.

    Attributes:
        loadings_: (features, components), for the standardised variables, strongest factor first.
        uniquenesses_: (features,), from 0 to 1: the share of variance that the factors leave.
        eigenvalues_: (features,), the scree: of the correlation matrix with the first communalities.
        mean_, scale_: (features,), which standardise the variables.
        coefficients_: (features, components), which turn centred rows into expected factors.
        n_iter_: The rounds run.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        communalities: str = "smc",
        max_iter: int = 1000,
        tol: float = 1e-3,
    ) -> None:
        self.n_components = n_components
        self.communalities = communalities
        self.max_iter = max_iter
        self.tol = tol

    def _fit(self, X: ArrayLike, y: ArrayLike | None) -> None:
        X = training_rows(X, at_least=2, as_given=True)
        start = _STARTS[choice("communalities", self.communalities, _STARTS)]
        mean, scatter = mean_and_scatter(X)
        covariance = scatter / len(X)
        varies = covariance.diagonal() > 0
        scale = np.where(varies, np.sqrt(covariance.diagonal()), 1)
        reduced = covariance / np.outer(scale, scale)
        np.fill_diagonal(reduced, start(reduced))
        scree = np.linalg.eigvalsh(reduced)[::-1].copy()
        wanted = _before_sharpest_drop(scree, len(X)) if self.n_components is None else self.n_components
        loadings = self._iterate(reduced, component_limit(wanted, X.shape[1]))
        self.eigenvalues_ = scree
        self.loadings_ = loadings
        self.uniquenesses_ = np.maximum(1 - np.square(loadings).sum(axis=1), 0)
        self.mean_ = mean.astype(X.dtype)
        self.scale_ = scale
        modelled = loadings @ loadings.T + np.diag(np.maximum(self.uniquenesses_, _NEGLIGIBLE))
        self.coefficients_ = (np.linalg.solve(modelled, loadings) / scale[:, None]).astype(X.dtype)
        self.n_components_ = loadings.shape[1]
        self.n_features_in_ = X.shape[1]

    def _transform(self, X: ArrayLike) -> Floats:
        return project(self._rows(X, any_order=True), self.mean_, self.coefficients_)

    @property
    def components_(self) -> Floats:
        """The loadings (components, features) in the units of the data."""
        return self.loadings_.T * self.scale_

    @property
    def noise_variance_(self) -> Floats:
        """The unique variances (features,) in the units of the data."""
        return self.uniquenesses_ * self.scale_**2

    def _iterate(self, reduced: Floats, n_factors: int) -> Floats:
        """The loadings (the paper's eq. 17-20). The diagonal of `reduced` holds the communalities."""
        max_iter, tol = stopping_rule(self.max_iter, self.tol)
        for iteration in range(1, max_iter + 1):
            self.n_iter_ = iteration
            values, vectors = leading_axes(reduced, n_factors)
            kept = max(int(np.count_nonzero(values > _NEGLIGIBLE)), 1)
            loadings = vectors[:, :kept] * np.sqrt(values[:kept])
            # No variable can share more than all its variance.
            loadings /= np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1)
            communalities = np.square(loadings).sum(axis=1)
            if np.abs(communalities - reduced.diagonal()).max() < tol:
                break
            np.fill_diagonal(reduced, communalities)
        else:
            self._warn_unconverged(max_iter, tol)
        return loadings


def _squared_multiple_correlations(correlation: Floats) -> Floats:
    unexplained = 1 / np.linalg.inv(correlation + _NEGLIGIBLE * np.eye(len(correlation))).diagonal()
    return np.maximum(correlation.diagonal() - unexplained, 0)


def _largest_correlations(correlation: Floats) -> Floats:
    return np.abs(correlation - np.diag(correlation.diagonal())).max(axis=1)


_STARTS = {"smc": _squared_multiple_correlations, "max": _largest_correlations}


def _before_sharpest_drop(scree: Floats, n_samples: int) -> int:
    """The number of eigenvalues before the largest ratio of one to the next."""
    # Near zero any ratio is large, so lift all by their error: from the communalities, which the most
    # negative eigenvalue shows, and from sampling.
    lifted = np.append(np.maximum(scree, 0), 0) + max(-scree[-1], 0) + np.sqrt(len(scree) / n_samples)
    return int((lifted[:-1] / lifted[1:]).argmax()) + 1
