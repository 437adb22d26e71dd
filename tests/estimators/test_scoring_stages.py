import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from fastspk.estimators.scatter import Scatter
from fastspk.evaluation import cllr
from fastspk.scoring.calibration import Calibration


def test_the_discriminant_spans_what_scikit_learn_finds():
    rng, labels = np.random.default_rng(0), np.arange(4000) % 4
    X = (
        (rng.standard_normal((4000, 10)) + 3 * rng.standard_normal((4, 10))[labels])
        @ (np.eye(10) + 0.1 * rng.standard_normal((10, 10)))
    ).astype(np.float32)
    scatter = Scatter(4, 10)
    for part in np.array_split(np.arange(4000), 7):
        scatter.add(X[part], labels[part])
    mean, axes = scatter.discriminant(3, shrinkage=0)
    assert_allclose(mean, X.mean(axis=0), atol=1e-3)
    assert linalg.subspace_angles(axes.T, LinearDiscriminantAnalysis().fit(X, labels).scalings_).max() < 0.03


def test_a_refit_finds_the_true_ratios_and_rates():
    """Between unit Gaussians at 0 and 4, the log-likelihood ratio of x is 4x - 8."""
    rng, is_target = np.random.default_rng(0), np.arange(200_000) % 10 == 0
    scores, conditions = (
        rng.standard_normal(len(is_target)) + 4 * is_target,
        {"length": np.zeros(len(is_target))},
    )
    start = Calibration(*({"constant": value} for value in (1.0, 2.0, 1.0, -4.0)))
    fitted = start.refitted(scores, is_target, conditions)
    ratios = fitted.ratios(scores, conditions)
    assert cllr(ratios, is_target) == pytest.approx(cllr(4 * scores - 8, is_target), rel=0.03)
    for rate in (0.1, 0.01, 0.001):
        assert np.mean((ratios >= fitted.thresholds(rate, conditions))[~is_target]) == pytest.approx(
            rate, rel=0.35
        )
