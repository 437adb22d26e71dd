import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import SGDClassifier


def textbook_step(W, X, y, step, alpha, penalty):
    moved = W.copy()
    for x, label in zip(X, y, strict=True):
        for c, w in enumerate(W):
            sign = 1 if c == label else -1
            if sign * (w @ x) < 1:
                moved[c] += step * sign * x / len(X)
    if penalty == "l2":
        return moved / (1 + step * alpha)
    return np.sign(moved) * np.maximum(np.abs(moved) - step * alpha, 0)


@pytest.mark.parametrize("penalty", ["l1", "l2"])
@pytest.mark.parametrize("bias", [0, -12], ids=["many violations", "few violations"])
@pytest.mark.parametrize("most", [(150, 50, 40), (150, 200, 3)], ids=["many classes", "long rows"])
def test_matches_the_textbook_loop(kernels, dtype, tolerance, rng, penalty, bias, most):
    n, d, classes = rng.integers(1, most)
    # Eighths multiply exactly, so margins of exactly 1 occur and fall the same way in every type.
    X, W = rng.integers(-8, 9, (n, d)) / 8, rng.integers(-8, 9, (classes, d)) / 8
    X[:, 0], W[:, 0] = 1, bias
    y = rng.integers(classes, size=n, dtype=np.int32)
    stepped = kernels.fobos_step(W.astype(dtype), X.astype(dtype), y, step=0.7, alpha=0.2, penalty=penalty)
    assert stepped.dtype == dtype
    assert_allclose(stepped, textbook_step(W, X, y, 0.7, 0.2, penalty), atol=tolerance)


def test_single_rows_follow_scikit_learn(kernels):
    rng = np.random.default_rng(0)
    X, y, W = rng.standard_normal((60, 5)), rng.integers(3, size=60), np.zeros((3, 5))
    for row in range(len(X)):
        W = kernels.fobos_step(W, X[row : row + 1], y[row : row + 1], step=0.1, alpha=0)
    peer = SGDClassifier(penalty=None, learning_rate="constant", eta0=0.1, fit_intercept=False, shuffle=False)
    assert_allclose(W, peer.partial_fit(X, y, classes=range(3)).coef_, atol=1e-12)


def test_margins_just_off_one_fall_on_their_own_side(kernels, rng):
    x, across = rng.standard_normal(131), rng.standard_normal((140, 131))
    across -= np.outer(across @ x, x) / (x @ x)
    gaps = rng.choice([-1e-4, 1e-4], 140)
    W = across + np.outer(gaps - 1, x) / (x @ x)
    stepped = kernels.fobos_step(
        W.astype(np.float32), np.tile(x, (150, 1)).astype(np.float32), [0] * 150, step=1, alpha=0
    )
    assert_allclose(stepped[1:], (W - np.outer(gaps > 0, x))[1:], atol=1e-5)


def test_a_large_batch_is_the_mean_of_its_rows(kernels, rng):
    n, d, classes = rng.integers(128, 200, 3)
    X, W = ((rng.integers(-8, 9, (rows, d)) / 8).astype(np.float32) for rows in (n, classes))
    y = rng.integers(classes, size=n)
    alone = [kernels.fobos_step(W, X[[row]], y[[row]], step=1, alpha=0) for row in range(n)]
    assert_allclose(
        kernels.fobos_step(W, X, y, step=1, alpha=0), np.mean(alone, axis=0, dtype=float), atol=1e-5
    )
