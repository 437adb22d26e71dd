import tracemalloc

import numpy as np
import pytest
from scipy import linalg
from sklearn import decomposition
from sklearn.datasets import make_circles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import rbf_kernel

from fastspk.estimators.projections import KernelICA, KernelLDA, KernelPCA, KernelSDA


def assert_same_up_to_sign(actual, expected, atol):
    np.testing.assert_allclose(actual * np.sign((actual * expected).sum(axis=0)), expected, atol=atol)


def uneven_classes(n_samples):
    rng = np.random.default_rng(0)
    y = rng.choice(4, n_samples, p=[0.6, 0.2, 0.1, 0.1])
    return rng.normal(size=(4, 5))[y] + rng.normal(size=(n_samples, 5)), y


def correlations(A, B):
    return np.abs(np.corrcoef(A.T, B.T)[: A.shape[1], A.shape[1] :])


@pytest.mark.parametrize(("dtype", "atol"), [(np.float64, 1e-8), (np.float32, 1e-3)])
def test_kpca_matches_scikit_learn_out_of_sample(dtype, atol):
    X, new = np.split(uneven_classes(300)[0] + 50, [200])
    ours = KernelPCA(6, gamma=0.1).fit(X.astype(dtype))
    theirs = decomposition.KernelPCA(6, kernel="rbf", gamma=0.1, eigen_solver="dense").fit(X)
    np.testing.assert_allclose(ours.eigenvalues_, theirs.eigenvalues_, atol=atol)
    assert_same_up_to_sign(ours.transform(new.astype(dtype)), theirs.transform(new), atol)


def test_kpca_of_many_rows_is_that_of_its_basis_with_a_gamma_that_follows_the_scale():
    X = uneven_classes(500)[0]
    ours = KernelPCA(3, n_basis=60).fit(X)
    assert len({tuple(row) for row in ours.basis_} & {tuple(row) for row in X}) == 60
    theirs = decomposition.KernelPCA(3, kernel="rbf", gamma=ours.gamma_).fit(ours.basis_)
    assert_same_up_to_sign(KernelPCA(3, n_basis=60).fit_transform(1000 * X), theirs.transform(X), 1e-8)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_kpca_keeps_no_more_components_than_the_rank(dtype):
    X = np.tile(uneven_classes(4)[0], (50, 1)).astype(dtype)
    assert KernelPCA(10).fit_transform(X).shape == (200, 3)


def test_the_preimage_denoises_a_circle():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 600)
    clean = np.column_stack([np.cos(angles), np.sin(angles)])
    X, noisy = np.split(clean + rng.normal(0, 0.1, clean.shape), [400])
    fitted = KernelPCA(10, gamma=8).fit(X)
    denoised = fitted.inverse_transform(fitted.transform(noisy))
    before, after = (np.abs(np.linalg.norm(points, axis=1) - 1).mean() for points in (noisy, denoised))
    assert after < before / 2
    assert (
        np.linalg.norm(denoised - clean[400:], axis=1).mean()
        < np.linalg.norm(noisy - clean[400:], axis=1).mean()
    )


def test_the_preimage_of_a_full_projection_is_the_point_even_off_the_basis():
    X, new = np.split(np.random.default_rng(0).uniform(-1, 1, (220, 2)), [200])
    fitted = KernelPCA(gamma=1).fit(X)
    np.testing.assert_allclose(fitted.inverse_transform(fitted.transform(new)), new, atol=1e-3)


def test_the_preimage_of_a_point_that_is_no_image_is_finite():
    fitted = KernelPCA(3).fit(uneven_classes(100)[0].astype(np.float32))
    preimages = fitted.inverse_transform(np.random.default_rng(0).normal(0, 100, (50, 3)).astype(np.float32))
    assert preimages.dtype == np.float32
    assert np.abs(preimages).max() < 20


@pytest.mark.parametrize("variable", [0, 4])
def test_tangents_are_the_finite_differences_of_the_curves(variable):
    X, new = np.split(uneven_classes(110)[0], [100])
    fitted = KernelPCA(3).fit(X)
    curves = fitted.variable_curves(new, variable, [-1e-5, 1e-5, 2])
    np.testing.assert_allclose(curves[:, 2], fitted.transform(new + 2 * np.eye(5)[variable]), atol=1e-12)
    differences = (curves[:, 1] - curves[:, 0]) / 2e-5
    np.testing.assert_allclose(fitted.tangent_field(new, variable), differences, atol=1e-7)
    with pytest.raises(ValueError, match="from 0 to 4"):
        fitted.tangent_field(new, 5)


@pytest.mark.parametrize("n_samples", [3000, 20000])
def test_kica_recovers_known_sources(n_samples):
    rng = np.random.default_rng(0)
    draws = rng.uniform(-2, 2, n_samples), rng.laplace(size=n_samples), rng.choice([-1, 1], n_samples)
    sources = np.column_stack(draws)
    X = sources @ np.array([[1, 0.6, 0.3], [-0.5, 1, 0.6], [0.7, -0.6, 1]])
    found = KernelICA(gamma=1e-3, n_basis=200).fit_transform(X)
    assert correlations(sources, found).max(axis=1).min() > 0.99
    assert (
        correlations(sources, KernelPCA(3, gamma=1e-3, n_basis=200).fit_transform(X)).max(axis=1).min() < 0.9
    )
    np.testing.assert_allclose(found.mean(axis=0), 0, atol=0.03)
    np.testing.assert_allclose(np.cov(found.T), np.eye(3), atol=0.03)


@pytest.mark.parametrize(("dtype", "atol"), [(np.float64, 1e-7), (np.float32, 1e-3)])
def test_klda_is_shrunk_lda_on_the_kernel_rows(dtype, atol):
    X, y = uneven_classes(10000)  # the largest class spans blocks
    ours = KernelLDA(9, n_basis=40, shrinkage=0.05).fit(X.astype(dtype), y)
    K = rbf_kernel(X, ours.basis_.astype(np.float64), gamma=ours.gamma_)
    within = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.05).fit(K, y).covariance_
    class_means = np.stack([K[y == label].mean(axis=0) for label in range(4)])
    ratios, axes = linalg.eigh(np.cov(class_means[y].T, bias=True), within)
    np.testing.assert_allclose(ours.eigenvalues_, ratios[:-4:-1], atol=atol)
    assert_same_up_to_sign(ours.transform(X), (K - K.mean(axis=0)) @ axes[:, :-4:-1], atol)


@pytest.mark.parametrize("estimator", [KernelLDA(), KernelLDA(shrinkage=0), KernelSDA(gamma=3)], ids=repr)
def test_the_discriminants_separate_concentric_rings(estimator):
    X, y = make_circles(400, noise=0.04, factor=0.4, random_state=0)
    estimator.fit(X[:200].astype(np.float32), np.array(["outer", "inner"])[y[:200]])
    side = estimator.transform(X[200:])[:, 0] > 0
    assert np.mean(side == y[200:]) in (0, 1)


@pytest.mark.parametrize("kind", [KernelLDA, KernelSDA])
def test_classes_of_one_row_stay_apart(kind):
    projected = kind().fit_transform(uneven_classes(6)[0], np.arange(6))
    assert np.linalg.matrix_rank(projected) == 5


def test_ksda_maximises_the_double_sum():
    X, y = uneven_classes(70)
    ours = KernelSDA(2, n_basis=25, gamma=0.2).fit(X, y)
    same = y[:, None] == y
    springs = np.where(same, -1 / (same.sum() - len(y)), 1 / (~same).sum())
    K = rbf_kernel(X, ours.basis_, gamma=0.2)
    differences = K[:, None] - K
    double_sum = np.einsum("ij,ija,ijb->ab", springs, differences, differences)
    tensions, axes = linalg.eigh(double_sum, rbf_kernel(ours.basis_, gamma=0.2))
    np.testing.assert_allclose(ours.eigenvalues_, tensions[:-3:-1])
    assert_same_up_to_sign(ours.transform(X), (K - K.mean(axis=0)) @ axes[:, :-3:-1], 1e-8)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ksda_finds_a_class_direction_of_low_variance_that_kpca_misses(dtype):
    y = np.arange(2000) % 2
    X = np.random.default_rng(0).normal(0, [3, 2, 0.05], (2000, 3)).astype(dtype)
    # Chance alone would part the class means along the strong axes, and KSDA would rightly follow.
    X -= np.stack([X[::2].mean(axis=0), X[1::2].mean(axis=0)])[y]
    X[:, 2] += 0.6 * y
    springy, principal = (
        kind(1, gamma=0.005, n_basis=200).fit_transform(X, y) for kind in (KernelSDA, KernelPCA)
    )
    assert correlations(springy, X[:, 2:]) > 0.98
    assert correlations(principal, X[:, 2:]) < 0.1


@pytest.mark.parametrize("kind", [KernelPCA, KernelICA, KernelLDA, KernelSDA])
def test_the_whole_gram_matrix_is_never_held(kind):
    X, y = uneven_classes(100_000)
    X, estimator = X.astype(np.float32), kind(2, n_basis=256)
    tracemalloc.start()
    estimator.fit_transform(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) * 256 * X.itemsize / 4
