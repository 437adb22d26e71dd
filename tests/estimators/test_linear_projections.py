import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn import decomposition

from fastspk.estimators.projections import PCA, MultilinearPCA, PrincipalFactorAnalysis


@pytest.mark.parametrize("shape", [(5000, 7), (12, 30)])
def test_pca_matches_scikit_learn(shape):
    X = np.random.default_rng(0).normal(5, np.arange(1, shape[1] + 1), shape)
    ours, theirs = PCA(4).fit(X), decomposition.PCA(4, svd_solver="full").fit(X)
    for name in ("mean_", "components_", "explained_variance_", "explained_variance_ratio_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-9)
    projected = theirs.transform(X)
    np.testing.assert_allclose(ours.transform(X), projected, atol=1e-8)
    np.testing.assert_allclose(ours.inverse_transform(projected), theirs.inverse_transform(projected))


def test_pca_keeps_its_precision_far_from_the_origin_in_float32():
    X = np.random.default_rng(0).normal(1000, [3, 1, 0.1], (2000, 3)).astype(np.float32)
    expected = decomposition.PCA(svd_solver="full").fit_transform(X.astype(np.float64))
    np.testing.assert_allclose(PCA().fit_transform(X), expected, atol=1e-4)


LINEAR = [PCA(3), MultilinearPCA((1, 3)), PrincipalFactorAnalysis(1, max_iter=5, tol=0)]


@pytest.mark.parametrize("projection", LINEAR, ids=repr)
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("offset", [1, 1000])
def test_neither_the_order_nor_the_origin_changes_a_projection(projection, order, offset):
    X = np.random.default_rng(0).normal(size=(9000, 6)).cumsum(axis=1)
    expected = projection.fit_transform(X)
    moved = np.asarray(X + offset, np.float32, order)
    np.testing.assert_allclose(projection.fit_transform(moved), expected, atol=1e-3)


@pytest.mark.parametrize("projection", LINEAR, ids=repr)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_one_bad_number_among_many_is_refused(projection, bad):
    X = np.random.default_rng(0).normal(size=(9000, 6))
    projection.fit(X)
    X[4321, 2] = bad
    for call in (projection.transform, projection.fit):
        with pytest.raises(ValueError, match="NaN or infinity"):
            call(X)


def planted_factors(n_factors, n_samples=20000):
    """Data in mixed units, the loadings of its standardised variables, and the factors."""
    rng = np.random.default_rng(n_factors)
    loadings = np.kron(np.eye(n_factors), np.ones((5, 1))) * rng.uniform(0.5, 0.9, (5 * n_factors, 1))
    factors = rng.normal(size=(n_samples, n_factors))
    noise = rng.normal(size=(n_samples, len(loadings))) * np.sqrt(1 - (loadings**2).sum(axis=1))
    return (factors @ loadings.T + noise) * rng.uniform(0.1, 10, len(loadings)) + 3, loadings, factors


@pytest.mark.parametrize("start", ["smc", "max"])
@pytest.mark.parametrize("n_factors", [1, 3, 6])
def test_pfa_recovers_planted_loadings_and_their_number(n_factors, start):
    X, loadings, _ = planted_factors(n_factors)
    fitted = PrincipalFactorAnalysis(communalities=start).fit(X)
    assert fitted.n_components_ == n_factors
    # Loadings are defined up to a rotation, which this product does not see.
    np.testing.assert_allclose(fitted.loadings_ @ fitted.loadings_.T, loadings @ loadings.T, atol=0.03)
    np.testing.assert_allclose(fitted.uniquenesses_, 1 - (loadings**2).sum(axis=1), atol=0.03)


def test_pfa_agrees_with_maximum_likelihood_where_the_model_holds():
    X, _, factors = planted_factors(1)
    ours, theirs = PrincipalFactorAnalysis(1).fit(X), decomposition.FactorAnalysis(1, tol=1e-4).fit(X)
    np.testing.assert_allclose(np.abs(ours.components_), np.abs(theirs.components_), rtol=0.01)
    np.testing.assert_allclose(ours.noise_variance_, theirs.noise_variance_, rtol=0.02)
    np.testing.assert_allclose(np.abs(ours.transform(X)), np.abs(theirs.transform(X)), atol=0.05)
    assert np.corrcoef(ours.transform(X)[:, 0], factors[:, 0])[0, 1] > 0.85


def test_pfa_starts_from_the_textbook_communalities():
    X = planted_factors(2, 300)[0]
    Z, correlation = (X - X.mean(axis=0)) / X.std(axis=0), np.corrcoef(X.T)
    starts = {
        "smc": [1 - np.linalg.lstsq(np.delete(Z, i, axis=1), Z[:, i])[1][0] / len(Z) for i in range(10)],
        "max": np.sort(np.abs(correlation))[:, -2],
    }
    for name, communalities in starts.items():
        np.fill_diagonal(correlation, communalities)
        scree = PrincipalFactorAnalysis(communalities=name).fit(X).eigenvalues_
        np.testing.assert_allclose(scree, np.linalg.eigvalsh(correlation)[::-1], atol=1e-4)


def test_pfa_keeps_uniquenesses_at_zero_or_more_in_a_heywood_case():
    # One factor would need a communality of 0.8 * 0.8 / 0.4 = 1.6 for the first variable.
    correlation = [[1, 0.8, 0.8], [0.8, 1, 0.4], [0.8, 0.4, 1]]
    X = np.random.default_rng(0).multivariate_normal(np.zeros(3), correlation, 5000)
    fitted = PrincipalFactorAnalysis(1).fit(X)
    assert 0 <= fitted.uniquenesses_[0] < 1e-9
    np.testing.assert_allclose((fitted.loadings_**2).sum(axis=1) + fitted.uniquenesses_, 1)


@pytest.mark.parametrize("n_samples", [30, 400])
def test_mpca_recovers_a_planted_subspace_for_each_mode(n_samples):
    rng = np.random.default_rng(0)
    left, right = np.linalg.qr(rng.normal(size=(6, 2)))[0], np.linalg.qr(rng.normal(size=(8, 3)))[0]
    X = left @ rng.normal(size=(n_samples, 2, 3)) @ right.T + rng.normal(2, 0.02, (n_samples, 6, 8))
    fitted = MultilinearPCA((2, 3)).fit(X)
    assert subspace_angles(fitted.row_components_.T, left).max() < 0.02
    assert subspace_angles(fitted.column_components_.T, right).max() < 0.02
    whole = np.kron(fitted.row_components_, fitted.column_components_)
    flat = X.reshape(n_samples, 48)
    expected = (flat - flat.mean(axis=0)) @ whole.T
    np.testing.assert_allclose(fitted.transform(X), expected, atol=1e-10)
    np.testing.assert_allclose(MultilinearPCA([2, 3], n_rows=6).fit_transform(flat), expected, atol=1e-10)
    with pytest.raises(ValueError, match=r"shape \(6, 8\), not \(8, 6\)"):
        fitted.transform(X.mT)


def test_mpca_ends_where_neither_side_can_keep_more():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(200, 20)) @ rng.normal(size=(20, 20))).reshape(200, 4, 5)
    fitted = MultilinearPCA(2, tol=1e-12).fit(X)
    centred, kept = X - X.mean(axis=0), np.square(fitted.transform(X)).sum()
    for fibres in ((centred @ fitted.column_components_.T).mT, fitted.row_components_ @ centred):
        best = np.square(np.linalg.svd(np.vstack(fibres), compute_uv=False)[:2]).sum()
        assert kept == pytest.approx(best, rel=1e-9)


def test_mpca_of_one_row_is_pca():
    X = np.random.default_rng(0).normal(0, [1, 2, 3, 4], (50, 4))
    np.testing.assert_allclose(MultilinearPCA(2).fit_transform(X), decomposition.PCA(2).fit_transform(X))
