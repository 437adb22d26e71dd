"""Kernel springy discriminant analysis."""

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common.eigenvectors import eigenpairs, oriented
from fastspk.common.types import Floats
from fastspk.estimators.base import encode_labels, label_vector
from fastspk.estimators.projections.class_scatter import class_scatter
from fastspk.estimators.projections.kernel_projection import Basis, KernelProjection
from fastspk.estimators.projections.projection import component_limit


class KernelSDA(KernelProjection):
    """Orthonormal directions in feature space that segment pairs across classes and shrink pairs within.

    A direction's tension is the mean squared distance along it of two rows of different classes, less
    that of two rows of one class. The arguments are those of `KernelProjection`; `n_components` defaults
    to classes - 1. After the first, only directions of positive tension are kept.

    Attributes:
        eigenvalues_: (components,), the tension along each direction, descending.
    """

    _needs_labels = True

    def _solve(self, basis: Basis, X: Floats, y: ArrayLike | None) -> tuple[Floats, Floats]:
        classes, labels = encode_labels(label_vector(y, len(X)))
        wanted = len(classes) - 1 if self.n_components is None else self.n_components
        kept = component_limit(wanted, len(basis.rows))
        sizes = np.bincount(labels).astype(np.float64)
        pairs_across = len(X) ** 2 - sizes @ sizes
        pairs_within = sizes @ (sizes - 1) or 1
        # Over the ordered pairs of any n rows, the outer products of differences sum to 2n scatters.
        # Pairs across classes are all pairs less those within, and all scatter is between plus within.
        push = 2 * len(X) / pairs_across
        pull = 2 * sizes * (1 / pairs_across + 1 / pairs_within)
        scatter = class_scatter(basis, X, labels, push - pull)
        springs = push * (scatter.between_root.T @ scatter.between_root) + scatter.within
        span = basis.unit_directions(*eigenpairs(basis.gram().astype(np.float64)))
        tensions, axes = eigenpairs(span.T @ springs @ span)
        kept = min(kept, max(int(np.count_nonzero(tensions > 0)), 1))
        directions = oriented(span @ axes[:, :kept])
        self.eigenvalues_ = tensions[:kept]
        return directions, scatter.mean @ directions
