import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastspk.kernels import quantised_product


@pytest.mark.parametrize("rows", [1, 5, 6, 70])
@pytest.mark.parametrize("most", [2, 400])
def test_matches_exact_integers(kernels, dtype, tolerance, rng, rows, most):
    m, d = rng.integers(1, [most, 400])
    X, codes = rng.integers(-9, 10, (rows, d)), rng.integers(-128, 128, (m, d))
    scales = rng.random(m) / 1e4
    product = kernels.quantised_product(X.astype(dtype), codes.astype(np.int8), scales)
    assert product.dtype == dtype
    lengths = np.outer(np.linalg.norm(X, axis=1), np.linalg.norm(codes, axis=1) * scales)
    assert (np.abs(product - X @ codes.T * scales) <= 2.5 * tolerance * lengths).all()


@pytest.mark.parametrize("size", [0, 1e-30, 1, 1e30])
def test_the_largest_sums_hold_at_any_scale(kernels, size):
    X, codes = np.full((1, 1 << 17), size, np.float32), np.full((1, 1 << 17), -128, np.int8)
    assert_allclose(kernels.quantised_product(X, codes, [1]), size * -(2.0**24), rtol=1e-2)


def test_a_row_gives_the_same_bits_alone_and_in_a_batch(rng):
    d = rng.integers(1, 400)
    X, codes = rng.standard_normal((55, d), np.float32), rng.integers(-128, 128, (21, d), np.int8)
    alone = [quantised_product(row[None], codes, np.ones(21))[0] for row in X]
    assert np.array_equal(quantised_product(X, codes, np.ones(21)), alone)
