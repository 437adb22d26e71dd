"""Time every estimator against scikit-learn's, or else our reference, on data that it was not tuned to."""

from timing import best  # isort: skip

import warnings
from functools import partial

import numpy as np
from sklearn import decomposition, kernel_approximation, linear_model, mixture, pipeline
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from speech_sets import print_table

import fastspk

# Rows, features, classes, type and order.
DATA = [
    (60, 5, 3, "float64", "C"),
    (2003, 57, 7, "float64", "F"),
    (30_011, 23, 40, "float32", "F"),
    (5000, 301, 2, "float32", "C"),
]
BASIS, ROUNDS = 500, 10


def pairs(n, d, classes):
    """(ours, the peer). Both do a fixed number of iterations."""
    k, basis = min(d - 1, classes + 2), min(n, BASIS)
    kernel, fixed = {"gamma": 1 / d, "n_basis": basis}, {"max_iter": ROUNDS, "tol": 0}

    def approximate(*steps):
        return pipeline.make_pipeline(kernel_approximation.Nystroem(gamma=1 / d, n_components=basis), *steps)

    yield fastspk.PCA(k), decomposition.PCA(k)
    yield fastspk.KernelPCA(k, **kernel), approximate(decomposition.PCA(k))
    yield fastspk.KernelLDA(**kernel), approximate(LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.01))
    yield (
        fastspk.KernelICA(k, **kernel, **fixed),
        approximate(decomposition.PCA(k), decomposition.FastICA(**fixed)),
    )
    yield fastspk.KernelSDA(**kernel), fastspk.KernelSDA(**kernel, backend="reference")
    yield fastspk.PrincipalFactorAnalysis(k, **fixed), decomposition.FactorAnalysis(k, **fixed)
    yield fastspk.MultilinearPCA((1, k)), decomposition.PCA(k)
    yield fastspk.GaussianMixture(k, **fixed), mixture.GaussianMixture(k, covariance_type="diag", **fixed)
    yield fastspk.FobosSVM(**fixed), linear_model.SGDClassifier(max_iter=ROUNDS, tol=None)


def main():
    warnings.simplefilter("ignore")
    rng, cells = np.random.default_rng(0), {}
    for n, d, classes, dtype, order in DATA:
        y = np.arange(n) % classes
        X = (rng.standard_normal((classes, d))[y] + rng.standard_normal((n, d))).astype(dtype, order)
        for ours, peer in pairs(n, d, classes):
            use = next(
                name for name in ("transform", "decision_function", "score_samples") if hasattr(ours, name)
            )
            fits = [best(partial(model.fit, X, y)) for model in (ours, peer)]
            uses = [best(partial(getattr(model, use), X), 5) for model in (ours, peer)]
            cells.setdefault(type(ours).__name__, []).append(
                f"{fits[1] / fits[0]:.1f}x / {uses[1] / uses[0]:.1f}x"
            )
    header = [f"{n:,} × {d}, {classes} classes, {dtype}, {order}" for n, d, classes, dtype, order in DATA]
    print_table(["fit / apply", *header], ([f"`{name}`", *row] for name, row in cells.items()))


if __name__ == "__main__":
    main()
