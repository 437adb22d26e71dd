import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import decomposition, linear_model, mixture, svm

import fastspk

BACKENDS = {"fastspk": "compiled", "reference": "reference"}
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def clusters(n, d, k, spread):
    rng = np.random.default_rng(0)
    labels = rng.permutation(n) % k
    return spread * rng.standard_normal((k, d), np.float32)[labels] + rng.standard_normal(
        (n, d), np.float32
    ), labels


@pytest.mark.parametrize("contender", [*BACKENDS, "scikit-learn"])
def test_kernel_pca_transform(race, size, contender):
    n, basis, d = size(20_000, 300), size(1024, 200), 39
    X, _ = clusters(n, d, 64, 1.0)
    ours = fastspk.KernelPCA(d, gamma=0.01, backend=BACKENDS.get(contender, "compiled")).fit(X[:basis])
    model = (
        ours if contender in BACKENDS else decomposition.KernelPCA(d, kernel="rbf", gamma=0.01).fit(X[:basis])
    )
    work = f"`KernelPCA.transform`, {n:,} frames, basis {basis:,}"
    answer = race(work, contender, lambda: model.transform(X), flops=4 * n * basis * d)
    assert_allclose(np.linalg.norm(answer, axis=1), np.linalg.norm(ours.transform(X), axis=1), atol=1e-3)


@pytest.mark.parametrize("contender", [*BACKENDS, "scikit-learn"])
def test_gaussian_mixture_fit(race, size, contender):
    n, d, k, rounds = size(100_000, 2000), 39, 64, 10
    X, _ = clusters(n, d, k, 0.5)
    start = {
        "weights_init": np.full(k, 1 / k, np.float32),
        "means_init": X[:k],
        "precisions_init": np.ones((k, d), np.float32),
    }
    ours = fastspk.GaussianMixture(
        k, max_iter=rounds, tol=0, backend=BACKENDS.get(contender, "compiled"), **start
    )
    peer = mixture.GaussianMixture(
        k, covariance_type="diag", max_iter=rounds, tol=0, init_params="random_from_data", **start
    )
    model = ours if contender in BACKENDS else peer
    work = f"`GaussianMixture.fit`, {n:,} × {d}, {k} components, {rounds} iterations"
    race(work, contender, lambda: model.fit(X), 3, flops=8 * n * d * k * rounds)
    assert model.score(X) == pytest.approx(ours.set_params(backend="compiled").fit(X).score(X), rel=1e-2)


def svm_objective(model, X, y, alpha):
    signs = np.where(y[:, None] == np.arange(len(model.coef_)), 1, -1)
    return (
        np.maximum(1 - signs * (X @ model.coef_.T), 0).mean(axis=0).sum()
        + alpha / 2 * np.square(model.coef_).sum()
    )


@pytest.mark.parametrize("contender", [*BACKENDS, "SGDClassifier", "LinearSVC"])
def test_svm_fit(race, size, contender):
    """All within 1% of one objective, each in the fewest passes that get there.

    There is no intercept, because each library penalises it differently.
    """
    n, d, classes = size(25_000, 1000), 256, size(250, 10)
    X, y = clusters(n, d, classes, 0.5)
    X[:, 0] = 8
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    alpha = 1 / n

    def model_with(passes):
        common = {"fit_intercept": False, "max_iter": passes, "random_state": 0}
        if contender == "LinearSVC":
            return svm.LinearSVC(loss="hinge", C=1 / (alpha * n), **common)
        if contender == "SGDClassifier":
            return linear_model.SGDClassifier(alpha=alpha, tol=None, **common)
        return fastspk.FobosSVM(alpha=alpha, tol=0, backend=BACKENDS[contender], **common)

    best = svm_objective(
        fastspk.FobosSVM(alpha=alpha, fit_intercept=False, max_iter=200, tol=0).fit(X, y), X, y, alpha
    )
    # The search takes minutes for scikit-learn at full size, so it skips the passes known to fall short.
    least = size({"SGDClassifier": 48, "LinearSVC": 12}.get(contender, 1), 1)
    for passes in (p for p in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256) if p >= least):
        if svm_objective(model := model_with(passes).fit(X, y), X, y, alpha) < 1.01 * best:
            break
    flops = 2 * n * d * classes * model.max_iter
    race(
        f"`FobosSVM.fit`, {classes} classes, {n:,} × {d}",
        contender,
        lambda: model.fit(X, y),
        3 if contender in BACKENDS else 1,
        flops=flops,
        passes=model.max_iter,
    )
    assert svm_objective(model, X, y, alpha) == pytest.approx(best, rel=0.01)
