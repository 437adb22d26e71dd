"""Every stage can be swapped, and the result still fits, scores, saves and loads."""

import itertools

import numpy as np
import pytest
import soxr
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import fastspk
from fastspk.pipeline.options import CLASSIFIERS, PROJECTIONS

FEATURES = ["cepstra", "mfcc", "pitch", ("cepstra", "pitch")]
# Each projection with each classifier, while the features and the VAD take turns.
COMBINATIONS = [
    {"features": FEATURES[i % 4], "projection": projection, "classifier": classifier, "vad": i % 5 != 4}
    for i, (projection, classifier) in enumerate(itertools.product([*PROJECTIONS, None], CLASSIFIERS))
]


@pytest.fixture(scope="module")
def brief(say):
    names = ["alto", "bass", "tenor"]
    return [say(name, 4, 10) for name in names], names


@pytest.fixture(scope="module")
def tests(say, brief):
    return [say(name) for name in brief[1]]


@pytest.mark.parametrize("options", COMBINATIONS, ids=lambda options: "-".join(map(str, options.values())))
def test_combination(options, brief, tests, tmp_path):
    recognizer = fastspk.Recognizer(**options).fit(*brief)
    assert list(recognizer.predict(tests)) == brief[1]
    recognizer.save(tmp_path / "m.fspk")
    assert_array_equal(
        fastspk.load(tmp_path / "m.fspk").decision_function(tests), recognizer.decision_function(tests)
    )


def test_the_reference_backend_agrees_and_calls_no_compiled_kernel(recognizer, enrolment, tests, monkeypatch):
    expected = recognizer.decision_function(tests)
    for name in fastspk.reference.__all__:
        monkeypatch.delattr(fastspk.kernels, name)
    reference = fastspk.Recognizer(backend="reference").fit(*enrolment)
    assert_allclose(reference.decision_function(tests), expected, atol=0.05)


@pytest.mark.parametrize(
    ("option", "estimator"),
    [
        ("projection", LinearDiscriminantAnalysis(n_components=8)),
        ("classifier", LogisticRegression()),
        ("classifier", KNeighborsClassifier(3)),
    ],
)
def test_an_outside_estimator_works_but_is_not_saved(option, estimator, brief, tests, tmp_path):
    recognizer = fastspk.Recognizer(**{option: estimator}).fit(*brief)
    assert list(recognizer.predict(tests)) == brief[1]
    assert not hasattr(estimator, "n_features_in_")
    with pytest.raises(ValueError, match=f"cannot save a {type(estimator).__name__}"):
        recognizer.save(tmp_path / "m.fspk")
    assert not list(tmp_path.iterdir())


def test_our_own_estimators_are_saved(brief, tests, tmp_path):
    recognizer = fastspk.Recognizer(
        features="mfcc", projection=fastspk.PCA(12), classifier=fastspk.FobosSVM()
    )
    recognizer.fit(*brief).save(tmp_path / "m.fspk")
    assert list(fastspk.load(tmp_path / "m.fspk").predict(tests)) == brief[1]


def test_mixtures_enrol_from_nothing_and_remove(say):
    recognizer = fastspk.Recognizer(features="mfcc", projection=None, classifier="gmm")
    recognizer.enroll("bass", say("bass", 8, 5)).enroll("alto", say("alto", 8, 5))
    assert list(recognizer.predict([say("alto"), say("bass")])) == ["alto", "bass"]
    assert recognizer.remove("bass").verify(say("alto"), "alto")


def test_the_svm_asks_for_a_refit(brief, say):
    recognizer = fastspk.Recognizer(classifier="svm").fit(*brief)
    assert recognizer.verify(say("bass"), "bass")
    for change in (lambda: recognizer.enroll("soprano", say("soprano")), lambda: recognizer.remove("bass")):
        with pytest.raises(ValueError, match="refit"):
            change()


@pytest.mark.parametrize("classifier", ["cosine", "gmm"])
def test_a_batch_of_mixed_bandwidths_and_lengths_scores_as_single_claims_do(enrolment, say, classifier):
    def by_telephone(clip):
        return soxr.resample(*clip, 8000), 8000

    recognizer = fastspk.Recognizer(classifier=classifier).fit(*enrolment)
    recognizer.enroll("caller", by_telephone(say("soprano", 8)))
    wide = [say("alto"), say("soprano", 50, 2), say("bass", 2)]
    for clips in (wide, [*wide, by_telephone(say("tenor"))]):
        claims = [[recognizer.verify(clip, name).score for name in recognizer.speakers] for clip in clips]
        assert_allclose(recognizer.decision_function(clips), claims, atol=1e-3)


def test_channel_picks_one_side_of_a_call(recognizer, say):
    call = np.column_stack([say("alto")[0], say("bass")[0]]), 16000
    assert [recognizer.set_params(channel=side).identify(call).speaker for side in (0, 1)] == ["alto", "bass"]


def test_a_clone_has_the_options_and_nobody(recognizer):
    twin = clone(recognizer.set_params(false_accept_rate=0.05))
    assert (twin.false_accept_rate, twin.speakers) == (0.05, [])
