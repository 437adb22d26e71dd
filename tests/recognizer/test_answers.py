"""What a recognizer answers, and how its gallery changes."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import fastspk


def test_names_the_enrolled_and_not_a_stranger(recognizer, say):
    assert recognizer.speakers == ["alto", "bass", "tenor"]
    assert [recognizer.identify(say(voice)).speaker for voice in recognizer.speakers] == recognizer.speakers
    stranger = recognizer.identify(say("soprano"))
    assert stranger.speaker is None
    assert stranger.score < stranger.threshold
    assert recognizer.predict([say("soprano")])[0] == stranger.candidates[0].speaker


def test_every_call_gives_the_same_scores(recognizer, say):
    clip = say("bass")
    (row,), match = recognizer.decision_function([clip]), recognizer.identify(clip)
    assert match.candidates == sorted(zip(recognizer.speakers, row, strict=True), key=lambda pair: -pair[1])
    assert match.score == row.max()
    assert_allclose([recognizer.verify(clip, name).score for name in recognizer.speakers], row, atol=1e-4)
    trials = [(name, "clip") for name in recognizer.speakers]
    assert_allclose(recognizer.score_trials(trials, {"clip": clip}), row, atol=1e-4)


def test_a_clip_scores_alike_alone_and_in_any_batch(recognizer, say):
    clip = say("tenor", 2)
    alone = recognizer.decision_function([clip])[0]
    assert_array_equal(recognizer.decision_function([clip])[0], alone)
    assert_allclose(
        recognizer.decision_function([say("bass", 70), *[clip] * 40])[1:], [alone] * 40, atol=1e-4
    )


def test_a_verdict_is_true_when_accepted(recognizer, say):
    assert recognizer.verify(say("alto"), "alto")
    assert not recognizer.verify(say("alto"), "bass")


def test_a_lower_false_accept_rate_raises_the_threshold(recognizer, say):
    rates = 0.1, 0.01, 0.001
    thresholds = [
        recognizer.set_params(false_accept_rate=r).verify(say("alto"), "alto").threshold for r in rates
    ]
    assert thresholds[0] < thresholds[1] < thresholds[2]


def test_others_come_and_go_without_moving_a_verdict(recognizer, say):
    clip = say("alto")
    verdict, match = recognizer.verify(clip, "alto"), recognizer.identify(clip)
    recognizer.enroll("soprano", say("soprano", 10, 5)).enroll("bass", say("bass", 5, 5))
    assert recognizer.speakers == ["alto", "bass", "tenor", "soprano"]
    assert recognizer.identify(say("soprano")).speaker == "soprano"
    assert recognizer.identify(clip).threshold >= verdict.threshold
    assert recognizer.identify(clip).score == pytest.approx(match.score, abs=1e-4)
    assert recognizer.verify(clip, "alto") == verdict
    assert recognizer.remove("bass").verify(clip, "alto") == verdict


def test_enrolling_clip_by_clip_adds_up_to_a_fit(recognizer, enrolment, say):
    grown = fastspk.Recognizer()
    for clip, name in zip(*enrolment, strict=True):
        grown.enroll(name, clip)
    assert_allclose(grown.decision_function(say("bass")), recognizer.decision_function(say("bass")), atol=0.1)


def test_the_order_of_the_clips_changes_nothing(recognizer, enrolment, say):
    reversed_ = fastspk.Recognizer().fit(enrolment[0][::-1], enrolment[1][::-1])
    assert_allclose(
        reversed_.decision_function(say("bass")), recognizer.decision_function(say("bass")), atol=0.01
    )


def test_a_removed_name_is_gone(recognizer, say, tmp_path):
    recognizer.remove("tenor").save(tmp_path / "m.fspk")
    assert b"tenor" not in (tmp_path / "m.fspk").read_bytes()
    assert "tenor" not in dict(recognizer.identify(say("tenor")).candidates)
    for call in (lambda: recognizer.remove("tenor"), lambda: recognizer.verify(say("tenor"), "tenor")):
        with pytest.raises(fastspk.UnknownSpeaker, match="'tenor'"):
            call()


def test_an_empty_gallery_says_so(recognizer, say):
    for empty in (fastspk.Recognizer(), recognizer.remove("alto").remove("bass").remove("tenor")):
        assert empty.speakers == []
        with pytest.raises(ValueError, match="nobody is enrolled"):
            empty.identify(say("alto"))


def test_embeddings_have_one_size_and_gather_by_voice(recognizer, say):
    clips = [say("alto"), say("alto", 3, 2), say("bass")]
    vectors = recognizer.embed(clips)
    assert vectors.shape == fastspk.Recognizer().embed(clips).shape
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.2
    assert recognizer.embed([]).shape == (0, vectors.shape[1])


def test_enrolment_warns_of_what_will_serve_badly(recognizer, say):
    with pytest.warns(fastspk.EnrollmentWarning, match="too little speech.*'brief'"):
        fastspk.Recognizer().enroll("brief", say("soprano", 1.5))
    with pytest.warns(fastspk.EnrollmentWarning, match="clipping.*clip 1"):
        fastspk.Recognizer().enroll("loud", [say("soprano"), (np.clip(10 * say("soprano")[0], -1, 1), 16000)])
    with pytest.warns(fastspk.EnrollmentWarning, match="two names: 'twin' and 'bass'") as caught:
        recognizer.enroll("twin", say("bass", 10, 7))
    assert caught[0].filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        recognizer.enroll("soprano", say("soprano", 10))


def test_calibration_reports_the_errors_of_verify(recognizer, say):
    names = ["alto", "bass", "tenor", "soprano"] * 3
    clips = [say(name, 2, take) for take, name in enumerate(names, 20)]
    before = recognizer.decision_function(clips)
    report = recognizer.calibrate(clips, names)
    accepted = np.array(
        [[bool(recognizer.verify(clip, name)) for name in recognizer.speakers] for clip in clips]
    )
    own = np.equal.outer(names, recognizer.speakers)
    assert report == fastspk.CalibrationReport(accepted[~own].mean(), (~accepted[own]).mean(), 27, 9)
    assert np.abs(recognizer.decision_function(clips) - before).max() > 0.01


def test_cross_validation_stratifies_clips_that_are_sorted_by_speaker(enrolment):
    assert cross_val_score(fastspk.Recognizer(), *enrolment, cv=2, error_score="raise").tolist() == [1, 1]


def test_a_projections_parameters_are_the_recognizers_too():
    recognizer = clone(fastspk.Recognizer(projection=fastspk.PCA(5))).set_params(projection__n_components=7)
    assert recognizer.get_params()["projection__n_components"] == recognizer.projection.n_components == 7
    with pytest.raises(ValueError, match="needs projection to be an estimator"):
        fastspk.Recognizer().set_params(projection__n_components=7)


def test_trials_spell_names_as_verify_does(recognizer, say):
    clip, decomposed = say("soprano"), "Zoe\u0308"
    recognizer.enroll("Zoë", say("soprano", 8, 2))
    (score,) = recognizer.score_trials([(decomposed, "clip")], {"clip": clip})
    assert score == pytest.approx(recognizer.verify(clip, decomposed).score, abs=1e-4)
