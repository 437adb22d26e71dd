import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats


def draw(rng, dtype, offset=0):
    n, d, components = rng.integers(1, [300, 50, 40])
    arrays = (
        rng.standard_normal((n, d)) + offset,
        rng.dirichlet(np.ones(components)),
        rng.standard_normal((components, d)) + offset,
        rng.uniform(0.5, 2, (components, d)),
    )
    return [np.asfortranarray(array, dtype) for array in arrays]


def exact_joint(*arrays):
    X, weights, means, variances = (array.astype(float) for array in arrays)
    return np.log(weights) + stats.norm.logpdf(X[:, None], means, np.sqrt(variances)).sum(axis=2)


@pytest.mark.parametrize("offset", [0, 1e4])
def test_likelihoods_posteriors_and_statistics_match_scipy(kernels, dtype, tolerance, rng, offset):
    X, weights, means, variances = arrays = draw(rng, dtype, offset)
    joint = exact_joint(*arrays)
    likelihoods, posteriors = special.logsumexp(joint, axis=1), special.softmax(joint, axis=1)
    gaps = X.astype(float)[:, None] - means

    assert kernels.gmm_log_likelihood(*arrays).dtype == dtype
    assert_allclose(kernels.gmm_log_likelihood(*arrays), likelihoods, rtol=tolerance)
    assert_allclose(kernels.gmm_posteriors(*arrays), posteriors, atol=tolerance)
    total, *sums = kernels.gmm_statistics(*arrays)
    assert_allclose(total, likelihoods.sum(), rtol=tolerance)
    assert_allclose(sums[0], posteriors.sum(axis=0), atol=10 * tolerance)
    for power in (1, 2):
        assert_allclose(sums[power], np.einsum("nk,nkd->kd", posteriors, gaps**power), atol=50 * tolerance)
    _, _, first, second = kernels.gmm_statistics(*arrays, squares=False)
    assert_allclose(first, sums[1], atol=tolerance)
    assert second.size == 0
    shifts = first / (sums[0][:, None] + 3) * np.sqrt(weights[:, None].astype(float) / variances)
    assert_allclose(
        kernels.gmm_supervector(arrays[0], [len(arrays[0])], *arrays[1:], relevance=3)[0],
        shifts.ravel() / np.linalg.norm(shifts),
        atol=tolerance,
    )


def test_an_outlier_and_a_component_of_no_weight_stay_finite(kernels, dtype, tolerance):
    X, means = np.array([[1e4, 0]], dtype), np.array([[0, 0], [1e4, 0]], dtype)
    likelihood = kernels.gmm_log_likelihood(X, [1, 0], means, np.ones((2, 2)))
    assert_allclose(likelihood, -0.5e8 - np.log(2 * np.pi), rtol=tolerance)


def test_a_large_mixture_matches_scipy(kernels, dtype, tolerance, rng):
    n, k, d = rng.integers([1, 30, 70], [5, 90, 300])
    X, means, variances = (
        rng.standard_normal((n, d)),
        rng.standard_normal((k, d)),
        rng.uniform(0.5, 2, (k, d)),
    )
    joint = stats.norm.logpdf(X[:, None], means, np.sqrt(variances)).sum(axis=2) - np.log(k)
    likelihoods = kernels.gmm_log_likelihood(X.astype(dtype), np.full(k, 1 / k), means, variances)
    assert_allclose(likelihoods, special.logsumexp(joint, axis=1), rtol=tolerance)
