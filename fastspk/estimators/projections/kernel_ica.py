"""Kernel independent component analysis."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common.batching import sample_rows
from fastspk.common.checks import stopping_rule
from fastspk.common.eigenvectors import oriented
from fastspk.common.types import Floats
from fastspk.estimators.projections.kernel_pca import principal_directions
from fastspk.estimators.projections.kernel_projection import Basis, KernelProjection
from fastspk.estimators.projections.projection import principal_axes

# The rotation rests on higher moments, which need more rows than a basis has, but not a million.
_UNMIXING_ROWS = 16384
# The least share of a FastICA update that is taken, so that damping never stalls the search.
_SHORTEST_STRIDE = 0.25


class KernelICA(KernelProjection):
    """Kernel PCA, whitened, then turned by FastICA to the least Gaussian directions.

    Beside the arguments of `KernelProjection`, where `n_components` defaults to the number of features:

    Args:
        max_iter: The most FastICA iterations.
        tol: The largest 1 - |cosine| between a direction and its update at convergence.

    Attributes:
        n_iter_: The iterations run.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        gamma: float | None = None,
        n_basis: int = 1024,
        max_iter: int = 1000,
        tol: float = 1e-4,
        random_state: int | None = 0,
        backend: str = "compiled",
    ) -> None:
        super().__init__(
            n_components, gamma=gamma, n_basis=n_basis, random_state=random_state, backend=backend
        )
        self.max_iter = max_iter
        self.tol = tol

    def _solve(self, basis: Basis, X: Floats, y: ArrayLike | None) -> tuple[Floats, Floats]:
        wanted = X.shape[1] if self.n_components is None else self.n_components
        _, directions, _ = principal_directions(basis, wanted)
        rows = X
        if len(X) > _UNMIXING_ROWS:
            # With the basis among them, the rows have variance along every direction.
            sample = sample_rows(X, _UNMIXING_ROWS, np.random.default_rng(self.random_state))
            rows = np.vstack([basis.rows, sample])
        projected = basis.project(rows, directions)
        mean = projected.mean(axis=0, dtype=np.float64)
        values, axes = principal_axes(projected, mean)
        whitening = axes * np.sqrt(len(rows) / values)
        rotation = self._unmix(((projected - mean) @ whitening).astype(X.dtype))
        unmixing = whitening @ oriented(rotation)
        return directions @ unmixing, mean @ unmixing

    def _unmix(self, white: Floats) -> Floats:
        """Symmetric FastICA with the log cosh contrast: a rotation whose columns give the sources."""
        max_iter, tol = stopping_rule(self.max_iter, self.tol)
        rotation: Floats = np.eye(white.shape[1])
        previous = rotation
        stride = 1.0
        for iteration in range(1, max_iter + 1):
            self.n_iter_ = iteration
            bent = np.tanh(white @ rotation.astype(white.dtype))
            slopes = 1 - np.einsum("ij,ij->j", bent, bent) / len(white)
            target = _nearest_rotation(white.T @ bent / len(white) - rotation * slopes)
            target *= np.copysign(1, (target * rotation).sum(axis=0))
            if 1 - (target * rotation).sum(axis=0).min() < tol:
                return target
            # Heading back to where it came from, the iteration would cycle: take shorter steps.
            if np.vdot(target - rotation, rotation - previous) < 0:
                stride = max(stride / 2, _SHORTEST_STRIDE)
            previous = rotation
            rotation = _nearest_rotation(rotation + stride * (target - rotation))
        self._warn_unconverged(max_iter, tol)
        return rotation


def _nearest_rotation(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix)
    return left @ right
