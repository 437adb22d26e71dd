"""The order and sign of eigenvectors, fixed once for every solver."""

import numpy as np

from fastspk._types import Floats


def fix_signs(columns: Floats) -> Floats:
    """The columns, each flipped so that its largest entry is positive."""
    largest = columns[np.abs(columns).argmax(axis=0), np.arange(columns.shape[1])]
    return np.where(largest < 0, -columns, columns)


def dense_eigenpairs(matrix: Floats, k: int) -> tuple[Floats, Floats]:
    """The k largest eigenvalues of a symmetric matrix, descending, and their vectors, by LAPACK."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:k].copy(), fix_signs(vectors[:, ::-1][:, :k])
