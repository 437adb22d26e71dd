"""Files that release 0.1.0 wrote, which between them hold every kind of thing that it could store."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastspk

FOLDER = Path(__file__).parent / "version1"
CLIPS = [FOLDER / "bass.flac", FOLDER / "alto-8k.flac"]
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))
MODELS = [name for name in EXPECTED if name != "background"]
TOLERANCE = 0.01


def encoder(samples, sample_rate):
    power = np.abs(np.fft.rfft(samples[: len(samples) // 32 * 32].reshape(-1, 32))) ** 2
    return np.log(power.mean(axis=0) / power.mean() + 1e-9)


def load(name, folder=FOLDER):
    return fastspk.load(folder / f"{name}.fspk", encoder=encoder if name == "encoder" else None)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_its_known_answers_and_saves_again(name, tmp_path):
    recognizer, expected = load(name), EXPECTED[name]
    assert recognizer.speakers == expected["speakers"]
    scores = recognizer.decision_function(CLIPS)
    assert_allclose(scores, expected["scores"], atol=TOLERANCE)
    assert_allclose([recognizer.identify(c).threshold for c in CLIPS], expected["thresholds"], atol=TOLERANCE)
    assert np.dot(*recognizer.embed(CLIPS)) == pytest.approx(expected["cosine"], abs=TOLERANCE)

    recognizer.save(tmp_path / f"{name}.fspk")
    again = load(name, tmp_path)
    assert_array_equal(again.decision_function(CLIPS), scores)
    assert repr(again) == repr(recognizer)


def test_the_options_come_back():
    assert (load("adapted").false_accept_rate, load("adapted").random_state) == (0.02, 3)
    assert (load("plain").projection, load("plain").vad, load("plain").channel) == (None, False, 0)
    assert (load("gmm").features, load("gmm").classifier) == (("mfcc", "pitch"), "gmm")
    assert repr(load("estimators").projection) == "PCA(n_components=6)"


@pytest.mark.filterwarnings("ignore::fastspk.EnrollmentWarning")
@pytest.mark.parametrize("name", ["adapted", "gmm", "encoder"])
def test_a_model_still_takes_new_speakers(name):
    recognizer = load(name).remove("bass").enroll("again", CLIPS[0])
    assert recognizer.predict(CLIPS)[0] == "again"


@pytest.mark.filterwarnings("ignore::fastspk.EnrollmentWarning")
def test_a_background_gives_its_known_scores():
    recognizer = fastspk.Recognizer(background=FOLDER / "background.fspk").enroll("bass", CLIPS[0])
    assert_allclose(recognizer.decision_function(CLIPS), EXPECTED["background"]["scores"], atol=TOLERANCE)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_can_diarize_and_search(name):
    recognizer = load(name)
    assert len(recognizer.diarize(CLIPS[0], 1)) == 1
    is_found = bool(recognizer.search("bass", CLIPS[0]))
    recognizer.set_params(false_accept_rate=recognizer.false_accept_rate / 3)
    assert is_found == bool(recognizer.verify(CLIPS[0], "bass"))
