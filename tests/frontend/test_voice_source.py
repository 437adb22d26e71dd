import numpy as np
import pytest
import soundfile
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from fastspk.frontend.pitch import pitch
from fastspk.frontend.spectrum import RATE, spectrogram
from fastspk.frontend.voice_source import DIMENSIONS, pulse_vector, voice_source_frames


def typical(samples):
    return np.median(voice_source_frames(samples)[0], axis=0)


@pytest.mark.parametrize("length", [0, 409, 410, 1000, 7 * RATE])
@pytest.mark.parametrize("kind", ["silence", "noise", "voice"])
def test_frames_are_the_spectrograms_and_finite(vowel, kind, length, backend):
    samples = {
        "silence": np.zeros(length),
        "noise": np.random.default_rng(0).standard_normal(length),
        "voice": np.pad(vowel(np.arange(0, RATE, 90)), (0, length))[:length],
    }[kind]
    features, voiced = voice_source_frames(samples, backend)
    assert features.shape == (len(spectrogram(samples)), DIMENSIONS) == (len(voiced), DIMENSIONS)
    assert features.dtype == np.float32
    assert np.isfinite(features).all()


def test_gain_changes_nothing(syllables):
    quiet, loud = (voice_source_frames(gain * syllables)[0] for gain in (2.0**-12, 2.0**15))
    np.testing.assert_allclose(quiet, loud, atol=1e-3)


def test_measures_planted_period_jitter_and_shimmer(vowel):
    odd = np.arange(100) % 2
    instants = 160 * np.arange(100)
    steady, jittered = typical(vowel(instants)), typical(vowel(instants + odd))
    shimmering = typical(vowel(instants, 1 + 0.1 * odd))
    assert np.exp(steady[0]) == pytest.approx(160, rel=0.01)
    measured = np.exp([steady[3:5], jittered[3:5], shimmering[3:5]]) - 0.01
    np.testing.assert_allclose(measured, [[0, 0], [2 / 160, 0], [0, np.log(1.1)]], atol=0.004)


def test_measures_planted_harmonics():
    amplitudes, phase = np.array([1, 0.5, 0.8, 0.3]), 2 * np.pi * 125 * np.arange(RATE) / RATE
    harmonics = typical(amplitudes @ np.cos(np.outer([1, 2, 3, 4], phase)))[6:10]
    np.testing.assert_allclose(harmonics - harmonics[0], 2 * np.log(amplitudes), atol=0.05)


def test_tells_speakers_apart(speech):
    def voiced_frames(path):
        features, voiced = voice_source_frames(soundfile.read(path, dtype="float32")[0])
        return features[voiced]

    names = sorted(folder.name for folder in (speech / "learners/enroll").iterdir())[::25]
    enrolled = [np.vstack([*map(voiced_frames, (speech / "learners/enroll" / n).iterdir())]) for n in names]
    model = QuadraticDiscriminantAnalysis(reg_param=1e-3)
    model.fit(np.vstack(enrolled), np.repeat(names, [len(frames) for frames in enrolled]))
    right = [
        names[model.decision_function(voiced_frames(path)).sum(axis=0).argmax()] == name
        for name in names
        for path in (speech / "learners/test" / name).iterdir()
    ]
    assert np.mean(right) > 0.9


@pytest.mark.parametrize("room", [10, 1024])
def test_pulse_vector_is_the_pulses_cut_or_padded(syllables, room):
    track = pitch((syllables, RATE))
    assert 10 < len(track.pulses) < 1024
    expected = [np.pad(values, (0, room))[:room] for values in (track.pulses, track.strengths)]
    np.testing.assert_allclose(pulse_vector(syllables, pulses=room), np.ravel(expected), rtol=1e-6)
