"""What the kernel projections share: a random basis, and directions expanded over it."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common.backends import kernels_for
from fastspk.common.batching import sample_rows
from fastspk.common.checks import count, number
from fastspk.common.types import Floats
from fastspk.estimators.base import training_rows
from fastspk.estimators.projections.projection import Projection

# Each entry of a Gram matrix is off by an epsilon or so, which moves its eigenvalues by up to
# that times its size. Eigenvalues within this many such units are taken for zero.
_ROUNDING_MARGIN = 4


@dataclass(frozen=True)
class Basis:
    """The rows whose images under the RBF kernel span the directions that a fit may choose."""

    rows: Floats
    gamma: float
    backend: str

    def gram(self, X: Floats | None = None) -> Floats:
        """The kernel (n, basis) between `X`, by default the basis, and the basis."""
        arrays = (self.rows,) if X is None else (X, self.rows)
        return kernels_for(self.backend).rbf_gram(*arrays, gamma=self.gamma)

    def project(self, X: Floats, coefficients: Floats) -> Floats:
        """`gram(X) @ coefficients`, without the Gram matrix."""
        return kernels_for(self.backend).rbf_project(X, self.rows, coefficients, gamma=self.gamma)

    def unit_directions(self, values: Floats, vectors: Floats) -> Floats:
        """Descending eigenpairs of the Gram matrix as expansions of unit length, without the null ones."""
        rank = np.count_nonzero(values > _ROUNDING_MARGIN * len(self.rows) * np.finfo(self.rows.dtype).eps)
        if not rank:
            raise ValueError(f"gamma={self.gamma:g} is too small for the kernel to tell the rows of X apart")
        return vectors[:, :rank] / np.sqrt(values[:rank])


class KernelProjection(Projection):
    """x -> k(x, basis_) @ coefficients_ + offset_, where k(x, y) = exp(-gamma_ |x - y|^2).

    Args:
        n_components: The most directions to keep.
        gamma: By default 1 / the sum of the columns' variances, so 1 / features on standardised data.
        n_basis: Random training rows that the directions are expanded over.
        random_state: The seed that draws them.
        backend: "compiled" or "reference".

    Attributes:
        basis_: (basis, features)
        coefficients_: (basis, components)
        offset_: (components,), which centres the output.
        gamma_: The kernel's coefficient.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        gamma: float | None = None,
        n_basis: int = 1024,
        random_state: int | None = 0,
        backend: str = "compiled",
    ) -> None:
        self.n_components = n_components
        self.gamma = gamma
        self.n_basis = n_basis
        self.random_state = random_state
        self.backend = backend

    @abstractmethod
    def _solve(self, basis: Basis, X: Floats, y: ArrayLike | None) -> tuple[Floats, Floats]:
        """The directions (basis, components), and the mean projection (components,) on them."""

    def _fit(self, X: ArrayLike, y: ArrayLike | None) -> None:
        X = training_rows(X, at_least=2)
        rows = sample_rows(X, count("n_basis", self.n_basis), np.random.default_rng(self.random_state))
        if (rows == rows[0]).all():
            raise ValueError(f"the basis needs 2 distinct rows, but the {len(rows)} drawn from X are equal")
        gamma = 1 / rows.var(axis=0, dtype=np.float64).sum() if self.gamma is None else self.gamma
        basis = Basis(rows, number("gamma", gamma), self.backend)
        directions, mean = self._solve(basis, X, y)
        self.basis_ = basis.rows
        self.gamma_ = basis.gamma
        self.coefficients_ = np.ascontiguousarray(directions, X.dtype)
        self.offset_ = -mean.astype(X.dtype)
        self.n_components_ = directions.shape[1]
        self.n_features_in_ = X.shape[1]

    def _transform(self, X: ArrayLike) -> Floats:
        X = self._rows(X)
        projected = self._basis.project(X, self.coefficients_)
        projected += self.offset_
        return projected

    @property
    def _basis(self) -> Basis:
        return Basis(self.basis_, self.gamma_, self.backend)
