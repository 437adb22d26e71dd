import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastspk
from fastspk.cli import main
from fastspk.training import encoder_cache

HEARD = []


def encoder(samples, sample_rate):
    HEARD.append(len(samples) / sample_rate)
    power = np.abs(np.fft.rfft(samples[: len(samples) // 128 * 128].reshape(-1, 128))) ** 2
    spectrum = np.log(power.mean(axis=0) / power.mean() + 1e-9)
    return spectrum * (np.nan if 10.5 < HEARD[-1] < 11.5 else 1)


@pytest.fixture
def consulting(enrolment):
    recognizer = fastspk.Recognizer(encoder=encoder).fit(*enrolment)
    HEARD.clear()
    return recognizer


def test_it_is_asked_only_in_doubt(consulting, say):
    assert consulting.identify(say("alto")).speaker == "alto"
    assert consulting.verify(say("alto"), "alto")
    assert consulting.predict(say("bass")) == ["bass"]
    assert not HEARD
    consulting.enroll("twin", say("alto", 8, 10))
    HEARD.clear()
    match = consulting.identify(say("alto"))
    assert len(HEARD) == 1
    assert match.score == pytest.approx(consulting.decision_function(say("alto")).max(), abs=1e-4)


def test_scores_always_ask_it_and_do_not_depend_on_the_gallery(consulting, say):
    before = consulting.decision_function(say("alto", 60))
    assert sum(HEARD) == pytest.approx(12, abs=0.1)
    after = consulting.remove("tenor").decision_function(say("alto", 60))
    assert_allclose(after, before[:, :2], atol=1e-4)


def test_enrolment_asks_about_less_than_its_audio_and_works_from_one_speaker(consulting, enrolment, say):
    grown = fastspk.Recognizer(encoder=encoder)
    for clip, name in zip(*enrolment, strict=True):
        HEARD.clear()
        grown.enroll(name, clip)
        assert HEARD[-1] < 7.5
        assert grown.identify(say(name)).speaker == name
    assert_allclose(grown.decision_function(say("alto")), consulting.decision_function(say("alto")), atol=0.1)


def test_its_cohort_is_made_once(consulting, enrolment, say, monkeypatch):
    monkeypatch.setattr(encoder_cache, "_last", {})
    again = fastspk.Recognizer(encoder=encoder).fit(*enrolment)
    assert sum(HEARD) < 48
    assert_array_equal(again.decision_function(say("alto")), consulting.decision_function(say("alto")))


def test_a_callable_is_known_again_and_is_not_needed_for_editing(consulting, say, tmp_path):
    consulting.save(path := tmp_path / "m.fspk")
    assert main(["rename", str(path), "alto", "Ana"]) == 0
    loaded = fastspk.load(path, encoder=encoder)
    assert_array_equal(loaded.decision_function(say("alto")), consulting.decision_function(say("alto")))
    with pytest.raises(ValueError, match="fitted with an encoder"):
        fastspk.load(path)
    with pytest.raises(ValueError, match="another encoder"):
        fastspk.load(path, encoder=lambda samples, rate: -encoder(samples, rate))


def test_a_clip_that_it_fails_on_is_named(consulting, say):
    with pytest.raises(fastspk.AudioError, match=r"^clip 1: the encoder returned NaN or infinity$"):
        consulting.decision_function([say("alto"), say("bass", 11)])


@pytest.mark.parametrize(
    "options", [{"classifier": "gmm"}, {"classifier": "svm"}, {"projection": None}], ids=str
)
def test_beside_other_options(options, enrolment, say):
    recognizer = fastspk.Recognizer(encoder=encoder, **options).fit(*enrolment)
    assert recognizer.predict([say("alto"), say("bass")]).tolist() == ["alto", "bass"]
    assert [bool(recognizer.verify(say("alto"), name)) for name in ("alto", "bass")] == [True, False]


def test_calibrate_refits_both_scorers(consulting, say):
    def answers():
        return consulting.identify(say("alto")).threshold, consulting.decision_function(say("alto"))[0, 0]

    before = answers()
    report = consulting.calibrate([say("alto", 4, 5), say("soprano", 4, 5)], ["alto", "soprano"])
    assert (report.target_trials, report.impostor_trials) == (1, 5)
    assert np.all(np.not_equal(answers(), before))


def test_a_recognizer_with_an_onnx_file_pickles(toy_model, say):
    recognizer = fastspk.load(toy_model)
    scores = recognizer.decision_function(say("alto"))
    assert_array_equal(pickle.loads(pickle.dumps(recognizer)).decision_function(say("alto")), scores)
