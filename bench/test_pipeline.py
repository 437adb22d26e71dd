"""Fitting and identifying on real speech that is already decoded, beside the NumPy reference."""

from functools import cache

import numpy as np
import pytest
import soundfile

import fastspk

SET = "learners"
pytestmark = pytest.mark.filterwarnings("ignore")


BACKENDS = {"fastspk": "compiled", "reference": "reference"}


@cache
def read(speech, part, step):
    folders = sorted(speech.glob(f"{SET}/{part}/*"))[::step]
    files = [file for folder in folders for file in sorted(folder.iterdir())]
    clips = [soundfile.read(file, dtype="float32") for file in files]
    return clips, [file.parent.name for file in files], sum(len(samples) / rate for samples, rate in clips)


@pytest.fixture(scope="module", params=BACKENDS)
def entry(request, speech, size):
    contender = request.param
    system = fastspk.Recognizer(backend=BACKENDS[contender])
    # Compilation and loading happen once in a process, and are not what is measured.
    system.fit(*read(speech, "enroll", 130)[:2])
    return contender, system, [read(speech, part, size(1, 60)) for part in ("enroll", "test")]


def test_fit(race, entry):
    contender, system, ((clips, names, seconds), _) = entry
    race(f"fit, `{SET}`", contender, lambda: system.fit(clips, names), 1, seconds=seconds)
    assert list(system.speakers) == sorted(set(names))


def test_identify(race, entry):
    contender, system, (enrolment, (clips, names, seconds)) = entry
    if len(system.speakers) != len(set(enrolment[1])):
        system.fit(*enrolment[:2])
    answers = race(f"identify, `{SET}`", contender, lambda: system.predict(clips), 2, seconds=seconds)
    assert np.mean(answers == names) > 0.7
