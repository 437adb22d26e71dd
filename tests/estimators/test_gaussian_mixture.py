import numpy as np
import pytest
from sklearn import mixture
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from fastspk.estimators.mixture import GaussianMixture


@pytest.fixture(scope="module")
def X():
    return make_blobs(900, 4, centers=3, cluster_std=[2, 3, 4], random_state=0)[0]


@pytest.fixture(scope="module")
def prior(X):
    return GaussianMixture(3).fit(X)


@pytest.mark.filterwarnings("ignore:Best performing initialization")
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-8), (np.float32, 1e-3)])
@pytest.mark.parametrize("tol", [0, 1e-3])
def test_em_matches_scikit_learn_from_the_same_start(X, dtype, tolerance, tol):
    start = {"weights_init": [0.2, 0.3, 0.5], "means_init": X[:3], "precisions_init": np.full((3, 4), 0.1)}
    ours = GaussianMixture(3, max_iter=40, tol=tol, **start).fit(X.astype(dtype))
    theirs = mixture.GaussianMixture(
        3, covariance_type="diag", max_iter=40, tol=tol, reg_covar=0, **start
    ).fit(X)
    assert (ours.n_iter_, ours.converged_) == (theirs.n_iter_, theirs.converged_)
    for name in ("weights_", "means_", "covariances_", "lower_bound_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=tolerance)
    for name in ("score", "score_samples", "predict_proba", "predict"):
        np.testing.assert_allclose(getattr(ours, name)(X), getattr(theirs, name)(X), atol=tolerance)


def test_the_default_start_finds_clusters_as_well_as_scikit_learns():
    ours, theirs = [], []
    for seed in range(10):
        X, y = make_blobs(3000, 10, centers=16, random_state=seed)
        peer = mixture.GaussianMixture(16, covariance_type="diag", random_state=seed)
        theirs.append(adjusted_rand_score(y, peer.fit(X).predict(X)))
        ours.append(adjusted_rand_score(y, GaussianMixture(16, random_state=seed).fit(X).predict(X)))
    assert np.mean(ours) > np.mean(theirs) - 0.02


def test_the_floor_stops_a_component_from_collapsing():
    X = np.vstack([np.random.default_rng(0).normal(0, [1, 100], (200, 2)), np.full((50, 2), [9, 900])])
    fitted = GaussianMixture(2, variance_floor=0.01).fit(X)
    np.testing.assert_allclose(fitted.variances_.min(axis=0), 0.01 * X.var(axis=0))


def test_a_component_without_rows_stays_put_and_loses_its_weight(X):
    fitted = GaussianMixture(2, means_init=[X[0], np.full(4, 1e3)]).fit(X)
    np.testing.assert_allclose(fitted.means_, [X.mean(axis=0), np.full(4, 1e3)])
    assert fitted.weights_[1] < 1e-9


def test_statistics_merge_to_the_textbook_sums(X, prior):
    merged = prior.statistics(X[:100]) + prior.statistics(X[100:]) + prior.statistics(X[:0])
    posteriors, deviations = prior.predict_proba(X), X[:, None] - prior.means_
    assert merged.log_likelihood == pytest.approx(prior.score_samples(X).sum())
    np.testing.assert_allclose(merged.counts, posteriors.sum(axis=0))
    np.testing.assert_allclose(merged.first, np.einsum("nk,nkd->kd", posteriors, deviations), atol=1e-8)
    np.testing.assert_allclose(merged.second, np.einsum("nk,nkd->kd", posteriors, deviations**2))


def test_map_interpolates_the_moments(X, prior):
    new, before = X[:40] + 1, prior.means_.copy()
    posteriors = prior.predict_proba(new)
    counts = posteriors.sum(axis=0)[:, None]
    share = counts / (counts + 8)
    means = share * (posteriors.T @ new) / counts + (1 - share) * before
    squares = share * (posteriors.T @ new**2) / counts + (1 - share) * (prior.variances_ + before**2)

    adapted = prior.adapt(new, relevance=8)
    np.testing.assert_allclose(adapted.means_, means)
    np.testing.assert_array_equal(adapted.variances_, prior.variances_)
    np.testing.assert_array_equal(adapted.weights_, prior.weights_)

    adapted = prior.adapt(prior.statistics(new), relevance=8, update=("weights", "means", "variances"))
    np.testing.assert_allclose(adapted.variances_, squares - means**2)
    np.testing.assert_allclose(adapted.weights_, (counts[:, 0] + 24 * prior.weights_) / (40 + 24))
    np.testing.assert_array_equal(prior.means_, before)


def test_what_does_not_fit_the_mixture_is_refused(X, prior):
    foreign = GaussianMixture(1).fit(X).statistics(X)
    with pytest.raises(ValueError, match="do not merge"):
        prior.statistics(X) + foreign
    with pytest.raises(ValueError, match=r"must have shape \(3, 4\)"):
        prior.adapt(foreign)
    with pytest.raises(ValueError, match="update"):
        prior.adapt(X, update="mean")
    with pytest.raises(ValueError, match="relevance"):
        prior.adapt(X, relevance=0)
    with pytest.raises(ValueError, match="at least one row"):
        prior.score(X[:0])
