import librosa
import numpy as np
import pytest
from scipy import fft, signal

from fastspk.frontend.mfcc import mfcc, mfcc_frames
from fastspk.frontend.spectrum import RATE, spectrogram
from fastspk.frontend.transforms import dct_matrix, deltas


def test_dct_matrix_is_scipys():
    np.testing.assert_allclose(dct_matrix(80, 60), fft.dct(np.eye(80), norm="ortho")[:, :60], atol=1e-6)


@pytest.mark.parametrize("reach", [1, 2, 4])
@pytest.mark.parametrize("count", [1, 3, 50])
def test_deltas_are_savitzky_golay_slopes(count, reach):
    frames = np.random.default_rng(count).standard_normal((count, 3))
    expected = signal.savgol_filter(frames, 2 * reach + 1, 1, deriv=1, axis=0, mode="nearest")
    np.testing.assert_allclose(deltas(frames, reach), expected, atol=1e-12)


def test_agrees_with_librosa(syllables, backend):
    # librosa centres the 410-sample window in 512 samples.
    padded = np.pad(syllables - syllables.mean(), 51)
    options = {"n_fft": 512, "win_length": 410, "hop_length": 160, "window": np.hamming, "center": False}
    power = librosa.feature.melspectrogram(y=padded, sr=RATE, n_mels=40, htk=True, norm=None, **options)
    rows = [librosa.feature.mfcc(S=np.log(power), n_mfcc=13)]
    for _ in range(2):
        rows.append(librosa.feature.delta(rows[-1], width=5, mode="nearest"))
    np.testing.assert_allclose(mfcc((syllables, RATE), backend=backend), np.vstack(rows).T, atol=2e-3)


def test_gain_moves_c0_alone_and_an_offset_nothing(syllables):
    change = mfcc_frames(0.01 * syllables.astype(float) + 0.1) - mfcc_frames(syllables)
    np.testing.assert_allclose(change[:, 0], np.sqrt(40) * np.log(1e-4), atol=2e-3)
    np.testing.assert_allclose(change[:, 1:], 0, atol=2e-3)


@pytest.mark.parametrize("length", [0, 409, 410, 1000])
def test_silence_of_any_length_gives_the_spectrograms_frames(length):
    silence = np.zeros(length, np.float32)
    frames = mfcc_frames(silence)
    assert frames.shape == (len(spectrogram(silence)), 39)
    assert frames.dtype == np.float32
    assert np.isfinite(frames).all()
