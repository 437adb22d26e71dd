import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import log_loss, roc_curve

from fastspk.evaluation import cllr, equal_error_rate, metrics, min_dcf


@pytest.mark.parametrize("seed", range(8))
def test_rates_match_scikit_learn_also_with_ties(seed):
    rng = np.random.default_rng(seed)
    labels = rng.random(500) < 0.2
    scores = np.round(rng.standard_normal(500) + 2 * labels, seed)
    accepts, hits, _ = roc_curve(labels, scores)
    assert equal_error_rate(scores, labels) == pytest.approx(np.interp(0, accepts + hits - 1, accepts))
    assert min_dcf(scores, labels, 0.1) == pytest.approx(np.min(1 - hits + 9 * accepts))
    weights = np.where(labels, 1 / labels.sum(), 1 / (~labels).sum())
    assert cllr(scores, labels) == pytest.approx(
        log_loss(labels, 1 / (1 + np.exp(-scores)), sample_weight=weights) / np.log(2)
    )


def test_intervals_cover_the_truth_about_as_often_as_they_say():
    rng, truth, covered = np.random.default_rng(0), np.arange(200) % 50, 0
    for _ in range(40):
        scores = rng.standard_normal((200, 50)) + 2 * np.eye(50)[truth]
        accuracy, eer, _ = metrics.estimates(scores, truth)
        covered += eer.low <= stats.norm.cdf(-1) <= eer.high
        assert accuracy.value == np.mean(scores.argmax(axis=1) == truth)
        assert 0.05 < accuracy.high - accuracy.low < 0.2
        assert eer.high - eer.low < 0.1
    assert covered >= 34


def test_a_refused_clip_is_an_error():
    scores, truth = np.array([[1, 0], [1, 0], [2, 0], [-np.inf, -np.inf]]), np.array([0, 1, 1, 0])
    assert metrics.confusions(scores, truth, "ab") == [("b", "a", 2), ("a", None, 1)]
    assert metrics.estimates(scores, truth)[0].value == 0.25


def test_trials_of_one_kind_are_refused():
    with pytest.raises(ValueError, match="both"):
        equal_error_rate([1, 2], [True, True])
