"""A Gaussian mixture with diagonal covariances: EM, sufficient statistics and MAP adaptation."""

import copy
import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common.backends import kernels_for
from fastspk.common.batching import blocks, sample_rows
from fastspk.common.checks import choice, count, finite, number, stopping_rule
from fastspk.common.types import Floats, Integers
from fastspk.estimators.base import Estimator, training_rows
from fastspk.estimators.k_means import k_means

_PARAMETERS = ("weights", "means", "variances")
# k-means only has to put EM in a good basin, so it gets a sample.
_SEED_ROWS_PER_COMPONENT, _MIN_SEED_ROWS = 32, 2048
# EM is MAP with a prior worth this many rows, which leaves a component that owns none where it is.
_EM_RELEVANCE = 1e-10


@dataclass(frozen=True, eq=False)
class MixtureStatistics:
    """All that EM and MAP need to know of some rows, in float64. Those of one mixture merge with `+`.

    Attributes:
        log_likelihood: Summed over the rows.
        counts: (components,), the sums of the posteriors.
        first: (components, features), the posterior-weighted sums of x - the component's mean.
        second: The same for (x - mean)^2.
    """

    log_likelihood: float
    counts: Floats
    first: Floats
    second: Floats

    def __add__(self, other: MixtureStatistics) -> MixtureStatistics:
        if other.first.shape != self.first.shape:
            raise ValueError(f"statistics of shapes {self.first.shape} and {other.first.shape} do not merge")
        return MixtureStatistics(
            self.log_likelihood + other.log_likelihood,
            self.counts + other.counts,
            self.first + other.first,
            self.second + other.second,
        )


class GaussianMixture(Estimator):
    """A mixture of Gaussians with diagonal covariances.

    Args:
        n_components: The number of Gaussians.
        max_iter: The most EM iterations.
        tol: The change in mean log-likelihood, in nats a row, at convergence. 0 runs all iterations.
        variance_floor: The least variance of a component, as a share of that column's variance.
        weights_init: (components,) to start from, in place of equal weights.
        means_init: (components, features) to start from, in place of k-means on a sample.
        precisions_init: (components, features), the inverse variances to start from.
        random_state: The seed of the sample and of k-means.
        backend: "compiled" or "reference".

    Attributes:
        weights_: (components,)
        means_, variances_: (components, features)
        min_variances_: (features,), the floor.
        lower_bound_: The mean log-likelihood before the last iteration's update.
        n_iter_, converged_: The iterations run, and whether they reached `tol`.
    """

    _kind = "density_estimator"
    weights_: Floats
    means_: Floats
    variances_: Floats

    def __init__(
        self,
        n_components: int = 1,
        *,
        max_iter: int = 100,
        tol: float = 1e-3,
        variance_floor: float = 1e-3,
        weights_init: ArrayLike | None = None,
        means_init: ArrayLike | None = None,
        precisions_init: ArrayLike | None = None,
        random_state: int | None = 0,
        backend: str = "compiled",
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.variance_floor = variance_floor
        self.weights_init = weights_init
        self.means_init = means_init
        self.precisions_init = precisions_init
        self.random_state = random_state
        self.backend = backend

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> GaussianMixture:
        """Fit to `X` (n, features) by EM. There must be a row for each component."""
        X = training_rows(X, at_least=count("n_components", self.n_components))
        max_iter, tol = stopping_rule(self.max_iter, self.tol)
        self._initialise(X)
        self.lower_bound_ = -math.inf
        self.n_iter_ = 0
        self.converged_ = False
        while self.n_iter_ < max_iter and not self.converged_:
            statistics = self.statistics(X)
            self._update(statistics, _EM_RELEVANCE, _PARAMETERS)
            previous = self.lower_bound_
            self.lower_bound_ = statistics.log_likelihood / len(X)
            self.converged_ = abs(self.lower_bound_ - previous) < tol
            self.n_iter_ += 1
        if not self.converged_:
            self._warn_unconverged(max_iter, tol)
        return self

    def statistics(self, X: ArrayLike) -> MixtureStatistics:
        """The sufficient statistics of `X` (n, features) under this mixture."""
        return MixtureStatistics(*kernels_for(self.backend).gmm_statistics(*self._operands(X)))

    def adapt(
        self,
        X: ArrayLike | MixtureStatistics,
        *,
        relevance: float = 16.0,
        update: Collection[str] = ("means",),
    ) -> GaussianMixture:
        """A new mixture, moved from this one towards `X` by maximum a posteriori estimation.

        Args:
            X: Rows (n, features), or their statistics under this mixture.
            relevance: The number of rows that move a component half way.
            update: Which of "weights", "means" and "variances" move.
        """
        self._require_fitted()
        names = [
            choice("update", name, _PARAMETERS) for name in ([update] if isinstance(update, str) else update)
        ]
        statistics = X if isinstance(X, MixtureStatistics) else self.statistics(X)
        if statistics.first.shape != self.means_.shape:
            raise ValueError(
                f"the statistics must have shape {self.means_.shape}, not {statistics.first.shape}"
            )
        adapted = copy.deepcopy(self)
        adapted._update(statistics, number("relevance", relevance), names)
        return adapted

    def score_samples(self, X: ArrayLike) -> Floats:
        """The log density (n,) of each row, in nats."""
        return kernels_for(self.backend).gmm_log_likelihood(*self._operands(X))

    def score(self, X: ArrayLike, y: ArrayLike | None = None) -> float:
        """The mean log density of the rows, in nats."""
        scores = self.score_samples(X)
        if not len(scores):
            raise ValueError("X needs at least one row to have a mean score")
        return float(scores.sum(dtype=np.float64)) / len(scores)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The posterior (n, components) of each component for each row."""
        return kernels_for(self.backend).gmm_posteriors(*self._operands(X))

    def predict(self, X: ArrayLike) -> Integers:
        """The likeliest component (n,) of each row."""
        return np.concatenate([self.predict_proba(block).argmax(axis=1) for block in blocks(self._rows(X))])

    @property
    def covariances_(self) -> Floats:
        """`variances_`, under scikit-learn's name."""
        return self.variances_

    def _operands(self, X: ArrayLike) -> tuple[Floats, Floats, Floats, Floats]:
        return self._rows(X), self.weights_, self.means_, self.variances_

    def _initialise(self, X: Floats) -> None:
        floor = number("variance_floor", self.variance_floor)
        rng = np.random.default_rng(self.random_state)
        shape = (self.n_components, X.shape[1])
        sample = sample_rows(X, max(_SEED_ROWS_PER_COMPONENT * self.n_components, _MIN_SEED_ROWS), rng)
        centre = sample.mean(axis=0, dtype=np.float64)
        # A constant column has no scale of its own.
        scale = np.where(np.ptp(sample, axis=0) > 0, sample.std(axis=0, dtype=np.float64), 1)
        if self.means_init is None:
            centroids, spread = k_means(
                ((sample - centre) / scale).astype(np.float32), self.n_components, rng
            )
            means, variances = centre + centroids * scale, np.maximum(spread, floor) * scale**2
        else:
            means = finite("means_init", self.means_init, shape).astype(float)
            variances = scale**2
        if self.precisions_init is not None:
            variances = 1 / _positive("precisions_init", self.precisions_init, shape)
        weights = np.ones(shape[0]) if self.weights_init is None else self.weights_init
        weights = _positive("weights_init", weights, shape[:1])
        self.weights_ = (weights / weights.sum()).astype(X.dtype)
        self.means_ = means.astype(X.dtype)
        self.variances_ = np.full(shape, variances, X.dtype)
        self.min_variances_ = (floor * scale**2).astype(X.dtype)
        self.n_features_in_ = X.shape[1]

    def _update(self, statistics: MixtureStatistics, relevance: float, names: Collection[str]) -> None:
        """Pool the statistics with `relevance` rows of each component as it stands."""
        dtype, counts = self.means_.dtype, statistics.counts
        pooled = counts + relevance
        shift = statistics.first / pooled[:, None] if "means" in names else 0
        self.means_ = (self.means_ + shift).astype(dtype)
        if "variances" in names:
            variances = (statistics.second + relevance * self.variances_) / pooled[:, None] - shift**2
            self.variances_ = np.maximum(variances, self.min_variances_).astype(dtype)
        if "weights" in names:
            # One prior for all weights, so that a component without rows loses its share.
            weights = counts + relevance * len(counts) * self.weights_
            self.weights_ = (weights / weights.sum()).astype(dtype)


def _positive(name: str, value: ArrayLike, shape: tuple[int, ...]) -> Floats:
    array = finite(name, value, shape)
    if array.min() <= 0:
        raise ValueError(f"{name} must be above 0")
    return array
