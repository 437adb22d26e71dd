"""Kernel principal component analysis, with pre-images and input-variable curves."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common.backends import kernels_for
from fastspk.common.batching import blocks
from fastspk.common.checks import finite
from fastspk.common.types import Floats
from fastspk.estimators.projections.kernel_projection import Basis, KernelProjection
from fastspk.estimators.projections.projection import component_limit

# A pre-image is found when its next move is under this many kernel widths, 1 / sqrt(gamma).
_PREIMAGE_TOLERANCE = 1e-6
# The ascent only ever improves, so a point that is still creeping by then is returned as it is.
_PREIMAGE_ITERATIONS = 500


class KernelPCA(KernelProjection):
    """The directions of largest variance of the basis in the RBF kernel's feature space.

    The arguments are those of `KernelProjection`. By default every direction above rounding is kept.

    Attributes:
        eigenvalues_: (components,), of the basis's centred Gram matrix, descending.
    """

    def _solve(self, basis: Basis, X: Floats, y: ArrayLike | None) -> tuple[Floats, Floats]:
        self.eigenvalues_, directions, mean = principal_directions(basis, self.n_components)
        return directions, mean

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Pre-images: the inputs (n, features) whose images lie nearest the points `X` (n, components)."""
        self._require_fitted()
        X = finite("X", X, (None, self.n_components_))
        basis = Basis(self.basis_.astype(np.float64), self.gamma_, self.backend)
        gram = basis.gram()
        # The coefficients expand a point about the mean image, which is 1 / basis of each row.
        expansions = (block @ self.coefficients_.T + 1 / len(gram) for block in blocks(X))
        return np.concatenate([_preimages(basis, gram, weights) for weights in expansions], dtype=X.dtype)

    def variable_curves(self, X: ArrayLike, variable: int, steps: ArrayLike) -> Floats:
        """Where each row goes as column `variable` moves by each of `steps`: (n, steps, components).

        This is the paper's eq. 13. The steps are in the units of that column.
        """
        X = self._rows(X)
        steps = finite("steps", steps, (None,))
        moved = np.repeat(X, len(steps), axis=0)
        moved[:, self._column(variable)] += np.tile(steps, len(X))
        return self.transform(moved).reshape(len(X), len(steps), self.n_components_)

    def tangent_field(self, X: ArrayLike, variable: int) -> Floats:
        """The derivative (n, components) of `transform(X)` by column `variable`: the paper's eq. 14."""
        X = self._rows(X)
        variable = self._column(variable)
        origin = self.basis_[:, variable].mean()
        at_rows, at_basis = X[:, [variable]] - origin, self.basis_[:, [variable]] - origin
        # dk(a, x)/da = -2 gamma k(a, x) (a - x), which splits into two expansions.
        both = self._basis.project(X, np.hstack([self.coefficients_, at_basis * self.coefficients_]))
        plain, weighted = np.hsplit(both, 2)
        return (2 * self.gamma_ * (weighted - at_rows * plain)).astype(X.dtype, copy=False)

    def _column(self, variable: int) -> int:
        if variable not in range(self.n_features_in_):
            raise ValueError(
                f"variable must be a column from 0 to {self.n_features_in_ - 1}, not {variable!r}"
            )
        return int(variable)


def principal_directions(basis: Basis, n_components: int | None) -> tuple[Floats, Floats, Floats]:
    """The centred Gram matrix's eigenvalues, their unit directions (eq. 8) and the mean projection."""
    kernels = kernels_for(basis.backend)
    gram = basis.gram()
    wanted = component_limit(n_components, len(gram))
    values, vectors = kernels.top_eigenpairs(kernels.double_center(gram), wanted)
    directions = basis.unit_directions(values, vectors.astype(np.float64))
    # Columns that sum to zero centre each new kernel row on its own mean for free (eq. 12).
    directions -= directions.mean(axis=0)
    return values[: directions.shape[1]], directions, gram.mean(axis=0, dtype=np.float64) @ directions


def _preimages(basis: Basis, gram: Floats, weights: Floats) -> Floats:
    """For each row w of `weights`, a z that maximises the overlap, sum_i w_i k(z, x_i).

    The fixed point z <- sum_i w_i k(z, x_i) x_i / overlap (eq. 15) is a gradient step. It starts
    at the best basis row and is halved until it gains, so its denominator never falls towards zero.
    """
    overlaps = weights @ gram
    points = basis.rows[overlaps.argmax(axis=1)]
    best = np.zeros(len(weights))
    moves = np.zeros_like(points)
    active = np.flatnonzero(overlaps.max(axis=1) > np.finfo(np.float64).eps)
    for _ in range(_PREIMAGE_ITERATIONS):
        if not len(active):
            break
        trials = points[active] + moves[active]
        terms = weights[active] * basis.gram(trials)
        overlap = terms.sum(axis=1)
        gained = overlap > best[active]
        moved = active[gained]
        points[moved] = trials[gained]
        best[moved] = overlap[gained]
        moves[moved] = terms[gained] @ basis.rows / overlap[gained, None] - trials[gained]
        moves[active[~gained]] /= 2
        active = active[basis.gamma * np.square(moves[active]).sum(axis=1) > _PREIMAGE_TOLERANCE**2]
    return points
