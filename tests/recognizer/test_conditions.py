"""What a threshold knows of a trial, against the same measures taken segment by segment."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import fastspk
from fastspk.audio.reading import read_audio
from fastspk.embedding.quantised import unit
from fastspk.frontend.speech import Speech
from fastspk.pipeline.trials import embed_for
from fastspk.recognizer import snapshot

pytestmark = pytest.mark.filterwarnings("ignore::fastspk.EnrollmentWarning")


def trial(recognizer, clip):
    """The wide-band scorer's conditions for the only speaker, with the clip's and the speaker's sides."""
    model, _ = snapshot(recognizer)
    scorer, voiceprints = model.stages.scorers["wide"], model.gallery.voiceprints["wide"]
    probes = scorer.probes(embed_for(model, [model.find_speech(read_audio(clip))], ["wide"]), "compiled")
    scores, conditions = scorer.compare(probes, voiceprints, "compiled")
    return scores.item(), {name: each.item() for name, each in conditions.items()}, probes, voiceprints


@pytest.fixture(scope="module")
def clips(speech):
    """Four of one person, each short enough to be one segment."""
    return sorted(min((speech / "sessions/test").iterdir()).iterdir())[:4]


@pytest.fixture(scope="module")
def one_by_one(clips):
    recognizer = fastspk.Recognizer()
    for clip in clips[1:]:
        recognizer.enroll("Ana", clip)
    return recognizer


def test_sameness_and_the_bare_cosine_follow_from_the_segments(clips, one_by_one):
    model, _ = snapshot(one_by_one)
    embeddings = embed_for(model, [model.find_speech(read_audio(clip)) for clip in clips], ["wide"])
    test, *enrolled = unit(embeddings.vectors["network"][:, :160])
    shares = embeddings.seconds[1:] / embeddings.seconds[1:].sum()
    weights = np.outer(shares, shares) * (1 - np.eye(3))
    cosines = 1 - cdist(enrolled, enrolled, "cosine")

    score, conditions, *_ = trial(one_by_one, clips[0])
    expected = np.average([*cosines.ravel(), 0.65], weights=[*weights.ravel(), 0.1])
    assert conditions["sameness"] == pytest.approx(expected, abs=0.005)
    bare = (score - conditions["bare excess"]) * model.stages.scorers["wide"].space.usual_deviation
    assert bare == pytest.approx(test @ unit(shares @ enrolled), abs=0.005)


def test_the_conditions_do_not_depend_on_how_speech_was_enrolled(clips, one_by_one):
    merged = fastspk.Recognizer().enroll("Ana", clips[1:3]).enroll("Anna", clips[3])
    merged.merge("Anna", into="Ana")
    assert trial(merged, clips[0])[1] == pytest.approx(trial(one_by_one, clips[0])[1], abs=0.05)


def test_the_pause_gap_is_a_distance(clips, one_by_one):
    _, conditions, probes, voiceprints = trial(one_by_one, clips[0])
    distance = cdist(probes.pauses, voiceprints.pauses).item()
    assert conditions["pause gap"] == pytest.approx(np.tanh(distance / 8), abs=1e-3)
    assert trial(fastspk.Recognizer().enroll("Ana", clips[0]), clips[0])[1]["pause gap"] < 0.01


def test_pauses_hold_the_background_and_not_the_voice():
    model = fastspk.Recognizer()._empty_model()
    tilt = np.linspace(-2, 2, 80)
    voices = np.exp(np.random.default_rng(0).normal(12, 1, (2, 1, 80)))
    is_spoken = np.arange(200)[:, None] % 50 < 30
    powers = (np.exp(tilt) + voices * is_spoken) / model.stages.front_end.emphasis
    pauses = model.embedder.embed([Speech(power.astype(np.float32)) for power in powers], ["network"]).pauses
    assert_allclose(pauses, [tilt.reshape(16, 5).mean(axis=1)] * 2, atol=0.2)
