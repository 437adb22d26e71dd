from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.linalg import eigsh
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import KernelCenterer

from fastspk import kernels, reference

MODULES = {"fastspk": kernels, "reference": reference}


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def gram_of_frames(n):
    """With variances that fall off as those of cepstra do."""
    frames = normal(n, 39) / np.sqrt(np.arange(1, 40, dtype=np.float32))
    return kernels.rbf_gram(frames, gamma=1 / frames.var(axis=0).sum())


@pytest.mark.parametrize("contender", [*MODULES, "scikit-learn"])
def test_rbf_gram(race, size, contender):
    n, m, d = size(20_000, 200), size(1024, 64), 39
    X, Y = normal(n, d), normal(m, d)
    gram = MODULES[contender].rbf_gram if contender in MODULES else rbf_kernel
    work = f"`rbf_gram`, {n:,} × {m:,} × {d}"
    answer = race(work, contender, partial(gram, X, Y, gamma=1 / d), flops=2 * n * m * d, bytes=4 * n * m)
    assert_allclose(answer, kernels.rbf_gram(X, Y, gamma=1 / d), atol=1e-5)


@pytest.mark.parametrize("contender", [*MODULES, "scikit-learn"])
def test_double_center(race, size, contender):
    gram = gram_of_frames(size(4096, 64))
    centre = MODULES[contender].double_center if contender in MODULES else KernelCenterer().fit_transform
    answer = race(f"`double_center`, {len(gram):,}²", contender, partial(centre, gram), bytes=3 * gram.nbytes)
    assert_allclose(answer, kernels.double_center(gram), atol=1e-5)


@pytest.mark.parametrize("contender", [*MODULES, "SciPy"])
@pytest.mark.parametrize("n", [1024, 4096])
def test_top_eigenpairs(race, size, n, contender):
    gram = kernels.double_center(gram_of_frames(size(n, n // 4)))
    # The loosest tolerance at which ARPACK meets the residual that is checked below.
    solve = (
        MODULES[contender].top_eigenpairs if contender in MODULES else partial(eigsh, which="LA", tol=1e-5)
    )
    values, vectors = race(f"`top_eigenpairs`, 39 of {len(gram):,}²", contender, partial(solve, gram, 39))
    assert np.linalg.norm(gram @ vectors - vectors * values, axis=0).max() < 1e-5 * values.max()
    assert_allclose(np.sort(values)[::-1], kernels.top_eigenpairs(gram, 39)[0], rtol=1e-4)


@pytest.mark.parametrize("contender", [*MODULES, "scikit-learn"])
def test_gmm_log_likelihood(race, size, contender):
    n, d, k = size(20_000, 200), 39, 256
    X, parameters = normal(n, d), (np.full(k, 1 / k, np.float32), normal(k, d), np.exp(normal(d, k).T / 3))
    if contender in MODULES:
        call = partial(MODULES[contender].gmm_log_likelihood, X, *parameters)
    else:
        peer = GaussianMixture(k, covariance_type="diag")
        peer.weights_, peer.means_, peer.precisions_cholesky_ = *parameters[:2], parameters[2] ** -0.5
        call = partial(peer.score_samples, X)
    answer = race(f"`gmm_log_likelihood`, {n:,} × {d}, {k} components", contender, call, flops=4 * n * d * k)
    assert_allclose(answer, kernels.gmm_log_likelihood(X, *parameters), rtol=1e-5)


@pytest.mark.parametrize("contender", MODULES)
def test_fobos_step(race, size, contender):
    """Weights that are well into training, as they are for nearly all of a fit's steps."""
    n, d, classes = size(256, 32), 256, 250
    y, centres = np.arange(n) % classes, normal(classes, d)
    X, W = centres[y] + normal(n, d), centres / 60
    X[:, 0], W[:, 0] = 1, -2
    call = partial(MODULES[contender].fobos_step, W, X, y, step=0.01, alpha=0.01)
    answer = race(
        f"`fobos_step`, {classes} classes, {n} × {d}", contender, call, 200, flops=2 * n * d * classes
    )
    assert_allclose(answer, kernels.fobos_step(W, X, y, step=0.01, alpha=0.01), atol=1e-3)
