import numpy as np
import pytest
import soundfile
from scipy import signal

from fastspk.frontend.spectrum import RATE


@pytest.fixture(params=["compiled", "reference"])
def backend(request):
    return request.param


@pytest.fixture(scope="session")
def clips(speech):
    """One float32 clip each from five speakers of four corpora."""
    found = []
    for name in ("short", "learners", "sessions", "crowd"):
        speakers = sorted((speech / name / "test").iterdir())
        for speaker in speakers[:: len(speakers) // 5][:5]:
            found.append(soundfile.read(min(speaker.iterdir()), 6 * RATE, dtype="float32")[0])
    return found


@pytest.fixture(scope="session")
def vowel():
    """A function from pulse instants (samples) to a vowel that rings after each of them."""

    def make(instants, strengths=1.0, formant=600):
        source = np.zeros(instants[-1] + 200)
        source[instants] = strengths
        poles = 0.93 * np.exp(2j * np.pi * formant / RATE * np.array([1, -1]))
        return (0.1 * signal.lfilter([1], np.poly(poles).real, source)).astype(np.float32)

    return make


@pytest.fixture(scope="session")
def syllables(vowel):
    """Four seconds with faint noise, and eight syllables from 1 s to 3 s."""
    parts = [vowel(np.arange(0, 3801, 100 + 10 * i), formant=400 + 500 * (i % 3)) for i in range(8)]
    voice = np.concatenate([np.resize(part, RATE // 4) * np.hanning(RATE // 4) for part in parts])
    return (np.pad(voice, RATE) + np.random.default_rng(0).normal(0, 3e-4, 4 * RATE)).astype(np.float32)
