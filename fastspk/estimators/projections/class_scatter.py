"""Scatter within and between classes in kernel space, for the discriminant projections."""

from dataclasses import dataclass

import numpy as np

from fastspk.common.batching import blocks
from fastspk.common.types import Floats, Integers
from fastspk.estimators.projections.kernel_projection import Basis


@dataclass(frozen=True)
class ClassScatter:
    """Second moments of the rows k(x, basis), as sums in float64."""

    mean: Floats  # (basis,)
    within: Floats  # (basis, basis)
    between_root: Floats  # (classes, basis): its Gram matrix, R.T @ R, is the scatter between classes


def class_scatter(basis: Basis, X: Floats, labels: Integers, weights: Floats | None = None) -> ClassScatter:
    """One pass over `X` in blocks. `weights` (classes,) scale each class's part of the scatter within.

    Rows are centred on their class before any product, since a difference of scatters cancels in float32.
    """
    seen = np.zeros(int(labels.max()) + 1)
    means = np.zeros((len(seen), len(basis.rows)))
    within = np.zeros((len(basis.rows), len(basis.rows)))
    for indices in blocks(np.argsort(labels, kind="stable")):
        gram = basis.gram(X[indices])
        present, starts = np.unique(labels[indices], return_index=True)
        for label, run in zip(present, np.split(gram, starts[1:]), strict=True):
            run_mean = run.mean(axis=0)
            shift, earlier = run_mean - means[label], seen[label] / (seen[label] + len(run))
            # Off centre by this much, the run also brings its scatter against the class's earlier runs.
            run -= (run_mean - np.sqrt(earlier) * shift).astype(run.dtype)
            means[label] += (1 - earlier) * shift
            seen[label] += len(run)
        weighted = gram if weights is None else gram * weights[labels[indices], None].astype(gram.dtype)
        within += weighted.T @ gram
    mean = seen @ means / len(X)
    means -= mean
    means *= np.sqrt(seen)[:, None]
    return ClassScatter(mean, within, means)
