from functools import partial

import librosa
import numpy as np
import pytest
import soundfile
import webrtcvad

import fastspk
from fastspk.frontend.vad import frame_times

RATE = 16000
BACKENDS = {"fastspk": "compiled", "reference": "reference"}


@pytest.fixture(scope="module")
def samples(speech, size):
    files = sorted(speech.glob("short/enroll/*/*"))[:12]
    return np.concatenate([soundfile.read(file, dtype="float32")[0] for file in files])[: size(60, 6) * RATE]


def librosa_mfcc(samples):
    options = {"n_fft": 512, "win_length": 410, "hop_length": 160, "window": "hamming", "center": False}
    cepstra = librosa.feature.mfcc(y=samples, sr=RATE, n_mfcc=13, n_mels=40, htk=True, **options)
    slopes = librosa.feature.delta(cepstra, width=5)
    return np.vstack([cepstra, slopes, librosa.feature.delta(slopes, width=5)]).T


@pytest.mark.parametrize("contender", [*BACKENDS, "librosa"])
def test_mfcc(race, samples, contender):
    ours = partial(fastspk.mfcc, (samples, RATE), backend=BACKENDS.get(contender, "compiled"))
    call = ours if contender in BACKENDS else partial(librosa_mfcc, samples)
    answer = race(f"`mfcc`, {len(samples) // RATE} s", contender, call, 30)
    # librosa's logarithm and filter gains differ, which scales and shifts each coefficient.
    assert np.corrcoef(answer[:500, 1], fastspk.mfcc((samples, RATE))[:500, 1])[0, 1] > 0.95


@pytest.mark.parametrize("contender", [*BACKENDS, "WebRTC"])
def test_vad(race, samples, contender):
    work, pcm = f"`vad`, {len(samples) // RATE} s", (samples * 32767).astype("<i2").tobytes()
    times = (np.arange(len(pcm) // 960) + 0.5) * 0.03

    def within(spans):
        return np.searchsorted(np.ravel(spans), times) % 2 == 1

    def webrtc():
        """In its longest frames, which are its fastest."""
        detector = webrtcvad.Vad(2)
        return [detector.is_speech(pcm[i : i + 960], RATE) for i in range(0, len(pcm) - 959, 960)]

    if contender in BACKENDS:
        answer = within(
            race(work, contender, partial(fastspk.vad, (samples, RATE), backend=BACKENDS[contender]), 30)
        )
    else:
        answer = race(work, contender, webrtc, 30)
    assert np.mean(answer == within(fastspk.vad((samples, RATE)))) > 0.8


@pytest.mark.parametrize("contender", [*BACKENDS, "librosa.yin"])
def test_pitch(race, samples, contender):
    work, ours = f"`pitch`, {len(samples) // RATE} s", fastspk.pitch((samples, RATE)).f0
    if contender in BACKENDS:
        f0 = race(work, contender, partial(fastspk.pitch, (samples, RATE), backend=BACKENDS[contender])).f0
    else:
        f0 = race(
            work,
            contender,
            partial(librosa.yin, samples, fmin=60, fmax=670, sr=RATE, frame_length=640, hop_length=160),
        )
        f0 = f0[np.rint(frame_times(len(ours)) * 100).astype(int)]
    assert np.mean(np.abs(f0 / ours - 1)[~np.isnan(ours)] < 0.2) > 0.8
