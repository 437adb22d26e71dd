import numpy as np
import pytest
from numpy.testing import assert_allclose


@pytest.mark.parametrize("rows", [1, 5, 6, 70])
def test_matches_exact_integers(kernels, dtype, tolerance, rng, rows):
    m, d = rng.integers(1, 400, size=2)
    X, codes = rng.integers(-9, 10, (rows, d)), rng.integers(-128, 128, (m, d))
    scales = rng.random(m) / 1e4
    product = kernels.quantised_product(X.astype(dtype), codes.astype(np.int8), scales)
    assert product.dtype == dtype
    assert_allclose(product, X @ codes.T * scales, atol=tolerance)
