"""Synthetic voices for the tests of behaviour. Accuracy is tested on real speech alone."""

import copy

import numpy as np
import pytest
import soundfile

import fastspk
from fastspk.audio.synthetic import CAST

ENROLLED = ["alto", "bass", "tenor"]


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def say():
    """say(voice, seconds, take) is a clip as a (samples, rate) pair."""
    return lambda voice, seconds=4, take=1: (CAST[voice].speak(seconds, np.random.default_rng(take)), 16000)


@pytest.fixture(scope="session")
def enrolment(say):
    """Clips and their names. The soprano stays a stranger."""
    return [say(voice, 8, take) for voice in ENROLLED for take in (10, 11)], np.repeat(ENROLLED, 2).tolist()


@pytest.fixture(scope="session")
def voices(enrolment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    for index, (clip, name) in enumerate(zip(*enrolment, strict=True)):
        (folder / name).mkdir(exist_ok=True)
        soundfile.write(folder / name / f"{index}.wav", *clip)
    return folder


@pytest.fixture(scope="session")
def _fitted(enrolment):
    return fastspk.Recognizer().fit(*enrolment)


@pytest.fixture
def recognizer(_fitted):
    """Fitted to the enrolment, and the test's own to change."""
    return copy.copy(_fitted)
