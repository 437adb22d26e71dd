import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg

SIZE = 400
TAIL = np.linspace(1, 0, SIZE)
SPECTRA = {
    "decaying": 0.8 ** np.arange(SIZE),
    "evenly spaced": TAIL,
    "repeated": np.r_[[5] * 3, [4] * 17, TAIL[20:]],
    "repeated across the cut": np.r_[6, 5, [4] * 40, TAIL[42:]],
    "clustered": np.r_[3 + 1e-7 * np.arange(11), 2 + 1e-4 * np.arange(9), TAIL[20:]],
    "rank three": np.r_[3, 2, 1, np.zeros(SIZE - 3)],
    "zero": np.zeros(SIZE),
    "identity": np.ones(SIZE),
    "negative": -1 - 100 * TAIL**2,
    "tiny": 1e-15 * TAIL**8,
    "huge": 1e15 * TAIL**8,
}


def assert_top_eigenpairs(kernels, matrix, k, tolerance):
    values, vectors = kernels.top_eigenpairs(matrix, k)
    expected = linalg.eigvalsh(matrix.astype(float))[::-1]
    error = tolerance * np.abs(expected).max()
    assert values.dtype == vectors.dtype == matrix.dtype
    assert_allclose(values, expected[:k], rtol=0, atol=error)
    assert_allclose(matrix @ vectors, vectors * values, rtol=0, atol=error)
    assert_allclose(vectors.T @ vectors, np.eye(k), atol=tolerance)
    assert (vectors.max(axis=0) >= -vectors.min(axis=0)).all()


@pytest.mark.parametrize("rotated", [True, False])
@pytest.mark.parametrize("spectrum", SPECTRA)
def test_hard_spectra(kernels, dtype, tolerance, spectrum, rotated):
    axes = (
        np.linalg.qr(np.random.default_rng(0).standard_normal((SIZE, SIZE)))[0] if rotated else np.eye(SIZE)
    )
    assert_top_eigenpairs(kernels, ((axes * SPECTRA[spectrum]) @ axes.T).astype(dtype), 24, tolerance)


def test_random_matrices(kernels, dtype, tolerance, rng):
    size = rng.integers(1, 350)
    half = rng.standard_normal((size, size)).astype(dtype)
    assert_top_eigenpairs(kernels, half + half.T, rng.integers(1, min(size, 30) + 1), tolerance)
