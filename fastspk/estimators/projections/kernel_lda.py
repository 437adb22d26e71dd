"""Kernel linear discriminant analysis."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common.eigenvectors import oriented
from fastspk.common.forks import loading
from fastspk.common.types import Floats
from fastspk.estimators.base import encode_labels, label_vector
from fastspk.estimators.projections.class_scatter import class_scatter
from fastspk.estimators.projections.kernel_projection import Basis, KernelProjection
from fastspk.estimators.projections.projection import component_limit, principal_axes


class KernelLDA(KernelProjection):
    """The directions in feature space with the largest ratio of variance between and within classes.

    Every row counts, at a cost linear in their number. The output has unit (shrunk) variance within
    classes, and at most classes - 1 columns. Beside the arguments of `KernelProjection`:

    Args:
        shrinkage: From 0 to 1: how far the covariance within classes moves to a sphere of the same trace.

    Attributes:
        eigenvalues_: (components,), Fisher's ratio along each direction, descending.
    """

    _needs_labels = True

    def __init__(
        self,
        n_components: int | None = None,
        *,
        gamma: float | None = None,
        n_basis: int = 1024,
        shrinkage: float = 0.01,
        random_state: int | None = 0,
        backend: str = "compiled",
    ) -> None:
        super().__init__(
            n_components, gamma=gamma, n_basis=n_basis, random_state=random_state, backend=backend
        )
        self.shrinkage = shrinkage

    def _solve(self, basis: Basis, X: Floats, y: ArrayLike | None) -> tuple[Floats, Floats]:
        with loading:
            from scipy.linalg import solve_triangular

        if not 0 <= self.shrinkage <= 1:
            raise ValueError(f"shrinkage must be from 0 to 1, not {self.shrinkage!r}")
        classes, labels = encode_labels(label_vector(y, len(X)))
        size = len(basis.rows)
        kept = component_limit(self.n_components, min(len(classes) - 1, size))
        scatter = class_scatter(basis, X, labels)
        trace = np.trace(scatter.within)
        epsilon = float(np.finfo(X.dtype).eps)
        # A ridge above rounding, for classes that have no spread or a shrinkage of 0.
        rounding = epsilon * (trace + np.vdot(scatter.between_root, scatter.between_root) + epsilon * len(X))
        ridge = max(self.shrinkage * trace / size, rounding)
        root = np.linalg.cholesky((1 - self.shrinkage) * scatter.within + ridge * np.eye(size))
        whitened = solve_triangular(root, scatter.between_root.T, lower=True)
        ratios, axes = principal_axes(whitened.T, np.zeros(size))
        directions = oriented(solve_triangular(root.T, axes[:, :kept])) * np.sqrt(len(X))
        self.eigenvalues_ = ratios[:kept]
        return directions, scatter.mean @ directions
