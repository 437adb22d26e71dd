"""What a threshold knows of a trial, against the same measures taken segment by segment."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import fastspk
from fastspk.audio.reading import read_audio
from fastspk.embedding.quantised import unit
from fastspk.pipeline.trials import embed_for
from fastspk.recognizer import snapshot

pytestmark = pytest.mark.filterwarnings("ignore::fastspk.EnrollmentWarning")


def trial(recognizer, clip):
    """The wide-band scorer's conditions for the only speaker, after the score."""
    model, _ = snapshot(recognizer)
    scorer, voiceprints = model.stages.scorers["wide"], model.gallery.voiceprints["wide"]
    probes = scorer.probes(embed_for(model, [model.find_speech(read_audio(clip))], ["wide"]), "compiled")
    scores, conditions = scorer.compare(probes, voiceprints, "compiled")
    return scores.item(), {name: each.item() for name, each in conditions.items()}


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

    score, conditions = trial(one_by_one, clips[0])
    expected = np.average([*cosines.ravel(), 0.65], weights=[*weights.ravel(), 0.1])
    assert conditions["sameness"] == pytest.approx(expected, abs=0.005)
    bare = (score - conditions["bare excess"]) * model.stages.scorers["wide"].space.usual_deviation
    assert bare == pytest.approx(test @ unit(shares @ enrolled), abs=0.005)


def test_the_conditions_do_not_depend_on_how_speech_was_enrolled(clips, one_by_one):
    merged = fastspk.Recognizer().enroll("Ana", clips[1:3]).enroll("Anna", clips[3])
    merged.merge("Anna", into="Ana")
    assert trial(merged, clips[0])[1] == pytest.approx(trial(one_by_one, clips[0])[1], abs=0.05)


def test_coherence_is_the_length_of_the_mean_embedding(clips):
    """So it stays if the same speech comes again, and falls if other speech does."""
    once, twice, varied = (
        trial(fastspk.Recognizer().enroll("Ana", chosen), clips[0])[1]["coherence"]
        for chosen in (clips[1:2], clips[1:2] * 2, clips[1:3])
    )
    assert twice == pytest.approx(once, rel=1e-4)
    assert varied < 0.95 * once
