"""The order and sign of eigenvectors, fixed once for every solver."""

import numpy as np

from fastspk.common.types import Floats


def oriented(columns: Floats) -> Floats:
    """The columns, each flipped so that its largest entry is positive."""
    largest = columns[np.abs(columns).argmax(axis=0), np.arange(columns.shape[1])]
    return np.where(largest < 0, -columns, columns)


def eigenpairs(matrix: Floats, k: int | None = None) -> tuple[Floats, Floats]:
    """The k largest eigenvalues of a symmetric matrix, or all, descending, and their vectors as columns."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:k].copy(), oriented(vectors[:, ::-1][:, :k])
