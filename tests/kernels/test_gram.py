import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.preprocessing import KernelCenterer


def exact_gram(X, Y, gamma):
    return np.exp(-gamma * cdist(X, Y, "sqeuclidean"))


@pytest.mark.parametrize("offset", [0, 1e4])
def test_gram_and_projection_match_scipy(kernels, dtype, tolerance, rng, offset):
    n, m, d, k = rng.integers(1, [200, 200, 70, 40])
    X = (rng.standard_normal((2 * n, d)) + offset).astype(dtype)[::2]
    Y = np.asfortranarray(rng.standard_normal((m, d)) + offset, dtype)
    coefficients = (rng.standard_normal((m, k)) / m**0.5).astype(dtype)
    expected = exact_gram(X, Y, 1 / d)

    gram = kernels.rbf_gram(X, Y, gamma=1 / d)
    assert gram.dtype == dtype
    assert_allclose(gram, expected, atol=tolerance)
    assert_allclose(
        kernels.rbf_project(X, Y, coefficients, gamma=1 / d), expected @ coefficients, atol=tolerance
    )


def test_gram_of_many_wide_rows(kernels, dtype, tolerance):
    X = np.random.default_rng(0).standard_normal((700, 300)).astype(dtype)
    gram = kernels.rbf_gram(X, gamma=1e-3)
    assert_allclose(gram, exact_gram(X, X, 1e-3), atol=tolerance)
    assert_array_equal(gram.diagonal(), 1)


def test_gram_keeps_relative_precision_until_it_underflows(kernels, dtype, tolerance):
    X = np.sqrt(np.r_[np.linspace(0, 80, 500), 1e3, 1e30]).astype(dtype)[:, None]
    gram = kernels.rbf_gram(X, np.zeros((1, 1), dtype), gamma=1)
    assert_allclose(gram, exact_gram(X, [[0]], 1), rtol=2 * tolerance)


def test_gram_of_no_rows_and_of_lists(kernels):
    assert kernels.rbf_gram(np.empty((0, 3)), np.ones((2, 3)), gamma=1).shape == (0, 2)
    assert_allclose(kernels.rbf_gram([[0], [2]], gamma=0.5), [[1, np.exp(-2)], [np.exp(-2), 1]])


def test_double_center_matches_scikit_learn(kernels, dtype, tolerance, rng):
    points = rng.standard_normal((rng.integers(1, 200), 4))
    gram = (points @ points.T + 5).astype(dtype)
    before = gram.copy()
    assert_allclose(
        kernels.double_center(gram), KernelCenterer().fit_transform(gram.astype(float)), atol=tolerance
    )
    assert_array_equal(gram, before)


def test_double_center_does_not_assume_symmetry(kernels):
    matrix = np.random.default_rng(0).standard_normal((37, 37))
    centring = np.eye(37) - 1 / 37
    assert_allclose(kernels.double_center(matrix), centring @ matrix @ centring, atol=1e-12)
