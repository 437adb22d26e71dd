"""Fitting and identifying on real speech that is already decoded, beside a neural encoder."""

from functools import cache

import numpy as np
import pytest
import soundfile

import fastspk

SETS = {"learners": ["learners"], "all1200": ["short", "learners", "sessions", "crowd"]}
pytestmark = pytest.mark.filterwarnings("ignore")


class Resemblyzer:
    """Its embeddings, with cosine scoring."""

    def __init__(self):
        self.package = pytest.importorskip("resemblyzer")
        pytest.importorskip("torch").set_num_threads(1)
        self.encoder = self.package.VoiceEncoder("cpu", verbose=False)

    def embed(self, clips):
        return np.array([self.encoder.embed_utterance(self.package.preprocess_wav(*clip)) for clip in clips])

    def fit(self, clips, names):
        self.speakers, labels = np.unique(names, return_inverse=True)
        sums = np.eye(len(self.speakers))[labels].T @ self.embed(clips)
        self.voiceprints = sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def predict(self, clips):
        return self.speakers[(self.embed(clips) @ self.voiceprints.T).argmax(axis=1)]


SYSTEMS = {
    "fastspk": fastspk.Recognizer,
    "reference": lambda: fastspk.Recognizer(backend="reference"),
    "Resemblyzer": Resemblyzer,
}


@cache
def read(speech, name, part, step):
    folders = [
        folder for source in SETS[name] for folder in sorted(speech.glob(f"{source}/{part}/*"))[::step]
    ]
    files = [file for folder in folders for file in sorted(folder.iterdir())]
    clips = [soundfile.read(file, dtype="float32") for file in files]
    return clips, [file.parent.name for file in files], sum(len(samples) / rate for samples, rate in clips)


@pytest.fixture(
    scope="module", params=[(name, contender) for name in SETS for contender in SYSTEMS], ids="-".join
)
def entry(request, speech, size):
    name, contender = request.param
    system = SYSTEMS[contender]()
    # Compilation and loading happen once in a process, and are not what is measured.
    system.fit(*read(speech, "learners", "enroll", 130)[:2])
    return name, contender, system, [read(speech, name, part, size(1, 60)) for part in ("enroll", "test")]


def test_fit(race, entry):
    name, contender, system, ((clips, names, seconds), _) = entry
    race(f"fit, `{name}`", contender, lambda: system.fit(clips, names), 1, seconds=seconds)
    assert list(system.speakers) == sorted(set(names))


def test_identify(race, entry):
    name, contender, system, (enrolment, (clips, names, seconds)) = entry
    if len(system.speakers) != len(set(enrolment[1])):
        system.fit(*enrolment[:2])
    rounds = 1 if contender == "Resemblyzer" else 3
    answers = race(f"identify, `{name}`", contender, lambda: system.predict(clips), rounds, seconds=seconds)
    assert np.mean(answers == names) > 0.7
