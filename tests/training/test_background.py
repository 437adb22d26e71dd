"""A background model of one's own, and the steps that make it."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

import fastspk
from fastspk.audio.synthetic import Voice
from fastspk.embedding.quantised import unit
from fastspk.pipeline.recalibrate import LabelledTrials
from fastspk.pipeline.trials import rate_for_each
from fastspk.training import calibration_fit, people, pretraining, regressions, threshold_fit, worlds


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    rng = np.random.default_rng(0)
    for name in ("rooms", "noises", *(f"speech/{index}" for index in range(8))):
        (folder / name).mkdir(parents=True)
        soundfile.write(folder / name / "a.wav", Voice.draw(rng).speak(3, rng), 16000)
    soundfile.write(folder / "rooms/a.wav", rng.normal(0, 0.2, 4000) * np.geomspace(1, 1e-3, 4000), 16000)
    return folder


def assert_works_and_is_new(background, enrolment, say, tmp_path):
    background.save(tmp_path / "own.fspk")
    recognizer = fastspk.Recognizer(background=tmp_path / "own.fspk", vad=False).fit(*enrolment)
    assert list(recognizer.predict([say("alto"), say("bass")])) == ["alto", "bass"]
    shipped = fastspk.Recognizer(vad=False).fit(*enrolment)
    assert not np.allclose(recognizer.decision_function(say("alto")), shipped.decision_function(say("alto")))


def test_with_new_networks(corpus, enrolment, say, tmp_path):
    pytest.importorskip("torch")
    folders = {name: corpus / name for name in ("rooms", "noises")}
    background = fastspk.train_background(corpus / "speech", **folders, steps=2, work=tmp_path / "work")
    assert {path.name for path in (tmp_path / "work").glob("*.pt")} == {"speaker.pt", "speech.pt"}
    assert_works_and_is_new(background, enrolment, say, tmp_path)


def test_with_the_shipped_networks(corpus, enrolment, say, tmp_path):
    assert_works_and_is_new(fastspk.train_background(corpus / "speech", steps=0), enrolment, say, tmp_path)


def test_people_who_are_held_out_calibrate_it(speech, monkeypatch, tmp_path):
    names = sorted((speech / "sessions/enroll").iterdir())
    (tmp_path / "list.csv").write_text(
        "speaker,path\n" + "".join(f"{name.name},{min(name.iterdir())}\n" for name in names)
    )
    monkeypatch.setattr(pretraining, "_HELD_OUT", 1 + len(names) // 10)
    monkeypatch.setattr(pretraining, "_MOST_SOUNDS", 4)
    monkeypatch.setattr(worlds, "LEAST_SECONDS", 2)
    monkeypatch.setattr(worlds, "ENROLLED", 3)
    monkeypatch.setattr(calibration_fit, "_USUAL_WORLDS", 8)
    monkeypatch.setattr(calibration_fit, "_HARD_WORLDS", 12)
    own = fastspk.train_background(tmp_path / "list.csv", steps=0).stages.scorers["narrow"].calibration
    assert own != fastspk.Recognizer()._empty_model().stages.scorers["narrow"].calibration
    assert own.scale["constant"] > 0
    assert own.slope["constant"] > 0


def test_a_fitted_threshold_follows_the_conditions():
    rng = np.random.default_rng(0)
    conditions = {name: rng.random(100_000) for name in ("length", "shared murk", "decoy likeness")}
    is_target = rng.random(100_000) < 0.1
    scores = 6 * conditions["shared murk"] + 2 * rng.standard_normal(100_000) + 10 * is_target
    trials = LabelledTrials(scores, is_target, conditions)
    tail = regressions.fitted_tail(trials, ("shared murk", "decoy likeness"), others_weight=0)
    calibration = regressions.with_ratios(tail, trials)
    accepted = calibration.ratios(scores, conditions) >= calibration.thresholds(0.01, conditions)
    for half in (conditions["shared murk"] < 0.5, conditions["shared murk"] >= 0.5):
        assert accepted[half & ~is_target].mean() == pytest.approx(0.01, abs=0.003)


def simulated_gallery(rng):
    """Scores gain from a condition, from a part that is noise, and from a lift that the others show."""
    is_target = np.eye(50, 20, dtype=bool)
    conditions = {"murk": np.full((1, 1), rng.random()), "noise": rng.normal(0, 2, is_target.shape)}
    scores = 6 * conditions["murk"] + conditions["noise"] + rng.normal(0, 1, (50, 1)) + 6 * is_target
    scores += rng.normal(0, 1.5, scores.shape)
    conditions["length"] = np.zeros((1, 1))
    return threshold_fit.GalleryTrials(scores, conditions, is_target, ~is_target.any(axis=1))


def test_fitted_thresholds_find_what_moves_strangers_and_hold_on_new_galleries():
    rng = np.random.default_rng(0)
    galleries = [simulated_gallery(rng) for _ in range(400)]
    fitted = threshold_fit.fitted_thresholds(galleries[:200], ["murk", "noise"], ["score", "murk", "noise"])
    assert fitted.location["murk"] == pytest.approx(6, abs=0.6)
    assert fitted.location["noise"] == pytest.approx(1, abs=0.1)
    assert fitted.others["score"] > 0.3

    fitted = replace(fitted, slope={"constant": 1.0}, offset={"constant": 0.0})
    everyone = np.ones(20, bool)
    said = np.array(
        [
            scores >= fitted.thresholds_among(scores, everyone, 0.01, rate_for_each(20, 0.01), conditions)
            for scores, conditions, *_ in galleries[200:]
        ]
    )
    assert said[:, 20:].any(axis=2).mean() < 0.02
    assert said[:, range(20), range(20)].mean() > 0.4


def test_people_are_grouped_as_by_average_linkage_of_all():
    rng = np.random.default_rng(0)
    directions = unit(rng.standard_normal((40, 30)).repeat(5, axis=0) + 0.9 * rng.standard_normal((200, 30)))
    expected = hierarchy.fcluster(hierarchy.linkage(directions, "average", "cosine"), 0.5, "distance")
    assert adjusted_rand_score(people.grouped(directions), expected) == 1
